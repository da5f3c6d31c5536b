import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Outcome } from "./run/outcome.ts";
import type { Schedule } from "./rig/steps.ts";

/** A run takes seconds, unless something loops without letting virtual time pass. */
const RUN_LIMIT_MS = 180_000;

async function runOn(worker: Worker, schedule: Schedule): Promise<Outcome> {
  const signal = AbortSignal.timeout(RUN_LIMIT_MS);
  worker.postMessage(schedule);
  const [outcome] = (await once(worker, "message", { signal }).catch((error: unknown) => {
    throw new Error(`seed ${schedule.seed} ${signal.aborted ? "does not end" : "crashed"}`, { cause: error });
  })) as [Outcome];
  return outcome;
}

/** Runs schedules on every core, until they run out or `heard` gives false. */
export async function runAll(
  schedules: Iterator<Schedule>,
  heard: (outcome: Outcome) => boolean,
): Promise<void> {
  let goesOn = true;
  async function feed(worker: Worker): Promise<void> {
    for (let next = schedules.next(); !next.done; next = schedules.next()) {
      const outcome = await runOn(worker, next.value);
      goesOn = heard(outcome) && goesOn;
      if (!goesOn) return;
    }
  }
  async function work(): Promise<void> {
    // Most of what a run allocates dies young.
    const worker = new Worker(new URL("./worker.ts", import.meta.url), {
      resourceLimits: { maxYoungGenerationSizeMb: 192 },
    });
    await feed(worker).finally(() => worker.terminate());
  }
  await Promise.all(Array.from({ length: availableParallelism() }, work));
}
