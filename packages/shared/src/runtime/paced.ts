import type { Clock } from "./clock.ts";
import { pause } from "./wait.ts";

const REST = { factor: 9, mostMs: 1000 };

/**
 * Gives a function that anyone may call as often as they like, while the work takes about a tenth of the time at most.
 * Callers share the next run, so none gets an answer from before it asked.
 */
export function paced<T>(clock: Clock, work: () => Promise<T>): () => Promise<T> {
  let next: Promise<T> | undefined;
  let rested: Promise<unknown> = Promise.resolve();
  function run(): Promise<T> {
    next = undefined;
    const began = clock.elapsed();
    const rest = (): Promise<void> =>
      pause(clock, Math.min(REST.mostMs, REST.factor * (clock.elapsed() - began)));
    const result = work();
    rested = result.then(rest, rest);
    return result;
  }
  return () => (next ??= rested.then(run));
}
