import { selectOnce, type HubFacts } from "@fleetward/engine/select/select-once";
import type { Selection } from "@fleetward/engine/select/selection";
import { resourceId } from "@fleetward/engine/select/sources";
import { findHubNamespace } from "@fleetward/shared/api/hub-info";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CLUSTER_OVERRIDES, OVERRIDES, type Override } from "@fleetward/shared/api/override";
import { overrideFor } from "@fleetward/shared/api/override-scope";
import type { Placement } from "@fleetward/shared/api/placement";
import { unless } from "@fleetward/shared/kube/api-error";
import { discover } from "@fleetward/shared/kube/discovery";
import { kindKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject, Resource } from "@fleetward/shared/kube/resource";
import { systemClock } from "@fleetward/shared/runtime/clock";
import type { Kube } from "@fleetward/shared/runtime/ports";
import type { LocalCharts } from "./charts.ts";

/** The hub as a command's caller may read it. Each list is taken once, so that all who ask for it agree. */
export interface LiveHub extends HubFacts {
  charts?: LocalCharts;
  /** Undefined if the caller may not read the kind, or it does not answer. */
  list: <T extends KubeObject>(resource: Resource<T>, namespace?: string) => Promise<T[] | undefined>;
}

/** It leaves out what tenants and envelopes may carry, which decides what is delivered but not what is read. */
export async function readLiveHub(kube: Kube): Promise<LiveHub> {
  const [catalog, hubNamespace] = await Promise.all([discover(kube), findHubNamespace(kube)]);
  const lists = new Map<string, Promise<KubeObject[] | undefined>>();
  async function list<T extends KubeObject>(
    resource: Resource<T>,
    namespace?: string,
  ): Promise<T[] | undefined> {
    if (catalog.broken.includes(resource.apiVersion)) return undefined;
    const id = `${resourceId(resource)} ${namespace ?? ""}`;
    if (!lists.has(id)) lists.set(id, unless([403, 404], kube.list(resource, { namespace })));
    return lists.get(id) as Promise<T[] | undefined>;
  }
  const [now, { slicer }] = [systemClock.now(), systemClock];
  return { catalog, hubNamespace, tenantKinds: [], unchecked: new Set(), now, slicer, list };
}

/** A placement's Overrides and objects. `unreadable` has the keys of the kinds that could not be listed. */
export async function readSelection(
  hub: LiveHub,
  placement: Placement,
  members: readonly MemberCluster[],
): Promise<{ selection: Selection; overrides: Override[]; unreadable: Set<string> }> {
  const { namespace } = placement.metadata;
  const unreadable = new Set<string>();
  async function list<T extends KubeObject>(resource: Resource<T>): Promise<T[]> {
    const objects = await hub.list(resource, resource.namespaced ? namespace : undefined);
    if (!objects) unreadable.add(kindKey(resource));
    return objects ?? [];
  }
  const overrides = [...(namespace ? await list(OVERRIDES) : []), ...(await list(CLUSTER_OVERRIDES))].flatMap(
    (override) => overrideFor(placement.metadata, override) ?? [],
  );
  const steps = selectOnce(hub, placement, overrides, members);
  let step = steps.next();
  while (!step.done) {
    await hub.charts?.answer();
    step = steps.next(await Promise.all(step.value.map(list)));
  }
  return { selection: step.value, overrides, unreadable };
}
