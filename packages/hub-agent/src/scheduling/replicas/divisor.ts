export interface Claimant {
  member: string;
  weight: number;
}

/**
 * Divides `total` by the Sainte-Laguë method: each replica goes to the highest weight / (2 × share + 1), so no
 * share falls as the total grows. A tie goes to the earlier claimant. With no weight above 0, nothing is given.
 */
export function apportion(total: number, claimants: readonly Claimant[]): Map<string, number> {
  const sum = claimants.reduce((all, { weight }) => all + weight, 0);
  // The method never gives less than this start, which leaves at most two steps a claimant for any total.
  const assured = sum > 0 ? Math.max(0, total - claimants.length) / sum : 0;
  const seats = claimants.map((claimant) => ({ ...claimant, share: Math.floor(claimant.weight * assured) }));
  const priority = ({ weight, share }: (typeof seats)[number]): number => weight / (2 * share + 1);
  let left = sum > 0 ? seats.reduce((rest, { share }) => rest - share, total) : 0;
  for (; left > 0; left--)
    seats.reduce((best, seat) => (priority(seat) > priority(best) ? seat : best)).share++;
  return new Map(seats.map(({ member, share }) => [member, share]));
}
