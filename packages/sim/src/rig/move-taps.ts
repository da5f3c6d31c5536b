// Tells the reference model of what bears on moves: the hub's bindings, and the health of members' copies.
import { RESOURCE_BINDINGS, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { numberAt } from "@fleetward/shared/data/json";
import { nameKey, type KubeObject } from "@fleetward/shared/kube/resource";
import type { Moves, Order } from "../reference/moves.ts";
import { MEMBERS } from "../reference/wishes.ts";
import type { World } from "../world/world.ts";
import { copyOf } from "./manifests.ts";

function orderOf(binding: KubeObject): Order {
  const { metadata, spec } = binding as ResourceBinding;
  return { id: metadata.uid ?? "", cause: spec.replacedFor, isWithdrawn: spec.withdraw === true };
}

export function tapMoves(world: World, moves: Moves): void {
  const { store } = world.hub.api;
  store.onRestore(() => moves.restored());
  store.onChange(({ object, before, isDeletion }) => {
    const { name, deletionTimestamp } = object.metadata;
    const isEnding = isDeletion || deletionTimestamp !== undefined;
    if (isEnding && (object.kind === "MemberCluster" || (object.kind === "Placement" && name === "homing")))
      moves.startOver();
    if (object.kind !== RESOURCE_BINDINGS.kind) return;
    const { placement, member } = (object as ResourceBinding).spec;
    moves.ordered(
      placement.name,
      member,
      before && orderOf(before),
      isDeletion ? undefined : orderOf(object),
    );
  });
  for (const member of MEMBERS)
    world.cluster(member).api.store.onChange(({ object, isDeletion }) => {
      if (nameKey(object.metadata) !== "homing/web") return;
      const { replicas, isBroken } = copyOf(object);
      if (isDeletion) moves.copyIs(member, "gone");
      else if (!isBroken && numberAt(object, "status", "availableReplicas") === replicas)
        moves.copyIs(member, "healthy");
    });
}
