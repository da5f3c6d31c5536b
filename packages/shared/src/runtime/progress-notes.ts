import { Allowance } from "./allowance.ts";
import type { Clock } from "./clock.ts";

/** How many notes go out unhindered. */
const PACE = { burst: 10, intervalMs: 2000 };
export const LONGEST_WAIT_MS = 15_000;

/**
 * Paces the status writes that only say that work is under way. When many are due at once they would slow that very
 * work down, and most are overtaken by its result.
 */
export class ProgressNotes {
  readonly #clock: Clock;
  readonly #allowance = new Allowance(PACE.burst, PACE.intervalMs);
  readonly #dueSince = new Map<string, number>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** How much longer a key's note has to wait. At 0 it counts as written. */
  waitMs(key: string, leastMs = 0, mostMs = LONGEST_WAIT_MS): number {
    const now = this.#clock.elapsed();
    const since = this.#dueSince.get(key) ?? now;
    this.#dueSince.set(key, since);
    const [first, last] = [since + leastMs, since + mostMs];
    if (now < first) return first - now;
    if (now < last && this.#allowance.spend(now) > 0) return last - now;
    this.forget(key);
    return 0;
  }

  /** For a key that has no note to write any more. */
  forget(key: string): void {
    this.#dueSince.delete(key);
  }
}
