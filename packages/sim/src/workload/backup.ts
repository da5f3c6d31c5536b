import {
  APPLIED_BINDINGS,
  appliedBindingName,
  type AppliedBinding,
} from "@fleetward/shared/api/applied-binding";
import { findCondition } from "@fleetward/shared/api/conditions";
import { CONDITION, HUB_NAMESPACE, REASON } from "@fleetward/shared/api/names";
import { bindingName, RESOURCE_BINDINGS, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { collectionPath, nameKey, type KubeObject } from "@fleetward/shared/kube/resource";
import { collectionOf } from "../api/kinds.ts";
import type { Snapshot } from "../api/store.ts";
import { MEMBERS, PLACEMENT_NAMES, planOf, type PlacementName, type Wishes } from "../reference/wishes.ts";
import { placementStub, resourceOf } from "../rig/manifests.ts";
import type { Rig } from "../rig/rig.ts";
import type { World } from "../world/world.ts";

/** How long the API server is down. */
const ETCD_RESTORE_MS = 5000;

/** The wishes that a restored hub holds. Members stay as they are, and what the backup lacks has slipped. */
function wishesAfter(now: Wishes, backedUp: Wishes): Wishes {
  const then = structuredClone(backedUp);
  then.slipped = {
    objects: { ...then.slipped.objects, ...now.slipped.objects, ...now.objects },
    placements: { ...then.slipped.placements, ...now.slipped.placements, ...now.placements },
  };
  for (const [name, member] of Object.entries(then.members))
    member.isJoined = now.members[name]?.isJoined ?? false;
  return then;
}

function bindingOf({ hub }: World, name: PlacementName, member: string): ResourceBinding | undefined {
  const id = bindingName(nameKey(placementStub(name).metadata), member, HUB_NAMESPACE);
  return hub.api.store.get(collectionOf(RESOURCE_BINDINGS), id) as ResourceBinding | undefined;
}

/** As a backup tool keeps an object: without its status, or anything that a server assigned. */
function exported({ status: _status, metadata, ...rest }: KubeObject): KubeObject {
  const { name, namespace, labels, annotations, finalizers } = metadata;
  return { ...rest, metadata: { name, namespace, labels, annotations, finalizers } };
}

/** Replaces the hub with an empty cluster while its agents are down, and has a backup tool fill that. */
function restoreObjects({ hub, hubAgents }: World, { collections }: Snapshot): void {
  const { store } = hub.api;
  for (const agent of hubAgents) agent.kill();
  store.restore({ version: store.version, collections: new Map() });
  const first = ["namespaces", "customresourcedefinitions.apiextensions.k8s.io"];
  for (const collection of new Set([...first, ...collections.keys()])) {
    for (const object of collections.get(collection)?.values() ?? []) {
      const kind = hub.api.kindOf(collection);
      const isLease = object.kind === "Lease" && object.metadata.namespace === HUB_NAMESPACE;
      if (kind && !isLease && !object.metadata.deletionTimestamp) {
        const path = collectionPath(kind, object.metadata.namespace);
        hub.answer(
          {
            method: "POST",
            path,
            query: { fieldManager: "backup-tool" },
            body: JSON.stringify(exported(object)),
          },
          "admin",
        );
      }
    }
  }
}

/**
 * Gives the function that restores it. `etcd` goes back under running agents, with versions, UIDs and statuses as they
 * were. If it is bumped, as by `etcdutl --bump-revision --mark-compacted`, no version is given out a second time.
 */
export function backUp(rig: Rig): Rig["restore"] {
  const { world, user, referee } = rig;
  const [snapshot, wishes] = [world.hub.api.store.snapshot(), structuredClone(user.wishes)];
  const isWithdrawing = (member: string, namespace: string): boolean =>
    PLACEMENT_NAMES.some(
      (name) => planOf(name).namespace === namespace && bindingOf(world, name, member)?.spec.withdraw,
    );
  const [tellReferee, { isShopNew, isUndone }] = [referee.backedUp(isWithdrawing), rig.round];
  return (how) => {
    tellReferee();
    rig.confirmations.lift();
    rig.round.isShopNew ||= isShopNew;
    rig.round.isUndone ||= isUndone;
    rig.round.isRestored = true;
    user.goBackTo(wishesAfter(user.wishes, wishes));
    if (how === "objects") return restoreObjects(world, snapshot);
    world.hub.stopApiServer();
    const { store } = world.hub.api;
    store.restore(how === "etcd" ? snapshot : { ...snapshot, version: store.version + 1000 });
    rig.fault("watches go back in time", "hub");
    rig.endAfter(ETCD_RESTORE_MS, () => world.hub.startApiServer());
  };
}

/** The members on which a placement shows as `Orphaned`, there or in their binding on the hub. */
export function orphansOf({ world, user }: Rig, name: PlacementName): string[] {
  const key = nameKey(placementStub(name).metadata);
  return MEMBERS.filter((member) => {
    const applied = world
      .cluster(member)
      .api.store.get(collectionOf(APPLIED_BINDINGS), { name: appliedBindingName(key) });
    const conditions = [
      findCondition(applied as AppliedBinding | undefined, CONDITION.orphaned),
      findCondition(bindingOf(world, name, member), CONDITION.scheduled),
    ];
    return user.wishes.members[member]?.isJoined && conditions.some((one) => one?.reason === REASON.orphaned);
  });
}

/** Does as the warning `Orphaned` says, and has the placement pick each member that it names. Only a raised count is undone. */
export async function pickOrphans({ user }: Rig, name: PlacementName): Promise<void> {
  const { spec, status } = user.stored(name) ?? {};
  const named = (status?.warnings ?? []).flatMap(({ reason, member = "" }) =>
    reason === REASON.orphaned ? member : [],
  );
  for (const member of named) {
    await user.wish(({ placements, members }) => {
      Object.assign(placements[name] ?? {}, { typo: undefined });
      Object.assign(members[member] ?? {}, { hasTypo: false, isDrained: false });
    });
    await user.describe(member);
  }
  const [stub, planned] = [placementStub(name), planOf(name).count];
  const count = planned && (named.length > 0 ? MEMBERS.length : planned);
  if (spec && spec.clusters.count !== count)
    await user.hub.patch(
      resourceOf(stub),
      stub.metadata,
      { spec: { clusters: { count } } },
      { manager: "user" },
    );
}
