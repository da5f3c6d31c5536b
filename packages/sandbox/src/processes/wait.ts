import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "@fleetward/shared/errors";

// Generous, because many API servers may be starting at once on few cores.
const PATIENCE_SECONDS = 180;

/** Polls until `check` is true. An error from `check` ends the wait. */
export async function waitUntil(
  what: string,
  check: () => boolean | Promise<boolean>,
  signal?: AbortSignal,
): Promise<void> {
  const deadline = Date.now() + PATIENCE_SECONDS * 1000;
  for (let pause = 10; !(await check()); pause = Math.min(pause * 2, 150)) {
    if (Date.now() > deadline) throw new UserError(`gave up after ${PATIENCE_SECONDS}s waiting for ${what}`);
    await sleep(pause, undefined, { signal });
  }
}

/** Like Promise.all, but fails only once every task has ended, so that a clean-up cannot race with a start. */
export async function allFinished<T>(tasks: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}

/** Whether a plain HTTP health endpoint answers with success. */
export async function answers(url: string): Promise<boolean> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(2000) });
    await response.body?.cancel();
    return response.ok;
  } catch {
    return false;
  }
}
