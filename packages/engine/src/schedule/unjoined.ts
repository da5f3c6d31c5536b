// Declared members are never picked. They only explain why a placement has fewer members than it asks for.
import type { Problem } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { REASON } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import { isEligible } from "../select/member-eligibility.ts";
import { untolerated } from "./input.ts";

/** The declared members that a placement could pick once they have joined, by name. */
export function unjoinedFor(placement: Placement, declared: Iterable<MemberCluster>): string[] {
  return [...declared]
    .filter((member) => isEligible(placement, member) && untolerated(placement, member).length === 0)
    .map(({ metadata }) => metadata.name)
    .sort();
}

export function notJoined([first, ...others]: readonly string[]): Problem {
  const who =
    others.length > 0
      ? `${first} and ${others.length} more are declared and have`
      : `${first} is declared and has`;
  return { reason: REASON.notJoined, message: `${who} not joined; see \`fleetward member list\`` };
}
