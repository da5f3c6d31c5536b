import { changedInputs } from "@fleetward/engine/preview/changed-inputs";
import { hasJoined, MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { LABEL } from "@fleetward/shared/api/names";
import { CLUSTER_PLACEMENTS, PLACEMENTS, type Placement } from "@fleetward/shared/api/placement";
import {
  placementKeyOf,
  RESOURCE_BINDINGS,
  type ResourceBinding,
} from "@fleetward/shared/api/resource-binding";
import { fitName } from "@fleetward/shared/data/digest";
import { ApiError, unless } from "@fleetward/shared/kube/api-error";
import { nameKey, parseNameKey } from "@fleetward/shared/kube/resource";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { getPlacement } from "../cluster/placements.ts";
import { readLiveHub, readSelection, type LiveHub } from "../preview/live-hub.ts";

export interface Snapshot {
  placements: Placement[];
  bindings: ResourceBinding[];
  /** Some bindings could not be read, for want of the right to. */
  partial: boolean;
}

async function whyOutdated(hub: LiveHub, placement: Placement): Promise<string | undefined> {
  const members = (await hub.list(MEMBER_CLUSTERS))?.filter(hasJoined);
  const kinds = changedInputs(placement, members, await readSelection(hub, placement, members ?? []));
  return kinds.length > 0
    ? `its status does not yet cover the latest change to ${kinds.join(", ")}`
    : undefined;
}

/** By placement, why its status may be about other objects than the hub has now. It lists the selected kinds. */
export async function compareInputs(
  kube: Kube,
  placements: readonly Placement[],
): Promise<Map<string, string>> {
  const outdated = new Map<string, string>();
  if (placements.length === 0) return outdated;
  const hub = await readLiveHub(kube);
  for (const placement of placements) {
    // One kind that cannot be listed must not hide the state of the other placements.
    const doubt = await whyOutdated(hub, placement).catch((error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      return `its status cannot be compared with the hub's objects: ${error.message}`;
    });
    if (doubt !== undefined) outdated.set(nameKey(placement.metadata), doubt);
  }
  return outdated;
}

/** One placement and its bindings. Either may be absent. */
export async function readOne(kube: Kube, key: string): Promise<Snapshot> {
  const { name, namespace } = parseNameKey(key);
  const labelSelector = `${LABEL.placement}=${fitName(name)}`;
  const placement = await getPlacement(kube, key);
  const bindings = await unless([403], kube.list(RESOURCE_BINDINGS, { namespace, labelSelector }));
  return {
    placements: placement ? [placement] : [],
    bindings: bindings?.filter((binding) => placementKeyOf(binding) === key) ?? [],
    partial: !bindings,
  };
}

/** The Placements of one namespace or of all, and the ClusterPlacements if the user may read them. */
export async function readAll(kube: Kube, namespace: string | undefined): Promise<Snapshot> {
  const [own, clusterWide] = await Promise.all([
    kube.list(PLACEMENTS, { namespace }),
    unless([403], kube.list(CLUSTER_PLACEMENTS)),
  ]);
  // A ClusterPlacement's bindings are in the hub agent's namespace, which may have any name.
  const everywhere = clusterWide && (await unless([403], kube.list(RESOURCE_BINDINGS)));
  const bindings = everywhere ?? (await unless([403], kube.list(RESOURCE_BINDINGS, { namespace })));
  const inScope = ({ spec, metadata }: ResourceBinding): boolean =>
    spec.placement.kind === PLACEMENTS.kind
      ? namespace === undefined || metadata.namespace === namespace
      : clusterWide !== undefined;
  return {
    placements: [...own, ...(clusterWide ?? [])],
    bindings: bindings?.filter(inScope) ?? [],
    partial: !bindings || (!everywhere && Boolean(clusterWide?.length)),
  };
}
