import type { Rig } from "../rig/rig.ts";
import { shrink } from "./shrink.ts";
import { simulate } from "./simulate.ts";
import type { Schedule } from "../rig/steps.ts";

/** A failure that hangs on timing survives few removals, and would go on shrinking for an hour. */
const SHRINK_MS = 180_000;

/** What is kept of a run. */
export interface Outcome {
  schedule: Schedule;
  faults: Map<string, number>;
  virtualMs: number;
  failure: Rig["failure"];
  stepsTaken: number;
}

export async function outcomeOf(schedule: Schedule): Promise<Outcome> {
  const { faults, world, failure, stepsTaken } = await simulate(schedule);
  return { schedule, faults, virtualMs: world.clock.elapsed(), failure, stepsTaken };
}

/** A short schedule that breaks the same promise. */
export function shrinkFailure({ schedule, failure, stepsTaken }: Outcome): Promise<Schedule> {
  const taken = { ...schedule, steps: schedule.steps.slice(0, stepsTaken) };
  const until = performance.now() + SHRINK_MS;
  return shrink(
    taken,
    async (candidate) =>
      performance.now() < until && (await simulate(candidate)).failure?.promise === failure?.promise,
  );
}
