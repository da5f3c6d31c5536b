import type { Clock } from "./clock.ts";

/** Exponential backoff for the nth attempt, with jitter so that a fleet does not retry in step. */
export function backoff(clock: Clock, attempt: number, firstMs: number, maxMs: number): number {
  const ceiling = Math.min(maxMs, firstMs * 2 ** (attempt - 1));
  return ceiling / 2 + (ceiling / 2) * clock.random();
}

/** Waits, and returns early when the signal is aborted. */
export function pause(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const cancel = clock.after(ms, end);
    signal?.addEventListener("abort", end);
    function end(): void {
      cancel();
      signal?.removeEventListener("abort", end);
      resolve();
    }
  });
}

/** Waits for the next turn of the event loop. */
export function nextTurn(clock: Clock): Promise<void> {
  return new Promise((resolve) => clock.nextTurn(resolve));
}

/** Asks until the answer is true. Gives false when the time runs out or the signal is aborted. */
export async function pollUntil(
  clock: Clock,
  check: () => Promise<boolean>,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<boolean> {
  const end = clock.elapsed() + timeoutMs;
  for (let attempt = 1; !signal?.aborted; attempt++) {
    if (await check()) return true;
    if (clock.elapsed() >= end) break;
    await pause(clock, backoff(clock, attempt, 50, 400), signal);
  }
  return false;
}

/** Like `AbortSignal.timeout`. It does not keep the process running. */
export function deadline(clock: Clock, ms: number): AbortSignal {
  const timeout = new AbortController();
  const abort = (): void =>
    timeout.abort(new DOMException("The operation was aborted due to timeout", "TimeoutError"));
  clock.after(ms, abort, { unref: true });
  return timeout.signal;
}

/** Repeats a task, and gives a function that ends it. It does not keep the process running. */
export function every(clock: Clock, ms: number, task: () => void): () => void {
  let cancel = clock.after(ms, tick, { unref: true });
  function tick(): void {
    cancel = clock.after(ms, tick, { unref: true });
    task();
  }
  return () => cancel();
}
