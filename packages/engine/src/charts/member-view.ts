import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import type { Override } from "@fleetward/shared/api/override";
import type { Placement } from "@fleetward/shared/api/placement";
import type { ManifestSet } from "../objects/manifest-set.ts";
import { overLimit } from "../render/overrides/holds.ts";
import { resolveEntries, type ResolvedEntry } from "../render/overrides/resolve.ts";
import { isEligible } from "../select/member-eligibility.ts";
import type { MemberView } from "./service.ts";

export const NOT_REPORTED =
  "the member has not said which API versions it serves; wait until it connects, or upgrade its agent";

/** A member that a placement may run on, as its charts see it. */
export interface Recipient {
  entries: readonly ResolvedEntry[];
  view: MemberView;
}

function viewOf({ metadata, status }: MemberCluster): MemberView {
  return { kubernetesVersion: status?.kubernetesVersion, apis: status?.apis, name: metadata.name };
}

/** The members whose names a source's charts go by. */
export function knownTo(source: ManifestSet): string[] {
  return [...source.charts].flatMap((key) => source.get(key)?.knows ?? []);
}

/** As much of a member as a source's charts read. Undefined if it has none. */
export function viewFor(source: ManifestSet | undefined, member: MemberCluster): MemberView | undefined {
  if (!source?.charts.size) return undefined;
  return { ...viewOf(member), name: knownTo(source).find((name) => name === member.metadata.name) };
}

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
