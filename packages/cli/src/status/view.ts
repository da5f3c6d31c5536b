import { findCondition, type Condition } from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import { placementKind, type MemberProblem, type Placement } from "@fleetward/shared/api/placement";
import { placementKeyOf, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { RolloutStatus } from "@fleetward/shared/api/rollout";
import { sortedBy } from "@fleetward/shared/data/order";
import { nameKey, parseNameKey } from "@fleetward/shared/kube/resource";
import { undoIsPending, UNSEEN } from "../rollouts/read.ts";

export interface MemberView {
  member: string;
  /** Ready, or the reason why not. */
  state: string;
  message?: string | undefined;
  objects?: number | undefined;
  applied?: number | undefined;
  healthy?: number | undefined;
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
  /** Left out while the status is about an earlier version of the placement. */
  rollout?: RolloutStatus | undefined;
  conditions: Condition[];
  members: MemberView[];
  problems: MemberProblem[];
  notes: MemberProblem[];
}

type State = Pick<MemberView, "state" | "message">;

const STEPS = [CONDITION.scheduled, CONDITION.rendered, CONDITION.applied, CONDITION.healthy];

function memberState(binding: ResourceBinding): State {
  const { spec, status, metadata } = binding;
  const failing = STEPS.map((type) => findCondition(binding, type)).find(
    (item) => item && item.status !== "True",
  );
  if (spec.withdraw || metadata.deletionTimestamp)
    return { state: REASON.withdrawing, message: failing?.message };
  if (failing) return { state: failing.reason ?? REASON.pending, message: failing.message };
  // Conditions that hold may still describe the delivery before this one.
  const current = status?.desiredDigest !== undefined && status.desiredDigest === status.appliedDigest;
  if (current && findCondition(binding, CONDITION.healthy)) return { state: REASON.ready };
  return { state: REASON.pending, message: "the member has not yet reported on the current objects" };
}

function placementState(placement: Placement | undefined): State & Pick<PlacementView, "ready" | "rollout"> {
  if (!placement || placement.metadata.deletionTimestamp) {
    return {
      ready: false,
      state: REASON.withdrawing,
      message: "it is deleted, and members have yet to confirm the removal",
    };
  }
  const condition = findCondition(placement, CONDITION.ready);
  if (
    !condition ||
    condition.observedGeneration !== placement.metadata.generation ||
    undoIsPending(placement)
  ) {
    return { ready: false, state: REASON.pending, message: UNSEEN };
  }
  const ready = condition.status === "True";
  return {
    ready,
    state: ready ? REASON.ready : (condition.reason ?? REASON.pending),
    message: condition.message,
    rollout: placement.status?.rollout,
  };
}

function distinct(problems: MemberProblem[]): MemberProblem[] {
  const identity = ({ member, object, reason, message }: MemberProblem): string =>
    [member, object, reason, message].join("\0");
  return sortedBy(new Map(problems.map((problem) => [identity(problem), problem])).values(), identity);
}

function placementView(
  key: string,
  placement: Placement | undefined,
  bindings: readonly ResourceBinding[],
): PlacementView {
  const gather = (field: "renderProblems" | "problems" | "notes"): MemberProblem[] =>
    bindings.flatMap(({ spec, status }) =>
      (status?.[field] ?? []).map((item) => ({ ...item, member: spec.member })),
    );
  const own = placement?.status?.problems ?? [];
  // A problem on the hub is repeated in every binding, and is worth one line.
  const onHub = (item: MemberProblem): boolean =>
    own.some(({ member, object, message }) => !member && object === item.object && message === item.message);
  return {
    kind: placementKind(key).kind,
    ...parseNameKey(key),
    ...placementState(placement),
    deleted: !placement,
    conditions: placement?.status?.conditions ?? [],
    members: sortedBy(bindings, ({ spec }) => spec.member).map((binding) => ({
      member: binding.spec.member,
      ...memberState(binding),
      objects: binding.status?.objects,
      applied: binding.status?.applied,
      healthy: binding.status?.healthy,
      conditions: binding.status?.conditions ?? [],
    })),
    problems: distinct([
      ...own,
      ...gather("renderProblems").filter((item) => !onHub(item)),
      ...gather("problems"),
    ]),
    notes: distinct(gather("notes")),
  };
}

/** A view for each placement, and for each deleted one that still has bindings. Placements come first. */
export function placementViews(
  placements: readonly Placement[],
  bindings: readonly ResourceBinding[],
): PlacementView[] {
  const live = new Map(placements.map((placement) => [nameKey(placement.metadata), placement]));
  const bound = Map.groupBy(bindings, placementKeyOf);
  const keys = sortedBy(
    new Set([...live.keys(), ...bound.keys()]),
    (key) => `${key.includes("/") ? 0 : 1}${key}`,
  );
  return keys.map((key) => placementView(key, live.get(key), bound.get(key) ?? []));
}
