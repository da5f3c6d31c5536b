import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import type { Override } from "@fleetward/shared/api/override";
import type { Placement } from "@fleetward/shared/api/placement";
import { viewOf, type Recipient } from "../charts/member-view.ts";
import { overLimit } from "../render/overrides/holds.ts";
import { resolveEntries } from "../render/overrides/resolve.ts";
import { isEligible } from "./member-eligibility.ts";

/** By name, those of the members that a placement's charts are rendered for, whether or not it picks them. */
export function recipientsOf(
  placement: Placement,
  overrides: readonly Override[],
  members: Iterable<MemberCluster>,
): Map<string, Recipient> {
  // Such a placement is not rendered, so its members keep what they have.
  const eligible = overLimit(placement, overrides)
    ? []
    : [...members].filter((one) => isEligible(placement, one));
  return new Map(
    eligible.map((one) => [
      one.metadata.name,
      { entries: resolveEntries(overrides, one), view: viewOf(one) },
    ]),
  );
}
