import {
  isOwnProfile,
  profileOf,
  profileStatus,
  showsProfile,
} from "@fleetward/engine/status/cluster-profile";
import {
  CLUSTER_PROFILE_KIND,
  CLUSTER_PROFILE_VERSIONS,
  type ClusterProfile,
} from "@fleetward/shared/api/cluster-profile";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { MANAGER, REASON } from "@fleetward/shared/api/names";
import { writeStatus } from "@fleetward/shared/api/status-writer";
import { ONLY_IF_ABSENT } from "@fleetward/shared/kube/client";
import { nameKey, parseNameKey, type Resource } from "@fleetward/shared/kube/resource";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import type { LiveCatalog } from "@fleetward/shared/runtime/live-catalog";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import type { MembershipTables } from "../../tables/members.ts";

/** Gathers a burst of changes, and spaces the writes out if another controller keeps undoing them. */
const GATHER_MS = 500;

/** Publishes each member as a ClusterProfile in one namespace, for as long as the hub serves that kind. */
export function startProfiles(
  ports: Ports,
  tables: MembershipTables & { catalog: LiveCatalog },
  namespace: string,
): void {
  const { catalog } = tables;
  let [apiVersion, stop]: [string | undefined, AbortController] = [undefined, new AbortController()];
  function follow(): void {
    const served = catalog.current
      .versions(CLUSTER_PROFILE_KIND)
      .find((one) => CLUSTER_PROFILE_VERSIONS.includes(one.apiVersion));
    if (served?.apiVersion === apiVersion) return;
    stop.abort();
    [apiVersion, stop] = [served?.apiVersion, new AbortController()];
    const signal = AbortSignal.any([ports.signal, stop.signal]);
    if (served) void publish({ ...ports, signal }, tables, served as Resource<ClusterProfile>, namespace);
  }
  follow();
  catalog.onChange(follow);
}

async function publish(
  ports: Ports,
  { members, events }: MembershipTables,
  resource: Resource<ClusterProfile>,
  namespace: string,
): Promise<void> {
  const { kube, signal } = ports;
  const profiles = new WatchCache(kube, resource, { ...ports, namespace });
  await profiles.ready;
  if (signal.aborted) return;

  const nameOf = (key: string): string => parseNameKey(key).name;
  const queue = controller(ports, {
    name: "cluster_profiles",
    task: "publish a ClusterProfile",
    inputs: [
      reads(
        profiles,
        ({ key }) => nameOf(key),
        () => GATHER_MS,
      ),
    ],
    initial: new Set([...members.cache.keys(), ...profiles.keys().map(nameOf)]),
    maxBackoffMs: 60_000,
    reconcile,
  });
  members.cache.onChange(({ key }) => queue.addAfter(key, GATHER_MS), signal);

  async function reconcile(name: string): Promise<void> {
    const [member, live] = [members.cache.get(name), profiles.get(nameKey({ name, namespace }))];
    if (live && !isOwnProfile(live)) {
      const message = `${name} is not published, because the ClusterProfile ${namespace}/${name} belongs to another manager; set the hub chart's clusterProfiles.namespace`;
      if (member) events.record(member, "Warning", REASON.alreadyExists, message);
      return;
    }
    if (live?.metadata.deletionTimestamp) return;
    if (member) {
      const profile = await writeProfile(member, live);
      await writeStatus(ports, profiles, profile, profileStatus(member), profile.metadata.resourceVersion);
    } else if (live) await kube.delete(resource, live.metadata, { uid: live.metadata.uid });
  }

  /** Each write names the version that was seen, so none can land on a profile that another manager has just made. */
  async function writeProfile(
    member: MemberCluster,
    live: ClusterProfile | undefined,
  ): Promise<ClusterProfile> {
    const wanted = profileOf(member, namespace);
    if (live && showsProfile(live, wanted)) return live;
    const { uid, resourceVersion = ONLY_IF_ABSENT } = live?.metadata ?? {};
    const body = { ...wanted, metadata: { ...wanted.metadata, uid, resourceVersion } };
    const written = await kube.apply(resource, body, { manager: MANAGER.hub });
    profiles.observe(written);
    return written;
  }
}
