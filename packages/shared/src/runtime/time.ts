import { setTimeout as sleep } from "node:timers/promises";

/** Exponential backoff for the nth attempt, with jitter so that a fleet does not retry in step. */
export function backoffDelay(
  attempt: number,
  firstMs: number,
  maxMs: number,
  random: () => number = Math.random,
): number {
  const ceiling = Math.min(maxMs, firstMs * 2 ** (attempt - 1));
  return ceiling / 2 + (ceiling / 2) * random();
}

/** Waits, and returns early when the signal is aborted. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => undefined);
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener("abort", () => resolve(), { once: true });
  });
}

/** Asks until the answer is true. Gives false when the time runs out or the signal is aborted. */
export async function pollUntil(
  check: () => Promise<boolean>,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<boolean> {
  const deadline = Date.now() + timeoutMs;
  for (let attempt = 1; !signal?.aborted; attempt++) {
    if (await check()) return true;
    if (Date.now() >= deadline) break;
    await pause(backoffDelay(attempt, 50, 400), signal);
  }
  return false;
}

/** A time as Kubernetes writes it, to the second. */
export function timestamp(ms: number = Date.now()): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
export const DURATION = /^([0-9]{1,6}[smhd]){1,4}$/;

/** Reads `90s`, `1h30m` or `7d` as milliseconds. Gives undefined for anything else. */
export function parseDuration(text: string): number | undefined {
  if (!DURATION.test(text)) return undefined;
  return [...text.matchAll(/(\d+)(\w)/g)].reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_MS[unit] ?? 0),
    0,
  );
}
