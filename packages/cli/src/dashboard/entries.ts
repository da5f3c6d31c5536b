import { findCondition } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import { overrideKind, placementKeyOfOverride, type Override } from "@fleetward/shared/api/override";
import type { MemberProblem, Placement } from "@fleetward/shared/api/placement";
import { placementKeyOf, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { RolloutStatus, StageStatus } from "@fleetward/shared/api/rollout";
import { counted } from "@fleetward/shared/data/plural";
import { nameKey } from "@fleetward/shared/kube/resource";
import { moveLines } from "../approvals/move.ts";
import { heldRemovals, removalLines } from "../approvals/removals.ts";
import { withheldLines } from "../approvals/withheld.ts";
import { stageToApprove } from "../approvals/stage.ts";
import type { GlobalFlags } from "../cluster/connect.ts";
import { chosenLabels, memberTrouble } from "../members/list.ts";
import { taintList } from "../members/taints.ts";
import { rolloutLine } from "../rollouts/lines.ts";
import { allProblems, title } from "../status/lines.ts";
import { placementViews, type PlacementView } from "../status/view.ts";
import type { Fault, MemberEntry, OverrideEntry, PlacementEntry, Rollout, Tone } from "./model.ts";

const TONES = new Map<string, Tone>([
  [REASON.ready, "ok"],
  [REASON.pending, "busy"],
  [REASON.rollingOut, "busy"],
  [REASON.withdrawing, "busy"],
  [REASON.failingOver, "busy"],
  [REASON.removalHeld, "waiting"],
  [REASON.moveHeld, "waiting"],
  [REASON.omissionLapsed, "waiting"],
  [REASON.overrideMissing, "waiting"],
  [REASON.waitingForApproval, "waiting"],
  [REASON.rolloutPaused, "waiting"],
  [REASON.memberUnreachable, "away"],
  [REASON.disconnected, "away"],
]);

const PHASE_TONES: Record<StageStatus["state"], Tone> = {
  Pending: "busy",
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

function shellWord(text: string): string {
  return /^[-\w./:@=]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** It repeats the dashboard's own cluster flags, since the same name may wait on another hub. */
function approveCommand({ kind, name, namespace }: PlacementView, flags: GlobalFlags): string {
  const words = [
    `${kind.toLowerCase()}/${name}`,
    ...(namespace ? ["-n", namespace] : []),
    ...(flags.context ? ["--context", flags.context] : []),
    ...(flags.kubeconfig ? ["--kubeconfig", flags.kubeconfig] : []),
  ];
  return `fleetward approve ${words.map(shellWord).join(" ")}`;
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
  flags: GlobalFlags,
): PlacementEntry[] {
  const bound = Map.groupBy(bindings, placementKeyOf);
  const statuses = new Map(placements.map(({ metadata, status }) => [nameKey(metadata), status]));
  return placementViews(placements, bindings).map((view) => {
    const { name, namespace, state, message, rollout } = view;
    const key = nameKey(view);
    const removal = view.deleted ? [] : removalLines(heldRemovals(bound.get(key) ?? []));
    const kept = statuses.get(key)?.withheld;
    const withheld = kept ? withheldLines(kept) : [];
    const heldMove = statuses.get(key)?.heldMove;
    const move = heldMove ? moveLines(key, heldMove) : [];
    const waiting = stageToApprove(rollout);
    const stage =
      waiting &&
      `Revision ${waiting.revision} waits to enter stage ${waiting.name}, of ${counted(waiting.count, "member")}.`;
    const problems = allProblems(view);
    // Some states, such as having no members, come with no problem to explain them.
    if (!view.ready && !problems.some(({ reason }) => reason === state))
      problems.push({ reason: state, message: message ?? "" });
    return {
      type: "placement",
      key,
      title: title(view),
      name,
      namespace,
      tone: toneOf(state),
      state,
      message,
      cells: view.members.map(({ conditions: _conditions, ...cell }) => ({
        ...cell,
        tone: toneOf(cell.state),
      })),
      faults: faultsOf(problems),
      notes: faultsOf(view.notes, "busy"),
      rollout: rollout && rolloutOf(rollout),
      approval:
        removal.length + withheld.length + move.length > 0 || stage
          ? { removal, withheld, move, stage, command: approveCommand(view, flags) }
          : undefined,
    };
  });
}

export function memberEntry(member: MemberCluster): MemberEntry {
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

export function overrideEntry(override: Override): OverrideEntry {
  const key = nameKey(override.metadata);
  const { problems = [], warnings = [] } = override.status ?? {};
  return {
    type: "override",
    title: `${overrideKind(key).kind} ${key}`,
    placement: placementKeyOfOverride(override),
    faults: [...faultsOf(problems), ...faultsOf(warnings, "waiting")],
  };
}
