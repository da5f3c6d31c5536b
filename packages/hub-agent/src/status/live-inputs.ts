import { findHubNamespace } from "@fleetward/shared/api/hub-info";
import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import {
  CLUSTER_OVERRIDES,
  OVERRIDES,
  placementKeyOfOverride,
  type Override,
} from "@fleetward/shared/api/override";
import type { Placement } from "@fleetward/shared/api/placement";
import { unless } from "@fleetward/shared/kube/api-error";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { discover } from "@fleetward/shared/kube/discovery";
import { describeKind, kindKey } from "@fleetward/shared/kube/object-key";
import { nameKey } from "@fleetward/shared/kube/resource";
import { memberInputs, overrideInputs } from "../selection/inputs.ts";
import { selectOnce } from "../selection/listed-sources.ts";

/**
 * The kinds whose live objects on the hub are not those that a placement's status describes. Kinds that the caller
 * may not read cannot be compared.
 */
export async function changedInputs(client: KubeClient, placement: Placement): Promise<string[]> {
  const [catalog, hubNamespace, members] = await Promise.all([
    discover(client),
    findHubNamespace(client),
    unless([403], client.list(MEMBER_CLUSTERS)),
  ]);
  // What tenants and envelopes may carry decides what is delivered, but not what is read.
  const { selection, unreadable } = await selectOnce(
    { client, catalog, hubNamespace, tenantKinds: [], unchecked: new Set() },
    placement,
  );
  if (!members) unreadable.add(kindKey(MEMBER_CLUSTERS));
  const overrides: Override[] = [];
  for (const kind of placement.metadata.namespace ? [OVERRIDES, CLUSTER_OVERRIDES] : [CLUSTER_OVERRIDES]) {
    const listed = await unless([403], client.list(kind, { namespace: placement.metadata.namespace }));
    if (!listed) unreadable.add(kindKey(kind));
    overrides.push(
      ...(listed ?? []).filter(
        (override) => placementKeyOfOverride(override) === nameKey(placement.metadata),
      ),
    );
  }
  const skipped = new Set([...unreadable].map(describeKind));
  const live = {
    ...selection.inputs.toRecord(),
    ...memberInputs(placement, members ?? []),
    ...overrideInputs(overrides),
  };
  const described = placement.status?.inputs ?? {};
  return Object.keys({ ...live, ...described })
    .filter((kind) => !skipped.has(kind) && live[kind] !== described[kind])
    .sort();
}
