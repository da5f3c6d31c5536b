import {
  conditionHolds,
  describeProblem,
  findCondition,
  firstProblems,
  MAX_MESSAGE,
  MAX_PROBLEMS,
  type Finding,
  type Problem,
} from "@fleetward/shared/api/conditions";
import { CONDITION, MANAGER, REASON } from "@fleetward/shared/api/names";
import type { Withheld } from "@fleetward/shared/api/override-record";
import type { MemberProblem, Placement, PlacementStatus } from "@fleetward/shared/api/placement";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { isSilence } from "@fleetward/shared/api/silence";
import { isStandstill } from "@fleetward/shared/api/standstill";
import type { StatusPart } from "@fleetward/shared/api/status-writer";
import { counted } from "@fleetward/shared/data/plural";
import { sortedBy } from "@fleetward/shared/data/order";
import { truncate } from "@fleetward/shared/errors";
import { placementStandstill } from "../standstill/standstill.ts";
import { unlessEmpty } from "./findings.ts";
import { isUpToDate } from "./up-to-date.ts";

export interface BindingView {
  binding: ResourceBinding;
  /** The digest of what the member should run at this moment, which its status may not show yet. */
  desired: string | undefined;
  reachable: boolean;
  /** Whether the member has reported on its present link. If not, the binding's status is from an earlier one. */
  heard: boolean;
  /** When the member last stopped giving a current report to this leader. */
  heardUntil?: number | undefined;
  /** Whether objects are on their way out and have been neither removed nor held. */
  removing: boolean;
}

export interface PlacementView {
  generation: number | undefined;
  objects: number;
  inputs: Record<string, string>;
  picked: string[];
  bindings: BindingView[];
  /** The members that have the placement without a binding. */
  orphans?: string[];
  /** A warning of the declared members that it matches. */
  unjoined?: Problem | undefined;
  /** Why members could not be picked or bound. */
  schedulingProblems: Problem[];
  /** Why objects could not be selected. */
  sourceProblems: Problem[];
  withheld?: Withheld | undefined;
  heldMove?: PlacementStatus["heldMove"];
  moves?: PlacementStatus["moves"];
  rollout?: { status: PlacementStatus["rollout"]; problems: Problem[] };
}

type ProblemsByCondition = Record<"scheduled" | "applied" | "healthy", MemberProblem[]>;

const AWAITED: Problem = {
  reason: REASON.awaitingReport,
  message: "the member has yet to report since it or the hub agent reconnected",
};

const ON_ITS_WAY: Problem = { reason: REASON.pending, message: "the latest change is on its way" };
const AWAY: Problem = {
  reason: REASON.memberUnreachable,
  message: "the member is unreachable, so its state is unknown; see `fleetward member list`",
};
const ORPHANED: Problem = {
  reason: REASON.orphaned,
  message:
    "the member runs the placement without being picked, as after a restore, and gets no changes; to remove its objects, have spec.clusters pick it, wait until Ready, and undo that",
};

/** Reasons for not being Ready that are not listed as problems. */
const NO_PROBLEM = new Set<string>([REASON.pending, REASON.awaitingReport, REASON.progressing]);

function fromCondition(binding: ResourceBinding, type: string): Problem {
  const { reason = REASON.pending, message = "waiting for a report" } = findCondition(binding, type) ?? {};
  return { reason, message };
}

/** Whether a member's objects wait for their turn or are held still, which the first of its problems then says. */
function waits({ status }: ResourceBinding): boolean {
  const reason = status?.problems?.[0]?.reason;
  return reason === REASON.waiting || isStandstill(reason);
}

/** What keeps one picked member from being Applied, and from being Healthy. */
function judge(
  member: string,
  view: BindingView | undefined,
): Pick<ProblemsByCondition, "applied" | "healthy"> {
  const on = (problems: Problem[]): MemberProblem[] => problems.map((problem) => ({ member, ...problem }));
  const pending = on([ON_ITS_WAY]);
  if (!view) return { applied: pending, healthy: pending };
  const { binding, desired, reachable, heard, removing } = view;
  const { desiredDigest, failed, problems = [], renderProblems = [] } = binding.status ?? {};
  const isApplied = isUpToDate(binding, desired);
  const onHub = on(renderProblems);
  if (!reachable) return { applied: isApplied ? onHub : [...onHub, ...on([AWAY])], healthy: on([AWAY]) };
  const health = fromCondition(binding, CONDITION.healthy);
  if (health.reason === REASON.watchFailed)
    return { applied: isApplied ? onHub : [...onHub, ...pending], healthy: on([health]) };
  if (!isApplied) {
    const isExplained = (failed || waits(binding)) && problems.length > 0;
    const cause = desiredDigest === desired && isExplained ? on(problems) : pending;
    // While a change is held still, the binding's health is that of the version that runs.
    const knowsHealth = heard && isStandstill(cause[0]?.reason) && !isStandstill(health.reason);
    return { applied: [...onHub, ...cause], healthy: knowsHealth ? cause.slice(1) : cause };
  }
  const applied = removing ? [...onHub, ...pending] : onHub;
  const holds = conditionHolds(binding, CONDITION.healthy);
  if (holds ? !heard : isSilence(health.reason)) return { applied, healthy: on([AWAITED]) };
  return { applied, healthy: holds ? [] : on(problems.length > 0 ? problems : [health]) };
}

/** Why a withdrawal fails or waits, if it does. */
export function removalProblems(binding: ResourceBinding): Problem[] | undefined {
  return binding.status?.failed || waits(binding) ? (binding.status?.problems ?? []) : undefined;
}

/** A member that is no longer picked matters until its objects are gone. One that is away cannot hold up the rest. */
function judgeLeaving({ binding, reachable }: BindingView): MemberProblem[] {
  const { member, withdraw } = binding.spec;
  if (withdraw && !reachable) return [];
  const problems = withdraw && removalProblems(binding);
  if (problems) return problems.map((problem) => ({ member, ...problem }));
  if (findCondition(binding, CONDITION.scheduled)?.status === "False")
    return [{ member, ...fromCondition(binding, CONDITION.scheduled) }];
  const message = "the member is no longer picked, and is about to be released";
  return [{ member, reason: REASON.pending, message }];
}

/** Reasons that pass by themselves. They come last, and raise no Event. */
export function isTransient(reason: string): boolean {
  return (
    NO_PROBLEM.has(reason) ||
    (isStandstill(reason) && reason !== REASON.invalidWindow) ||
    [REASON.rollingOut, REASON.waiting, REASON.withdrawing, REASON.unhealthy, REASON.notJoined].some(
      (one) => one === reason,
    )
  );
}

function rank({ reason }: Problem): number {
  if (reason === REASON.removalHeld || reason === REASON.moveHeld) return 0;
  if (reason === REASON.unhealthy) return 2;
  if (reason === REASON.waiting || reason === REASON.suspended || reason === REASON.waitingForWindow)
    return 3;
  if (reason === REASON.awaitingReport) return 5;
  return isTransient(reason) ? 4 : 1;
}

function inOrder(problems: MemberProblem[]): MemberProblem[] {
  const distinct = new Map(
    problems.map((problem) => [
      `${rank(problem)} ${problem.member ?? ""} ${problem.object ?? ""} ${problem.reason}`,
      problem,
    ]),
  );
  return sortedBy(distinct, ([key]) => key).map(([, problem]) => problem);
}

function toFinding(type: string, problems: MemberProblem[], reason: string, message: string): Finding {
  const [first] = inOrder(problems);
  if (!first) return { type, holds: true, reason, message };
  const isStarting = ({ reason }: Problem): boolean => reason === REASON.progressing;
  const alike = problems.filter((problem) => isStarting(problem) === isStarting(first));
  const others = new Set(
    alike.map(({ member }) => member).filter((member) => member && member !== first.member),
  ).size;
  const more = isStarting(first)
    ? ` and ${others} more`
    : ` (${others} more ${others === 1 ? "has" : "have"} problems too)`;
  const where = first.member ? `on ${first.member}${others > 0 ? more : ""}: ` : "";
  const holds = first.reason === REASON.awaitingReport ? undefined : false;
  return { type, holds, reason: first.reason, message: where + describeProblem(first) };
}

/** False if some member is known not to be healthy. Otherwise one whose state is unknown makes it Unknown. */
function healthFinding(problems: MemberProblem[], summary: string): Finding {
  const known = problems.filter(({ reason }) => !isSilence(reason));
  const finding = toFinding(CONDITION.healthy, known.length > 0 ? known : problems, REASON.healthy, summary);
  return known.length === 0 && problems.length > 0 ? { ...finding, holds: undefined } : finding;
}

/** An inherited status with its conditions set to Unknown, for a placement that a new leader cannot judge yet. */
export function inheritedPart({ status = {} }: Placement): StatusPart<PlacementStatus> {
  const { observedGeneration, objects, members, rollout, withheld, heldMove, inputs, problems, warnings } =
    status;
  const kept = { observedGeneration, objects, members, rollout, withheld, heldMove, inputs, warnings };
  const message = "the hub agent has just started, and has yet to check this placement";
  const types = [CONDITION.scheduled, CONDITION.applied, CONDITION.healthy, CONDITION.ready];
  return {
    manager: MANAGER.hub,
    fields: { ...kept, moves: status.moves, problems, readyMembers: 0, unheardMembers: members },
    findings: types.map((type) => ({ type, holds: undefined, reason: REASON.awaitingReport, message })),
  };
}

/** The same for a placement whose selection throws. The error may quote an object, so only the log has it. */
export function failingPart(placement: Placement): StatusPart<PlacementStatus> {
  const { manager, fields, findings } = inheritedPart(placement);
  const message =
    "no change is sent, because the hub agent cannot work out the placement's objects; it keeps trying, and its log has the cause";
  const problem = { reason: REASON.sourceUnavailable, message };
  const fail = ({ type }: Finding): Finding => ({
    type,
    holds: type === CONDITION.ready ? false : undefined,
    ...problem,
  });
  return { manager, fields: { ...fields, problems: [problem] }, findings: findings.map(fail) };
}

/** The same for a placement that is deleted while it is suspended, and stays until it is resumed. */
export function deletedPart(placement: Placement): StatusPart<PlacementStatus> | undefined {
  const standstill = placement.metadata.deletionTimestamp && placementStandstill(placement);
  if (!standstill) return undefined;
  const { manager, fields, findings } = inheritedPart(placement);
  const problem = { reason: standstill.reason, message: `its deletion waits, since ${standstill.message}` };
  const { generation: observedGeneration } = placement.metadata;
  return {
    manager,
    fields: {
      ...fields,
      observedGeneration,
      unheardMembers: undefined,
      rollout: undefined,
      problems: [problem],
    },
    findings: findings.map(({ type }) => ({
      type,
      holds: type === CONDITION.healthy ? undefined : false,
      ...problem,
    })),
  };
}

/** The members' warnings. One that many members share gets one entry before it gets a second, so it hides no other. */
function warningsOf({
  bindings,
  orphans = [],
  picked,
  unjoined,
}: PlacementView): MemberProblem[] | undefined {
  const all: MemberProblem[] = sortedBy(
    bindings.filter(({ binding }) => binding.status?.warnings),
    ({ binding }) => binding.spec.member,
  ).flatMap(({ binding: { spec, status } }) =>
    (status?.warnings ?? []).map((item) => ({ member: spec.member, ...item })),
  );
  for (const member of orphans.toSorted()) if (!picked.includes(member)) all.push({ member, ...ORPHANED });
  if (unjoined) all.push(unjoined);
  const alike = [...Map.groupBy(all, describeProblem).values()];
  const turns = Array.from({ length: MAX_PROBLEMS }, (_, turn) =>
    alike.flatMap((group) => group[turn] ?? []),
  );
  return all.length > 0 ? turns.flat().slice(0, MAX_PROBLEMS) : undefined;
}

/** Rolls the bindings up into their placement's status. */
export function placementPart(view: PlacementView): StatusPart<PlacementStatus> & { reasons: string[] } {
  const { picked, objects } = view;
  const byMember = new Map(view.bindings.map((item) => [item.binding.spec.member, item]));
  const found: ProblemsByCondition = {
    scheduled: [...view.schedulingProblems],
    applied: firstProblems(view.sourceProblems),
    healthy: [],
  };
  let readyMembers = 0;
  for (const member of picked) {
    const { applied, healthy } = judge(member, byMember.get(member));
    byMember.delete(member);
    found.applied.push(...applied);
    found.healthy.push(...healthy);
    if (applied.length + healthy.length === 0) readyMembers++;
  }
  found.scheduled.push(...[...byMember.values()].flatMap(judgeLeaving));
  if (picked.length === 0) {
    const message = "no member matches spec.clusters; see `fleetward member list`";
    const cause = view.schedulingProblems[0] ?? { reason: REASON.noMembers, message };
    for (const problems of Object.values(found)) problems.push(cause);
  } else if (objects === 0 && view.sourceProblems.length === 0) {
    found.applied.push({ reason: REASON.noObjects, message: "no object on the hub matches spec.resources" });
  }
  const all = inOrder([...Object.values(found).flat(), ...(view.rollout?.problems ?? [])]);
  const unheard = view.bindings.filter(
    ({ binding, heard }) => !heard && conditionHolds(binding, CONDITION.healthy),
  );
  const members = counted(picked.length, "member");
  const summary = `${counted(objects, "object")} on ${members}`;
  const problems = all.filter(({ reason }) => !NO_PROBLEM.has(reason)).slice(0, MAX_PROBLEMS);
  return {
    reasons: [...new Set(all.map(({ reason }) => reason))],
    manager: MANAGER.hub,
    fields: {
      observedGeneration: view.generation,
      objects,
      members: picked.length,
      readyMembers,
      unheardMembers: unheard.length || undefined,
      rollout: view.rollout?.status,
      withheld: view.withheld,
      heldMove: view.heldMove,
      moves: unlessEmpty(view.moves ?? []),
      inputs: Object.keys(view.inputs).length > 0 ? view.inputs : undefined,
      problems: unlessEmpty(problems.map((one) => ({ ...one, message: truncate(one.message, MAX_MESSAGE) }))),
      warnings: warningsOf(view),
    },
    findings: [
      toFinding(CONDITION.scheduled, found.scheduled, REASON.scheduled, `${members} picked`),
      toFinding(CONDITION.applied, found.applied, REASON.applied, summary),
      healthFinding(found.healthy, summary),
      toFinding(CONDITION.ready, all, REASON.ready, summary),
    ],
  };
}
