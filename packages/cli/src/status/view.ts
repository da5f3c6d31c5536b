import { placementStandstill } from "@fleetward/engine/standstill/standstill";
import { isUpToDate } from "@fleetward/engine/status/up-to-date";
import { describeProblem, findCondition, type Condition } from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import { placementKind, type MemberProblem, type Placement } from "@fleetward/shared/api/placement";
import type { ReplicaCount } from "@fleetward/shared/api/replica-count";
import {
  placementKeyOf,
  type BindingStatus,
  type ResourceBinding,
} from "@fleetward/shared/api/resource-binding";
import type { Approval } from "@fleetward/shared/api/approval-history";
import type { RolloutStatus } from "@fleetward/shared/api/rollout";
import { isSilence } from "@fleetward/shared/api/silence";
import { isStandstill, type Suspension } from "@fleetward/shared/api/standstill";
import { sortedBy } from "@fleetward/shared/data/order";
import { counted } from "@fleetward/shared/data/plural";
import { nameKey, parseNameKey } from "@fleetward/shared/kube/resource";
import { timestamp } from "@fleetward/shared/runtime/time";
import { ago, doubtAbout, UNKNOWN, type HubAgent } from "../cluster/agent-state.ts";
import { undoIsPending, UNSEEN } from "../rollouts/read.ts";
import { replicaTotal, type ReplicaTotal } from "./replicas.ts";
import { unlocksIn, type MemberUnlock } from "./unlocks.ts";

/** What a member whose state is unknown last reported. */
interface LastReport {
  /** Until when it was known to be true. */
  time?: string | undefined;
  applied: number;
  healthy: number;
  /** The same in words, with its age and its first problem. */
  message: string;
}

interface MemberView {
  member: string;
  /** Ready, Unknown, or the reason why it is not Ready. */
  state: string;
  /** Why the state is Unknown, if the cause lies with this member. */
  reason?: string | undefined;
  message?: string | undefined;
  objects?: number | undefined;
  applied?: number | undefined;
  healthy?: number | undefined;
  replicas?: ReplicaCount | undefined;
  /** Takes the place of the member's counts while they are unknown. */
  lastWord?: LastReport | undefined;
  conditions: Condition[];
}

/** What `status` says of one placement. `-o` prints it as it is. */
export interface PlacementView {
  kind: string;
  name: string;
  namespace?: string | undefined;
  ready: boolean;
  state: string;
  message?: string | undefined;
  /** The placement is gone, and members are still to confirm its removal. */
  deleted: boolean;
  suspend?: Suspension | undefined;
  /** Left out while the status is unknown, or about an earlier version of the placement. */
  rollout?: RolloutStatus | undefined;
  /** The latest approvals of held removals, moves and withheld objects, oldest first. */
  approvals?: Approval[] | undefined;
  conditions: Condition[];
  members: MemberView[];
  /** Left out if it has no workload that wants any. */
  replicas?: ReplicaTotal | undefined;
  problems: MemberProblem[];
  /** The objects that are only starting. */
  progressing: MemberProblem[];
  /** Why work has moved by itself, why it has not, and when it will. Left out if there is nothing to say. */
  moves?: MemberProblem[] | undefined;
  warnings: MemberProblem[];
  notes: MemberProblem[];
  /** The unlocks in force, and the last week's that changed something. Left out if there are none. */
  unlocks?: MemberUnlock[] | undefined;
}

/** What a reader knows besides the stored statuses. */
export interface Knowledge {
  agent: HubAgent;
  /** By placement, why its status is not about the objects that are on the hub now. */
  outdated?: ReadonlyMap<string, string> | undefined;
}

/** A placement, unless it is deleted, and why its status may be out of date: for all placements, or for this one. */
type Subject = { placement?: Placement; agent: HubAgent; doubt?: string; outdated?: string };

type State = Pick<MemberView, "state" | "message">;
type PlacementState = State & Pick<PlacementView, "ready" | "rollout">;

const REPORTED: string[] = [CONDITION.applied, CONDITION.healthy, CONDITION.ready];

/** The condition that says why a member's state is unknown, if it is. */
function silenceOf(binding: ResourceBinding): Condition | undefined {
  const health = findCondition(binding, CONDITION.healthy);
  return isSilence(health?.reason) ? health : undefined;
}

/** Undefined if the member never reported. */
function lastReportOf(status: BindingStatus | undefined, agent: HubAgent): LastReport | undefined {
  const { applied, healthy = 0, problems = [], lastHeard } = status ?? {};
  if (applied === undefined) return undefined;
  const agentSeen = agent.state === "absent" ? agent.lastSeen : undefined;
  const heard = lastHeard === undefined ? agentSeen : Date.parse(lastHeard);
  const [problem] = problems;
  return {
    time: heard === undefined ? undefined : timestamp(heard),
    applied,
    healthy,
    message:
      `last heard${heard === undefined ? "" : ` ${ago(heard, agent)}`}: ` +
      `${counted(applied, "object")} applied, ${healthy} healthy` +
      (problem ? `; ${problem.reason}: ${describeProblem(problem)}` : ""),
  };
}

/** Stored conditions. While there is doubt, those that report success show as Unknown. */
function doubted(conditions: Condition[] | undefined, doubt: string | undefined): Condition[] {
  return (conditions ?? []).map((item) =>
    doubt !== undefined && item.status === "True" && REPORTED.includes(item.type)
      ? { ...item, status: "Unknown", reason: UNKNOWN, message: doubt }
      : item,
  );
}

const STEPS = [CONDITION.scheduled, CONDITION.rendered, CONDITION.applied, CONDITION.healthy];

function memberState(binding: ResourceBinding): State {
  const { spec, status, metadata } = binding;
  const failing = STEPS.map((type) => findCondition(binding, type)).find(
    (item) => item && item.status !== "True",
  );
  const applied = findCondition(binding, CONDITION.applied);
  if (spec.withdraw && applied?.reason && isStandstill(applied.reason))
    return { state: applied.reason, message: applied.message };
  if (spec.withdraw || metadata.deletionTimestamp)
    return { state: REASON.withdrawing, message: failing?.message };
  if (failing) return { state: failing.reason ?? REASON.pending, message: failing.message };
  // Conditions that hold may still describe the delivery before this one.
  const current = isUpToDate(binding, status?.desiredDigest);
  if (current && findCondition(binding, CONDITION.healthy)) return { state: REASON.ready };
  return { state: REASON.pending, message: "the member has not yet reported on the current objects" };
}

function memberView(binding: ResourceBinding, subject: Subject): MemberView {
  const { placement, agent, outdated } = subject;
  const { member } = binding.spec;
  const { status } = binding;
  const stored = memberState(binding);
  // The placement counts the members that have yet to confirm that they are Ready, and does not name them.
  const unconfirmed = stored.state === REASON.ready && placement?.status?.unheardMembers;
  const doubt =
    subject.doubt ?? (unconfirmed ? "not every member has reported since it reconnected" : undefined);
  const silence = silenceOf(binding);
  const common = { objects: status?.objects, conditions: doubted(status?.conditions, doubt ?? outdated) };
  if (doubt !== undefined || silence) {
    const state = stored.state === REASON.withdrawing ? stored.state : UNKNOWN;
    const message = silence?.message ?? doubt;
    return {
      member,
      state,
      reason: silence?.reason,
      message,
      lastWord: lastReportOf(status, agent),
      ...common,
    };
  }
  const isOutdated = stored.state === REASON.ready && outdated !== undefined;
  const state = isOutdated ? { state: REASON.pending, message: outdated } : stored;
  const { applied, healthy, replicas } = status ?? {};
  return { member, ...state, applied, healthy, replicas, ...common };
}

function placementState({ placement, doubt, outdated }: Subject): PlacementState {
  const notReady = (state: string, message: string): PlacementState => ({ ready: false, state, message });
  const standstill = placement?.metadata.deletionTimestamp && placementStandstill(placement);
  if (standstill) return notReady(standstill.reason, `its deletion waits, since ${standstill.message}`);
  if (!placement || placement.metadata.deletionTimestamp)
    return notReady(REASON.withdrawing, "it is deleted, and members have yet to confirm the removal");
  if (doubt !== undefined) return notReady(UNKNOWN, doubt);
  const condition = findCondition(placement, CONDITION.ready);
  if (
    !condition ||
    condition.observedGeneration !== placement.metadata.generation ||
    undoIsPending(placement)
  )
    return notReady(REASON.pending, UNSEEN);
  const ready = condition.status === "True";
  if (ready && outdated !== undefined) return notReady(REASON.pending, outdated);
  const { rollout } = placement.status ?? {};
  return {
    ready,
    state: ready ? REASON.ready : (condition.reason ?? REASON.pending),
    message: condition.message,
    rollout: outdated !== undefined && rollout?.phase === "Complete" ? undefined : rollout,
  };
}

function distinct(problems: MemberProblem[]): MemberProblem[] {
  const identity = ({ member, object, reason, message }: MemberProblem): string =>
    [member, object, reason, message].join("\0");
  return sortedBy(new Map(problems.map((problem) => [identity(problem), problem])).values(), identity);
}

function placementView(key: string, bindings: readonly ResourceBinding[], subject: Subject): PlacementView {
  const { placement, doubt, outdated } = subject;
  const gather = (field: "renderProblems" | "problems" | "warnings" | "notes"): MemberProblem[] =>
    // What a silent member last complained of is shown with its last report.
    bindings
      .filter((binding) => field !== "problems" || !silenceOf(binding))
      .flatMap(({ spec, status }) =>
        (status?.[field] ?? []).map((item) => ({ ...item, member: spec.member })),
      );
  const own = placement?.status?.problems ?? [];
  // A problem on the hub is repeated in every binding, and is worth one line.
  const onHub = (item: MemberProblem): boolean =>
    own.some(({ member, object, message }) => !member && object === item.object && message === item.message);
  const members = sortedBy(bindings, ({ spec }) => spec.member).map((one) => memberView(one, subject));
  const onMembers = gather("problems");
  const unlocks = unlocksIn(bindings, subject.agent.now);
  return {
    kind: placementKind(key).kind,
    ...parseNameKey(key),
    ...placementState(subject),
    deleted: !placement,
    suspend: placement?.spec.suspend,
    approvals: placement?.status?.approvals?.history,
    conditions: doubted(placement?.status?.conditions, doubt ?? outdated),
    members,
    replicas: replicaTotal(bindings, new Map(members.map(({ member, replicas }) => [member, replicas]))),
    problems: distinct([
      ...own,
      ...gather("renderProblems").filter((item) => !onHub(item)),
      ...onMembers.filter(({ reason }) => reason !== REASON.progressing),
    ]),
    progressing: distinct(onMembers.filter(({ reason }) => reason === REASON.progressing)),
    moves: doubt === undefined ? placement?.status?.moves : undefined,
    warnings: distinct([...(placement?.status?.warnings ?? []), ...gather("warnings")]),
    notes: distinct(gather("notes")),
    unlocks: unlocks.length > 0 ? unlocks : undefined,
  };
}

/** A view for each placement, and for each deleted one that still has bindings. Placements come first. */
export function placementViews(
  placements: readonly Placement[],
  bindings: readonly ResourceBinding[],
  { agent, outdated }: Knowledge,
): PlacementView[] {
  const live = new Map(placements.map((placement) => [nameKey(placement.metadata), placement]));
  const bound = Map.groupBy(bindings, placementKeyOf);
  const doubt = doubtAbout("placements", agent);
  const keys = new Set([...live.keys(), ...bound.keys()]);
  return sortedBy(keys, (key) => `${key.includes("/") ? 0 : 1}${key}`).map((key) => {
    const subject = { placement: live.get(key), agent, doubt, outdated: outdated?.get(key) };
    return placementView(key, bound.get(key) ?? [], subject);
  });
}
