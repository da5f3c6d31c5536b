import { matchesMember } from "@fleetward/shared/api/matching";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import type { Placement } from "@fleetward/shared/api/placement";

/** The names of the members that a placement should be on. */
export function pickMembers({ spec }: Placement, members: Iterable<MemberCluster>): string[] {
  const matching = [...members].filter(
    ({ metadata }) => !metadata.deletionTimestamp && matchesMember(spec.clusters, metadata),
  );
  return matching.map(({ metadata }) => metadata.name).sort();
}
