import { digestText } from "@fleetward/shared/data/digest";
import { sortedBy } from "@fleetward/shared/data/order";
import type { Candidate, PickInput } from "./input.ts";

/** Members without the label are one group. */
export function groupOf({ labels }: Candidate, label: string): string {
  return Object.hasOwn(labels, label) ? `${label}=${labels[label]}` : `no ${label}`;
}

function isLess(a: number[], b: number[]): boolean {
  return (a.map((value, index) => value - (b[index] ?? 0)).find((gap) => gap !== 0) ?? 0) < 0;
}

/**
 * Adds members of `pool` to `chosen` until there are `total`: reachable ones first, then those of the emptiest
 * groups, then those where new work need not wait, then by `tieBreak`, then by a hash of placement and member, so that
 * placements do not all prefer the same one.
 */
export function fill(
  { key, spreadBy }: PickInput,
  chosen: readonly Candidate[],
  pool: readonly Candidate[],
  total: number,
  tieBreak: (member: Candidate) => number = () => 0,
): Candidate[] {
  if (chosen.length + pool.length <= total) return [...chosen, ...pool];
  const result: Candidate[] = [];
  const sizes = new Map<string, number>();
  const groups = (member: Candidate): string[] => spreadBy.map((label) => groupOf(member, label));
  const take = (member: Candidate): void => {
    result.push(member);
    for (const group of groups(member)) sizes.set(group, (sizes.get(group) ?? 0) + 1);
  };
  const cost = (member: Candidate): number[] => [
    Number(member.reachable === false),
    ...groups(member).map((group) => sizes.get(group) ?? 0),
    Number(!member.bound && member.isHeldStill === true),
    tieBreak(member),
  ];
  chosen.forEach(take);
  if (result.length >= total) return result;
  const rest = new Set(sortedBy(pool, ({ name }) => digestText(`${key} ${name}`)));
  while (result.length < total) {
    const best = [...rest].reduce((first, next) => (isLess(cost(next), cost(first)) ? next : first));
    rest.delete(best);
    take(best);
  }
  return result;
}
