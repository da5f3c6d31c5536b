// When work leaves a reachable member because it stays unhealthy there.
import type { Candidate, PickInput } from "./input.ts";
import { isSteady } from "./trials.ts";

/** Whether a member that was given its share back has failed again. That needs no evidence, since nothing is lost. */
function hasRelapsed({ count }: PickInput, { setback, work }: Candidate): boolean {
  return count === undefined && setback !== undefined && work?.wasEverHealthy === false;
}

/** Whether the member is to blame for its unhealthy work, and not what it was sent. */
export function isToBlame(input: PickInput, member: Candidate): boolean {
  return member.work?.isProven === true || hasRelapsed(input, member);
}

/** When a member's work will have been unhealthy for `failover.unhealthyFor`. Undefined while it is not unhealthy. */
export function unhealthyTime(input: PickInput, { work, reachable, barred }: Candidate): number | undefined {
  const { unhealthyForMs, count, divided } = input;
  if (unhealthyForMs === undefined || (count === undefined && !divided) || !reachable || barred)
    return undefined;
  return work?.isUnhealthy && work.failingSince !== undefined
    ? work.failingSince + unhealthyForMs
    : undefined;
}

/** Work that fails on most of its members at once is more likely to miss something that they share, such as a database. */
export function failsOnMost(input: PickInput): boolean {
  const matching = input.candidates.filter(({ barred }) => !barred);
  const failing = matching.filter(
    (member) =>
      unhealthyTime(input, member) !== undefined && !member.bound?.standIn && !hasRelapsed(input, member),
  );
  return failing.length > 1 && failing.length * 2 > matching.length;
}

/** A move that its binding records goes on until the member has recovered, whatever else has changed. */
export function leavesAsUnhealthy(input: PickInput, member: Candidate, mayStart: boolean): boolean {
  if (input.unhealthyForMs === undefined) return false;
  if (member.bound?.replacedFor === "Unhealthy") return !isSteady(input, member);
  const isDue = (unhealthyTime(input, member) ?? Infinity) <= input.now;
  return mayStart && isDue && !member.frozenBy && isToBlame(input, member) && !failsOnMost(input);
}
