import type { Clock } from "../runtime/clock.ts";
import { pause } from "../runtime/wait.ts";

/** Bytes a second, in both directions. Deliveries share each agent's thread with its streams, and a member's network too. */
export const RATES = { member: 4 << 20, hub: 16 << 20 };

/** How far ahead of its rate a quiet stream may get. */
const BURST_MS = 20;
/** Relaying a chunk costs about this many bytes' worth of work, however short it is. */
const LEAST_BYTES = 4096;

/** A step in a pipeline. */
export type Brake = (chunks: AsyncIterable<Buffer | string>) => AsyncGenerator<Buffer | string, void>;

/** A rate that several streams share. They are served in the order in which they ask. */
export class Pace {
  readonly #clock: Clock;
  readonly #bytesPerMs: number;
  /** When all that has been passed on will have been paid for. */
  #paidUntil = -Infinity;

  constructor(clock: Clock, bytesPerSecond: number) {
    this.#clock = clock;
    this.#bytesPerMs = bytesPerSecond / 1000;
  }

  /** Holds a stream to all of these rates. */
  static brake(paces: readonly Pace[], signal: AbortSignal): Brake {
    return async function* (chunks) {
      for await (const chunk of chunks) {
        for (const pace of paces) await pace.#spend(Math.max(chunk.length, LEAST_BYTES), signal);
        yield chunk;
      }
    };
  }

  async #spend(bytes: number, signal: AbortSignal): Promise<void> {
    const now = this.#clock.elapsed();
    const turn = Math.max(this.#paidUntil, now - BURST_MS);
    this.#paidUntil = turn + bytes / this.#bytesPerMs;
    if (turn > now) await pause(this.#clock, turn - now, signal);
  }
}
