import { followsHealth } from "@fleetward/engine/schedule/work-condition";
import { conditionHolds } from "@fleetward/shared/api/conditions";
import { CONDITION } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import type { Clock } from "@fleetward/shared/runtime/clock";

/** For each binding of a placement: about ten times what it costs a pass, and the most that it adds to a rest. */
const PER_BINDING_MS = { budget: 0.3, longestRest: 15 };
const LONGEST_REST_MS = 30_000;

/**
 * Whether a placement's next status may wait its turn behind others'. The stored one must claim no good news and know
 * of the latest edit, and neither an approver nor the scheduler may go by it.
 */
export function mayRest(placement: Placement, hasHeldMove: boolean): boolean {
  const { metadata, spec, status } = placement;
  if ([CONDITION.ready, CONDITION.healthy].some((type) => conditionHolds(placement, type))) return false;
  if (status && status.observedGeneration !== metadata.generation) return false;
  return !hasHeldMove && !spec.rollout && !followsHealth(placement);
}

/**
 * Spaces out the passes over placements that are not Ready, so that together they take about a tenth of the time. All
 * of a large fleet's may be on their way at once.
 */
export class Rests {
  readonly #clock: Clock;
  readonly #ends = new Map<string, number>();
  /** When the passes so far have been paid for. */
  #paidAt = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  begin(placement: string, bindings: number): void {
    const now = this.#clock.elapsed();
    this.#paidAt = Math.min(
      now + LONGEST_REST_MS,
      Math.max(now, this.#paidAt) + bindings * PER_BINDING_MS.budget,
    );
    this.#ends.set(placement, Math.min(this.#paidAt, now + bindings * PER_BINDING_MS.longestRest));
  }

  leftMs(placement: string): number {
    const left = (this.#ends.get(placement) ?? 0) - this.#clock.elapsed();
    if (left <= 0) this.forget(placement);
    return left;
  }

  forget(placement: string): void {
    this.#ends.delete(placement);
  }
}
