import { needsBindings, planOf, type Plan } from "@fleetward/engine/preview/plan";
import { UNCHECKED_SECRET, uncheckedIn } from "@fleetward/engine/select/unchecked";
import { HUB_INFO } from "@fleetward/shared/api/hub-info";
import { hasJoined, MEMBER_CLUSTERS, type MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CLUSTER_OVERRIDES } from "@fleetward/shared/api/override";
import type { Placement } from "@fleetward/shared/api/placement";
import { isDivided } from "@fleetward/shared/api/replicas";
import { placementKeyOf, RESOURCE_BINDINGS } from "@fleetward/shared/api/resource-binding";
import { ANY_REPOSITORY } from "@fleetward/shared/charts/repositories";
import { unless } from "@fleetward/shared/kube/api-error";
import { clusterId } from "@fleetward/shared/kube/cluster-facts";
import type { Catalog } from "@fleetward/shared/kube/discovery";
import { describeKind, kindKey, objectKey } from "@fleetward/shared/kube/object-key";
import {
  CONFIG_MAPS,
  CRDS,
  nameKey,
  SECRETS,
  type KubeObject,
  type Resource,
} from "@fleetward/shared/kube/resource";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { LocalCharts } from "./charts.ts";
import { readLiveHub, readSelection, type LiveHub } from "./live-hub.ts";

/** The hub with all that a plan needs. */
export interface Snapshot extends LiveHub {
  /** Those that have joined. */
  members: MemberCluster[];
  declared: MemberCluster[];
  ownCluster: string;
  /** What the caller may not read, or what did not answer. */
  unread: Set<string>;
  /** By object key, the version in which a placement reads an object that is proposed in another. */
  readAs: Map<string, string>;
}

export async function takeSnapshot(kube: Kube): Promise<Snapshot> {
  const [hub, members, ownCluster] = await Promise.all([
    readLiveHub(kube),
    kube.list(MEMBER_CLUSTERS),
    unless([403], clusterId(kube)),
  ]);
  const namespace = hub.hubNamespace;
  const info = await unless([403], kube.get(CONFIG_MAPS, { name: HUB_INFO, namespace }));
  const tenantKinds = info?.data?.tenantKinds?.split(",") ?? [];
  const unread = new Set([
    ...(info ? [] : ["the hub's tenants.allowKinds (taken as empty)"]),
    ...(ownCluster ? [] : ["Namespace kube-system (no member is taken for the hub's own cluster)"]),
  ]);
  const unchecked = uncheckedIn(
    await unless([403], kube.get(SECRETS, { name: UNCHECKED_SECRET, namespace })),
  );
  // The caller's own machine may ask any address, so without the hub's list the preview goes ahead.
  const repositories = info ? (info.data?.chartRepositories?.split(" ") ?? []) : [ANY_REPOSITORY];
  const charts = new LocalCharts(kube, { hubNamespace: namespace, tenantKinds }, repositories);
  return {
    ...hub,
    charts,
    tenantKinds,
    unchecked,
    members: members.filter(hasJoined),
    declared: members.filter((member) => !hasJoined(member)),
    ownCluster: ownCluster ?? "",
    unread,
    readAs: new Map(),
  };
}

export function noteUnread({ unread }: Snapshot, kind: string, namespace?: string): void {
  unread.add(describeKind(kind) + (namespace ? ` in ${namespace}` : ""));
}

/** The objects of a kind. If it cannot be read there are none, and the snapshot notes that. */
export async function listOrNote<T extends KubeObject>(
  hub: Snapshot,
  resource: Resource<T>,
  namespace?: string,
): Promise<T[]> {
  const objects = await hub.list(resource, namespace);
  if (!objects) noteUnread(hub, kindKey(resource), namespace);
  return objects ?? [];
}

/** The hub as it would be with these objects stored. `catalog` has the kinds that they would add. */
export function overlay(hub: Snapshot, proposed: readonly KubeObject[], catalog: Catalog): Snapshot {
  const byKind = Map.groupBy(proposed, kindKey);
  function over<T extends KubeObject>(live: T[], resource: Resource<T>, namespace?: string): T[] {
    const added = (byKind.get(kindKey(resource)) ?? []).filter(
      ({ metadata }) => namespace === undefined || metadata.namespace === namespace,
    ) as T[];
    for (const object of added)
      if (object.apiVersion !== resource.apiVersion) hub.readAs.set(objectKey(object), resource.apiVersion);
    return [...new Map([...live, ...added].map((object) => [objectKey(object), object])).values()];
  }
  return {
    ...hub,
    catalog,
    members: over(hub.members, MEMBER_CLUSTERS).filter(hasJoined),
    list: async (resource, namespace) => {
      const live = hub.catalog.find(resource) ? await hub.list(resource, namespace) : [];
      return live && over(live, resource, namespace);
    },
  };
}

/** A placement's objects, with the dependencies that its Overrides name. The snapshot notes what cannot be read. */
export async function selectionOf(hub: Snapshot, placement: Placement): ReturnType<typeof readSelection> {
  const read = await readSelection(hub, placement, hub.members);
  for (const kind of read.unreadable)
    noteUnread(hub, kind, kind === kindKey(CLUSTER_OVERRIDES) ? undefined : placement.metadata.namespace);
  return read;
}

/** Reads what a placement's plan needs, and no more, so that the caller needs no other right. */
export async function readPlan(hub: Snapshot, placement: Placement, before?: Plan): Promise<Plan> {
  const { metadata, spec } = placement;
  const { selection, overrides } = await selectionOf(hub, placement);
  const bindings = needsBindings(placement, hub)
    ? await listOrNote(hub, RESOURCE_BINDINGS, metadata.namespace ?? hub.hubNamespace)
    : [];
  const input = {
    ...hub,
    placement,
    selection,
    overrides,
    hasAllOverrides: ![...hub.unread].some((what) => /^(Cluster)?Override\./.test(what)),
    bindings: bindings.filter((binding) => placementKeyOf(binding) === nameKey(metadata)),
    crds: isDivided(spec) ? await listOrNote(hub, CRDS) : [],
  };
  return planOf(input, before);
}
