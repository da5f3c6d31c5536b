import type { Clock } from "@fleetward/shared/runtime/clock";

/** For each binding of a placement: about ten times what it costs a pass, and the most that it adds to a rest. */
const PER_BINDING_MS = { budget: 0.3, longestRest: 15 };
const LONGEST_REST_MS = 30_000;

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
