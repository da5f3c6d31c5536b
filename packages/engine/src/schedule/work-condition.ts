// How a placement's work is doing on each member, from the bindings' status alone.
import { findCondition } from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { isUpToDate } from "../status/up-to-date.ts";

export interface WorkCondition {
  /** Since when all of it has been healthy. */
  healthySince: number | undefined;
  /** Since when some of it has been starting or has failed. */
  notHealthySince: number | undefined;
  /** Since when something of what the member should run now has failed, to apply or to run. */
  failingSince: number | undefined;
  /** Whether all of it is applied and some is Unhealthy, with no problem on the hub's side. */
  isUnhealthy: boolean;
  /** Whether exactly this content has been healthy, so that it is not the cause. */
  isProven: boolean;
  /** Whether anything has been healthy under this binding. */
  wasEverHealthy: boolean;
}

/** Whether a placement moves by itself on its members' health. */
export function followsHealth({ spec }: Placement): boolean {
  return spec.failover?.unhealthyFor !== undefined || spec.clusters.preferred !== undefined;
}

/** When the member's last unlock ended. What fails before that may be a person's doing. */
function lockedAt(binding: ResourceBinding): number {
  const { status, lastTransitionTime = "" } = findCondition(binding, CONDITION.unlocked) ?? {};
  return (status === "False" && Date.parse(lastTransitionTime)) || 0;
}

/** By member. `bindings` are the placement's own. */
export function workConditions(
  placement: Placement,
  bindings: readonly ResourceBinding[],
): Map<string, WorkCondition> {
  if (!followsHealth(placement)) return new Map();
  // A revision that fails on only some members is what a rollout is there to stop, and a move would hide it.
  const isRollingOut = placement.spec.rollout && placement.status?.rollout?.phase !== "Complete";
  const provenElsewhere = new Set(isRollingOut ? [] : bindings.map(({ status }) => status?.healthyDigest));
  const conditionOf = (binding: ResourceBinding): WorkCondition => {
    const { desiredDigest, contentDigest = desiredDigest, healthyDigest, failing } = binding.status ?? {};
    const { status, reason, lastTransitionTime = "" } = findCondition(binding, CONDITION.healthy) ?? {};
    const isRendered = findCondition(binding, CONDITION.rendered)?.status !== "False";
    const isApplied = isUpToDate(binding, desiredDigest);
    return {
      healthySince: status === "True" ? Date.parse(lastTransitionTime) || 0 : undefined,
      notHealthySince: (status === "False" && Date.parse(lastTransitionTime)) || undefined,
      failingSince:
        failing && failing.digest === contentDigest ? Math.max(failing.since, lockedAt(binding)) : undefined,
      isUnhealthy: isRendered && isApplied && status === "False" && reason !== REASON.progressing,
      isProven:
        contentDigest !== undefined &&
        (healthyDigest === contentDigest || provenElsewhere.has(contentDigest)),
      wasEverHealthy: healthyDigest !== undefined,
    };
  };
  return new Map(bindings.map((binding) => [binding.spec.member, conditionOf(binding)]));
}
