// When work goes back to a member: to a preferred one, or to one that had lost its share of the replicas as unhealthy.
import { MAX_REMEMBERED, type Returning } from "@fleetward/shared/api/scheduling";
import { sortedBy } from "@fleetward/shared/data/order";
import type { Candidate, PickInput } from "./input.ts";
import { backoff } from "./setbacks.ts";

/** Without a count, every member has a share, so one that has had a setback is kept out until it may return. */
export function isKeptOut({ count, divided, unhealthyForMs }: PickInput, { setback }: Candidate): boolean {
  return count === undefined && divided && unhealthyForMs !== undefined && setback !== undefined;
}

/** Whether any of the work is on a member that is not preferred. */
export function isAwayFromHome({ candidates }: PickInput): boolean {
  return candidates.some(({ bound, barred, preferred }) => bound && !barred && !preferred);
}

/** When the work may return to a member, if that stays well. Undefined if it is not well, or nothing would return. */
export function returnTime(input: PickInput, member: Candidate): number | undefined {
  const { bound, barred, reachable, taints, preferred, setback, wellSince = input.now } = member;
  if (bound || barred || !reachable || taints.length > 0) return undefined;
  const { unhealthyForMs = 0, returnAfterMs = 0 } = input;
  if (isKeptOut(input, member)) return wellSince + 2 * unhealthyForMs * backoff(setback);
  return preferred && isAwayFromHome(input) ? wellSince + returnAfterMs * backoff(setback) : undefined;
}

export function isDueBack(input: PickInput, member: Candidate): boolean {
  return (returnTime(input, member) ?? Infinity) <= input.now && !member.isHeldStill && !member.frozenBy;
}

/** Since when each member that awaits a return has been well. Nothing else dates the end of a taint or a mismatch. */
export function nextReturning(input: PickInput): Returning[] {
  const waiting = input.candidates.flatMap((member) => {
    const at = returnTime(input, member);
    return at === undefined ? [] : { at, member: member.name, since: member.wellSince ?? input.now };
  });
  const first = waiting.sort((a, b) => a.at - b.at).slice(0, MAX_REMEMBERED);
  return sortedBy(first, ({ member }) => member).map(({ member, since }) => ({ member, since }));
}

/** Whether every place is filled, and no member comes or goes. A return can always wait for that. */
export function isAtRest({ candidates, count, awaited }: PickInput): boolean {
  const bound = candidates.filter((member) => member.bound);
  const stays = ({ barred, bound: spec }: Candidate): boolean =>
    !barred && !spec?.standIn && !spec?.held && (spec?.replacedFor ?? "None") === "None";
  return awaited.length === 0 && bound.length === count && bound.every(stays);
}
