import { MEMBER_CLUSTERS, type MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CLUSTER_OVERRIDES, OVERRIDES, type Override } from "@fleetward/shared/api/override";
import type { Placement } from "@fleetward/shared/api/placement";
import { rulesFor } from "@fleetward/shared/kinds/index";
import { describeKind, kindKey } from "@fleetward/shared/kube/object-key";
import { mayEditReferences } from "../render/overrides/needs.ts";
import { DEPENDENCY_KINDS } from "../select/eligibility.ts";
import { CHART_DEPENDENCIES, memberInputs, NAMED_BY_OVERRIDES, overrideInputs } from "../select/inputs.ts";
import type { Selection } from "../select/selection.ts";

/**
 * The kinds whose live objects on the hub are not those that a placement's status describes. Kinds that the caller
 * may not read cannot be compared: those in `unreadable`, and MemberClusters if `members` is undefined.
 */
export function changedInputs(
  placement: Placement,
  members: readonly MemberCluster[] | undefined,
  read: { selection: Selection; overrides: readonly Override[]; unreadable: ReadonlySet<string> },
): string[] {
  const { selection, overrides, unreadable } = read;
  const {
    [NAMED_BY_OVERRIDES]: overridden,
    [CHART_DEPENDENCIES]: _taken,
    ...described
  } = placement.status?.inputs ?? {};
  // Without all the Overrides and the members' variables, it is not known which dependencies the placement has.
  const isPartial =
    [OVERRIDES, CLUSTER_OVERRIDES]
      .map(kindKey)
      .some((kind) => unreadable.has(kind) && describeKind(kind) in described) ||
    (!members && mayEditReferences(overrides));
  const named = isPartial && overridden ? overridden.split(",") : [];
  // A dependency can have dependencies of its own.
  const unsure = named.some((kind) => rulesFor(kind).needs) ? DEPENDENCY_KINDS : named;
  const skipped = new Set([...unreadable, ...unsure].map(describeKind));
  if (!members) skipped.add(describeKind(kindKey(MEMBER_CLUSTERS)));
  const live = {
    ...selection.inputs.toRecord(),
    ...memberInputs(placement, members ?? []),
    ...overrideInputs(overrides),
  };
  return Object.keys({ ...live, ...described })
    .filter((kind) => !skipped.has(kind) && live[kind] !== described[kind])
    .sort();
}
