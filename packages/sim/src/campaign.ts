import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Outcome } from "./run/outcome.ts";
import type { Schedule } from "./rig/steps.ts";

/** Ended runs leave memory behind, and collecting around it slows later ones. So a worker is replaced after this long. */
const WORKER_LIFE_MS = 90_000;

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
      worker.postMessage(next.value);
      const [outcome] = (await once(worker, "message")) as [Outcome];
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
