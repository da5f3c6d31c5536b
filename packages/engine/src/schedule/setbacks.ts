// What keeps work from going round in circles: a placement remembers the members on which it has failed.
import { MAX_REMEMBERED, type Setback } from "@fleetward/shared/api/scheduling";
import { MEMORY_MS, type Candidate, type PickInput } from "./input.ts";

const HOUR_MS = 3_600_000;
/** Beyond its count, how many members the work may fail on before the hub stops looking for another. */
const SPARE_TRIES = 2;
const MAX_DOUBLINGS = 5;

/** Until when a member does not stand in for unhealthy work. */
export function restEnds({ at, count }: Setback): number {
  return at + (count > 1 ? MEMORY_MS : HOUR_MS);
}

export function isResting({ now }: PickInput, { setback }: Candidate): boolean {
  return setback !== undefined && restEnds(setback) > now;
}

/** The members that the work has left or never started on, if there are so many that the fault is likely its own. */
export function triedInVain({ candidates, count }: PickInput): Candidate[] | undefined {
  const tried = candidates.filter(({ setback, bound }) => setback && !bound);
  return count !== undefined && tried.length >= count + SPARE_TRIES ? tried : undefined;
}

/** What the wait for a return is multiplied by. */
export function backoff(setback: Setback | undefined): number {
  return 2 ** Math.min((setback?.count ?? 1) - 1, MAX_DOUBLINGS);
}

/** The setbacks, with one more for each member that the work begins to leave because it fails there. */
export function nextSetbacks(input: PickInput, replaced: ReadonlyMap<string, string>): Setback[] {
  const setbacks = input.candidates.flatMap(({ name, setback, bound, boundAt = 0 }): Setback | [] => {
    const cause = replaced.get(name);
    if ((cause !== "Unhealthy" && cause !== "CalledOff") || bound?.replacedFor === cause)
      return setback ?? [];
    // A decision is made again if its writes fail, so a binding counts once.
    const count = (setback?.count ?? 0) + Number(setback?.boundAt !== boundAt);
    return { member: name, cause, at: input.now, count, boundAt };
  });
  return setbacks.sort((a, b) => b.at - a.at).slice(0, MAX_REMEMBERED);
}
