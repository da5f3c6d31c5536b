import { waitingFor, type Outcome } from "../bindings/outcomes.ts";
import type { Intent } from "../bindings/plan.ts";
import type { Assignment, TrackedObject } from "../bindings/state.ts";
import { runs } from "../copies/trust.ts";
import { isPlacedBy } from "../objects/marks.ts";

export interface Entry {
  assignment: Assignment;
  intent: Intent;
}

const HANDOVER = waitingFor("another placement to take over");

/**
 * Cuts down the intents of the assignments that have to wait, to keeping the object as it is. Gives those that wait,
 * with the outcome to report. `holds` has those that wait on their own account.
 */
export function holdBack(
  { seen, replaced }: TrackedObject,
  entries: readonly Entry[],
  holds: ReadonlyMap<Assignment, Outcome>,
): Map<Assignment, Outcome> {
  const waiting = new Map(holds);
  // The hub removes an object from one placement as soon as it has sent it with another.
  const isAwaited = entries.some(
    ({ assignment, intent }) =>
      holds.has(assignment) && !intent.removal && seen && !isPlacedBy(seen.marks, intent.placement),
  );
  for (const { assignment, intent } of entries) {
    if (isAwaited && intent.removal && !waiting.has(assignment)) waiting.set(assignment, HANDOVER);
    if (!waiting.has(assignment)) continue;
    const mayRepair =
      intent.delivered &&
      !intent.removal &&
      seen &&
      replaced &&
      runs(seen.marks, intent.placement, replaced.digest);
    Object.assign(intent, { removal: undefined, delivered: mayRepair ? replaced : undefined, former: true });
  }
  return waiting;
}
