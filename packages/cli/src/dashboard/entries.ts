import { describeSuspension } from "@fleetward/engine/standstill/standstill";
import { findCondition } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import { overrideKind, type Override, type OverrideProblem } from "@fleetward/shared/api/override";
import { overrideFor, placementNamedBy } from "@fleetward/shared/api/override-scope";
import type { MemberProblem, Placement } from "@fleetward/shared/api/placement";
import { placementKeyOf, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { RolloutStatus, StageStatus } from "@fleetward/shared/api/rollout";
import { nameKey } from "@fleetward/shared/kube/resource";
import { waitingIn } from "../approvals/waiting.ts";
import { UNKNOWN, type HubAgent } from "../cluster/agent-state.ts";
import type { GlobalFlags } from "../cluster/flags.ts";
import { chosenLabels, memberTrouble, standstillsOf, taintList } from "../members/list.ts";
import { rolloutLine } from "../rollouts/read.ts";
import { allProblems, title } from "../status/lines.ts";
import { totalInWords } from "../status/replicas.ts";
import { changeInWords, unlockInWords, WAITS, type MemberUnlock } from "../status/unlocks.ts";
import { placementViews } from "../status/view.ts";
import { approvalOf, isListed } from "./approval.ts";
import type { Fault, MemberEntry, OverrideEntry, PlacementEntry, Rollout, Tone } from "./model.ts";

const TONES = new Map<string, Tone>([
  [REASON.ready, "ok"],
  [REASON.pending, "busy"],
  [REASON.progressing, "busy"],
  [REASON.waiting, "busy"],
  [REASON.notJoined, "busy"],
  [REASON.rollingOut, "busy"],
  [REASON.withdrawing, "busy"],
  [REASON.failingOver, "busy"],
  [REASON.removalHeld, "waiting"],
  [REASON.moveHeld, "waiting"],
  [REASON.omissionLapsed, "waiting"],
  [REASON.overrideMissing, "waiting"],
  [REASON.waitingForApproval, "waiting"],
  [REASON.rolloutPaused, "waiting"],
  [REASON.suspended, "waiting"],
  [REASON.waitingForWindow, "busy"],
  [REASON.windowOpen, "ok"],
  [REASON.forced, "busy"],
  [REASON.unlocked, "waiting"],
  [REASON.memberUnreachable, "away"],
  [REASON.disconnected, "away"],
  [REASON.clusterUnreachable, "away"],
  [REASON.watchFailed, "away"],
  [REASON.awaitingReport, "away"],
  [UNKNOWN, "away"],
]);

const PHASE_TONES: Record<StageStatus["state"], Tone> = {
  Pending: "busy",
  Unchanged: "ok",
  Progressing: "busy",
  Soaking: "busy",
  WaitingForApproval: "waiting",
  Paused: "waiting",
  Failed: "bad",
  RolledBack: "bad",
  Complete: "ok",
};

/** A reason that this version does not know counts as a failure, so that it is not overlooked. */
function toneOf(reason: string): Tone {
  return TONES.get(reason) ?? "bad";
}

/** A fault that hundreds of members share is worth one row. */
function faultsOf(problems: readonly MemberProblem[], tone?: Tone): Fault[] {
  const groups = Map.groupBy(problems, ({ object, reason, message }) => [object, reason, message].join("\0"));
  return [...groups.values()].map((group) => {
    const [{ object, reason, message }] = group as [MemberProblem];
    const members = [...new Set(group.flatMap(({ member }) => member ?? []))];
    return { tone: tone ?? toneOf(reason), state: reason, message, object, members };
  });
}

function unlockRows(unlock: MemberUnlock): Fault[] {
  const { member, phase, changes = [], waiting = [] } = unlock;
  const common: Pick<Fault, "tone" | "members"> = {
    tone: phase === "Ended" ? "ok" : "waiting",
    members: [member],
  };
  return [
    { ...common, state: phase, message: unlockInWords(unlock) },
    ...changes.map((one) => ({
      ...common,
      state: one.action,
      object: one.object,
      message: changeInWords(one),
    })),
    ...waiting.map((object) => ({ ...common, state: REASON.waiting, object, message: WAITS })),
  ];
}

function rolloutOf(status: RolloutStatus): Rollout {
  return {
    tone: PHASE_TONES[status.phase],
    line: rolloutLine(status),
    finished: status.phase === "Complete",
    stages: status.stages.map((stage) => ({ ...stage, tone: PHASE_TONES[stage.state] })),
  };
}

export function placementEntries(
  placements: readonly Placement[],
  bindings: readonly ResourceBinding[],
  members: readonly MemberCluster[] | undefined,
  agent: HubAgent,
  flags: GlobalFlags,
): PlacementEntry[] {
  const bound = Map.groupBy(bindings, placementKeyOf);
  const live = new Map(placements.map((placement) => [nameKey(placement.metadata), placement]));
  return placementViews(placements, bindings, { agent }).map((view) => {
    const { name, namespace, state, message, rollout } = view;
    const key = nameKey(view);
    const placement = live.get(key);
    const waiting = placement && waitingIn(placement, bound.get(key) ?? [], members);
    const worded = (reason: string, text: string | undefined): string | undefined =>
      isListed(waiting, reason) ? "It waits for approval." : text;
    const problems = allProblems(view);
    // A placement is Ready while no change waits, and its suspension must not be forgotten meanwhile.
    const suspension =
      view.suspend && state !== REASON.suspended
        ? [{ reason: REASON.suspended, message: describeSuspension(view.suspend) }]
        : [];
    // Some states, such as having no members, come with no problem to explain them. A banner explains Unknown.
    const isExplained =
      state === UNKNOWN || state === REASON.progressing || problems.some(({ reason }) => reason === state);
    if (!view.ready && !isExplained) problems.push({ reason: state, message: message ?? "" });
    return {
      type: "placement",
      key,
      title: title(view),
      name,
      namespace,
      tone: toneOf(state),
      state,
      message: worded(state, message),
      cells: view.members.map(({ conditions: _conditions, lastWord, ...cell }) => ({
        ...cell,
        lastReport: lastWord?.message,
        tone: toneOf(cell.state),
        message: worded(cell.state, cell.message),
      })),
      faults: faultsOf(problems.filter(({ reason }) => !isListed(waiting, reason))),
      replicas: view.replicas && totalInWords(view.replicas),
      progressing: faultsOf(view.progressing),
      moves: faultsOf(view.moves ?? [], "waiting"),
      warnings: faultsOf([...suspension, ...view.warnings], "waiting"),
      notes: faultsOf(view.notes, "busy"),
      unlocks: view.unlocks?.flatMap(unlockRows) ?? [],
      rollout: rollout && rolloutOf(rollout),
      approval: waiting && approvalOf(waiting, problems, flags),
    };
  });
}

export function memberEntry(member: MemberCluster, now: number): MemberEntry {
  const trouble = memberTrouble(member);
  const unseen = { reason: REASON.pending, message: "the hub agent has not yet reported on this member" };
  const { reason = REASON.pending, message } =
    trouble ??
    (findCondition(member, CONDITION.ready) ? { reason: REASON.ready, message: undefined } : unseen);
  return {
    type: "member",
    name: member.metadata.name,
    tone: toneOf(reason),
    state: reason,
    message,
    kubernetesVersion: member.status?.kubernetesVersion,
    agentVersion: member.status?.agentVersion,
    nodes: member.status?.nodes,
    labels: Object.entries(chosenLabels(member)).map(([key, value]) => `${key}=${value}`),
    taints: taintList(member),
    standstills: standstillsOf(member, now).map(({ reason: state, message: text }) => ({
      tone: toneOf(state),
      state,
      message: text,
    })),
    unshared: (member.status?.inventory?.kinds ?? [])
      .filter(({ state }) => state !== "Synced")
      .map((kind) => ({
        tone: kind.state === "Failed" ? "bad" : "busy",
        state: kind.state,
        message: kind.message,
        object: kind.group ? `${kind.resource}.${kind.group}` : kind.resource,
        members: [member.metadata.name],
      })),
  };
}

export function overrideEntry(override: Override, placements: readonly Placement[]): OverrideEntry {
  const [key, named] = [nameKey(override.metadata), placementNamedBy(override)];
  const { problems = [], warnings = [] } = override.status ?? {};
  const byPlacement = (all: readonly OverrideProblem[], tone?: Tone): OverrideEntry["faults"] =>
    [...Map.groupBy(all, ({ placement }) => placement ?? named)].flatMap(([placement, some]) =>
      faultsOf(some, tone).map((fault) => ({ ...fault, placement })),
    );
  return {
    type: "override",
    title: `${overrideKind(key).kind} ${key}`,
    placements: named
      ? [named]
      : placements.flatMap(({ metadata }) => (overrideFor(metadata, override) ? nameKey(metadata) : [])),
    faults: [...byPlacement(problems), ...byPlacement(warnings, "waiting")],
  };
}
