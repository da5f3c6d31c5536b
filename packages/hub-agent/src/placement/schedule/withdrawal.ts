import { LABEL, REASON } from "@fleetward/shared/api/names";
import { describePlacement, placementKind, type Placement } from "@fleetward/shared/api/placement";
import { policyOf, type OnRemove } from "@fleetward/shared/api/policy";
import {
  placementKeyOf,
  RESOURCE_BINDINGS,
  type ResourceBinding,
} from "@fleetward/shared/api/resource-binding";
import { fitName } from "@fleetward/shared/data/digest";
import { unless } from "@fleetward/shared/kube/api-error";
import { NAMESPACES, nameKey } from "@fleetward/shared/kube/resource";
import { servedSince } from "@fleetward/shared/kube/served-since";
import type { Reads } from "../../tables/reads.ts";
import {
  deleteBinding,
  dropBinding,
  dropFinalizer,
  markUnscheduled,
  writeBinding,
  writeEach,
  type HubApi,
} from "./binding-writes.ts";

/** `withdraw` is written into the spec before the deletion, so that a deleted binding without it is known to remove nothing. */
export async function withdraw(hub: HubApi, existing: ResourceBinding, onRemove: OnRemove): Promise<void> {
  const [key, { member }] = [placementKeyOf(existing), existing.spec];
  if (hub.bindings.get(key, member)?.metadata.uid !== existing.metadata.uid) return;
  const spec = hub.placements.get(key)?.spec;
  const policy = spec && policyOf(spec);
  // The binding outlasts a deleted placement, and others have to wait for it until it has gone.
  const { dependsOn } = spec ?? existing.spec;
  const choice = { onRemove, held: false, withdraw: true, policy, dependsOn };
  const binding = await writeBinding(hub, key, member, choice);
  await deleteBinding(hub, binding);
  const message = `waiting for ${member} to confirm the removal`;
  await markUnscheduled(hub, binding, { reason: REASON.withdrawing, message });
}

/**
 * A binding whose creation got no answer is unknown until the watch shows it, and would outlive its placement without
 * a withdrawal. Gives whether the API server had any such binding. Taking it into the cache brings another pass.
 */
async function findUnseenBindings(hub: HubApi, { metadata }: Placement): Promise<boolean> {
  const key = nameKey(metadata);
  const known = new Set(hub.bindings.of(key).map((binding) => binding.metadata.uid));
  const listing = hub.kube.list(RESOURCE_BINDINGS, {
    namespace: metadata.namespace ?? hub.namespace,
    labelSelector: `${LABEL.placement}=${fitName(metadata.name)}`,
  });
  for (const binding of (await unless([404], listing)) ?? [])
    if (!known.has(binding.metadata.uid)) hub.bindings.cache.observe(binding);
  return hub.bindings.of(key).some((binding) => !known.has(binding.metadata.uid));
}

/** Withdraws a deleted placement, unless it only goes because its CRD does. Its finalizer stays until its rollout is cleared. */
export async function endPlacement(
  hub: HubApi & Reads<"rollouts">,
  placement: Placement,
  bindings: ResourceBinding[],
): Promise<void> {
  const kind = placementKind(nameKey(placement.metadata));
  const isIntended =
    (await servedSince(hub.kube, kind)) <= Date.parse(placement.metadata.deletionTimestamp ?? "");
  await writeEach(bindings, (binding) =>
    isIntended ? withdraw(hub, binding, placement.spec.onRemove) : dropBinding(hub, binding),
  );
  // The suspension would go with the placement, and the withdrawals would then go ahead.
  if (isIntended && placement.spec.suspend && bindings.length > 0) return;
  if (hub.rollouts.isClearing(nameKey(placement.metadata)) || (await findUnseenBindings(hub, placement)))
    return;
  await dropFinalizer(hub.kube, kind, placement);
}

/** Deleting a namespace withdraws its placements too, and may reach the bindings before the placement. Gives whether it has. */
export async function followNamespace(
  hub: HubApi,
  { metadata: { namespace }, spec }: Placement,
  bindings: ResourceBinding[],
): Promise<boolean> {
  if (namespace === undefined || !bindings.some(({ metadata }) => metadata.deletionTimestamp)) return false;
  if (!(await hub.kube.get(NAMESPACES, { name: namespace }))?.metadata.deletionTimestamp) return false;
  await writeEach(bindings, (binding) => withdraw(hub, binding, spec.onRemove));
  return true;
}

/** A placement that is simply absent, as in the middle of a restore, withdraws nothing. */
export async function markOrphans(hub: HubApi, key: string, bindings: ResourceBinding[]): Promise<void> {
  const message = `${describePlacement(key)} is gone but was not seen to be deleted; restore it, or create and then delete it to remove its objects`;
  await writeEach(bindings, (binding) => {
    if (binding.spec.withdraw) return withdraw(hub, binding, binding.spec.onRemove);
    if (binding.metadata.deletionTimestamp) return dropBinding(hub, binding);
    return markUnscheduled(hub, binding, { reason: REASON.orphaned, message });
  });
}
