import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Outcome } from "./run/outcome.ts";
import type { Schedule } from "./rig/steps.ts";

/** Ended runs leave memory behind, and collecting around it slows later ones. So a worker is replaced after this long. */
const WORKER_LIFE_MS = 90_000;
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
  /** Gives whether another worker has to go on from here. */
  async function feed(worker: Worker): Promise<boolean> {
    const until = performance.now() + WORKER_LIFE_MS;
    for (let next = schedules.next(); !next.done; next = schedules.next()) {
      const outcome = await runOn(worker, next.value);
      goesOn = heard(outcome) && goesOn;
      if (!goesOn || performance.now() > until) return goesOn;
    }
    return false;
  }
  async function work(): Promise<void> {
    // Most of what a run allocates dies young.
    const worker = new Worker(new URL("./worker.ts", import.meta.url), {
      resourceLimits: { maxYoungGenerationSizeMb: 192 },
    });
    if (await feed(worker).finally(() => worker.terminate())) await work();
  }
  await Promise.all(Array.from({ length: availableParallelism() }, work));
}
