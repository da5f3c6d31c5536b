import { describePlacement } from "@fleetward/shared/api/placement";
import type { HeldMove } from "@fleetward/shared/api/scheduling";

const CLAIMS_IN_A_LINE = 3;

export function claimList({ claims, count = claims.length }: { claims: string[]; count?: number }): string {
  const more = count > CLAIMS_IN_A_LINE ? ` and ${count - CLAIMS_IN_A_LINE} more` : "";
  return claims.slice(0, CLAIMS_IN_A_LINE).join(", ") + more;
}

/** What an approval moves, and which data it leaves behind. */
export function moveLines(key: string, { from, to, claims, count }: HeldMove): string[] {
  const start = to.length > 0 ? ` It starts on empty volumes on ${to.join(", ")}.` : "";
  return [
    `${describePlacement(key)} holds a move of work off ${from.join(", ")}.${start} The data in these does not move:`,
    ...claims.map((claim) => `  ${claim}`),
    ...(count > claims.length ? [`  and ${count - claims.length} more`] : []),
  ];
}
