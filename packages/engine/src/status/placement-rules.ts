import {
  conditionHolds,
  findCondition,
  isOnItsWay,
  type Finding,
  type Problem,
} from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import { placementOverLimit } from "@fleetward/shared/api/selector-cost";
import { isReservedNamespace } from "@fleetward/shared/api/tenancy";
import { isTransient, type BindingView, type PlacementView } from "./placement-status.ts";

/**
 * How long a stored Ready outlasts the link that it was reported on, so that a redial or a rolling upgrade of the hub
 * agent rewrites nothing. A leader that was not handed the Lease allows no time: nobody was watching the members.
 */
export const REDIAL_MS = { link: 5000, handover: 10_000 };

/** Why a placement's bindings cannot be written. */
export function bindingProblemsOf(
  { metadata: { namespace } }: Placement,
  hubNamespace: string,
  failure: string | undefined,
): Problem[] {
  if (namespace !== undefined && isReservedNamespace(namespace, hubNamespace)) {
    const message = `a Placement cannot be in the namespace ${namespace}; use a ClusterPlacement`;
    return [{ reason: REASON.notAllowed, message }];
  }
  if (!failure) return [];
  return [{ reason: REASON.bindingFailed, message: `the hub cannot write a ResourceBinding: ${failure}` }];
}

/** The members of a placement that the hub refuses to schedule. Undefined for any other. */
export function unscheduledMembers(
  placement: Placement,
  problems: readonly Problem[],
  bound: string[],
): (Pick<PlacementView, "picked" | "heldMove" | "moves"> & { problems: Problem[] }) | undefined {
  if (problems.some(({ reason }) => reason === REASON.notAllowed)) return { picked: [], problems: [] };
  return placementOverLimit(placement) === undefined ? undefined : { picked: bound, problems: [] };
}

/** Until when a stored Ready may stay, if all that is wrong is that members which may be redialling have not reported. */
export function redialEnds(
  placement: Placement,
  ready: Finding | undefined,
  bindings: readonly Pick<BindingView, "binding" | "heard" | "heardUntil">[],
  handoverEnds: number,
): number {
  if (ready?.reason !== REASON.awaitingReport || !conditionHolds(placement, CONDITION.ready)) return 0;
  const ends = bindings
    .filter(({ binding, heard }) => !heard && !binding.spec.withdraw)
    .map(({ heardUntil }) => (heardUntil === undefined ? handoverEnds : heardUntil + REDIAL_MS.link));
  return ends.length > 0 ? Math.min(...ends) : 0;
}

/** Whether a placement has a new reason for not being Ready, which will not pass by itself. */
export function deservesEvent(placement: Placement, { holds, reason }: Finding): boolean {
  return !holds && !isTransient(reason) && reason !== findCondition(placement, CONDITION.ready)?.reason;
}

/** Whether a status would only say that a change is on its way, of a placement that does not pass for Ready. */
export function isProgressNote(placement: Placement, ready: Finding | undefined): boolean {
  return isOnItsWay(ready?.reason) && !conditionHolds(placement, CONDITION.ready);
}
