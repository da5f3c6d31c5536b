import { fieldsToApply, type Choice } from "@fleetward/engine/schedule/binding-specs";
import type { Problem } from "@fleetward/shared/api/conditions";
import { CONDITION, FINALIZER, LABEL, MANAGER, REASON } from "@fleetward/shared/api/names";
import { placementKind } from "@fleetward/shared/api/placement";
import { bindingName, RESOURCE_BINDINGS, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { writeStatus } from "@fleetward/shared/api/status-writer";
import { fitName } from "@fleetward/shared/data/digest";
import { containsJson, sameJson } from "@fleetward/shared/data/json";
import { unless } from "@fleetward/shared/kube/api-error";
import { ONLY_IF_ABSENT } from "@fleetward/shared/kube/client";
import { parseNameKey, type KubeObject, type Resource } from "@fleetward/shared/kube/resource";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import type { Kube, Ports } from "@fleetward/shared/runtime/ports";
import { writeFenced } from "../../tables/fenced-write.ts";
import type { Watched, Settings } from "../../tables/reads.ts";

export const AS_SCHEDULER = { manager: MANAGER.scheduler };
const WRITES_AT_ONCE = 8;

/** The hub's API server, and the caches that each write is noted in so that the next pass sees it. */
export type HubApi = Ports & Watched & Settings;

/** Makes a write for each item, a few at a time. */
export function writeEach<T>(items: Iterable<T>, write: (item: T) => Promise<unknown>): Promise<void> {
  return inParallel(items, WRITES_AT_ONCE, write);
}

/** Takes Fleetward's finalizer off an object. A patch does it, since after a restore an apply no longer owns it. */
export async function dropFinalizer(kube: Kube, resource: Resource, { metadata }: KubeObject): Promise<void> {
  const index = metadata.finalizers?.indexOf(FINALIZER) ?? -1;
  if (index < 0) return;
  const path = `/metadata/finalizers/${index}`;
  const patch = [
    { op: "test", path: "/metadata/uid", value: metadata.uid },
    { op: "test", path, value: FINALIZER },
    { op: "remove", path },
  ];
  // 422 is a failed test: the object has changed, and its watch event brings another try.
  await unless([404, 422], kube.patch(resource, metadata, patch, AS_SCHEDULER));
}

/** Creates or updates a binding, unless it says this already. */
export async function writeBinding(
  hub: HubApi,
  placement: string,
  member: string,
  choice: Choice,
): Promise<ResourceBinding> {
  const existing = hub.bindings.get(placement, member);
  const { name } = parseNameKey(placement);
  const { uid } = existing?.spec.placement ?? hub.placements.get(placement)?.metadata ?? {};
  const ending = existing?.metadata.deletionTimestamp && !existing.metadata.finalizers?.includes(FINALIZER);
  const body = {
    metadata: {
      ...bindingName(placement, member, hub.namespace),
      labels: { [LABEL.generated]: "true", [LABEL.placement]: fitName(name), [LABEL.member]: member },
      finalizers: ending ? undefined : [FINALIZER],
    },
    spec: {
      placement: { kind: placementKind(placement).kind, name, uid },
      member,
      ...fieldsToApply(existing?.spec, choice),
    },
  };
  // A share that only loses a field, as when its fall is called off, is contained in the old one.
  const { shares = [] } = body.spec;
  if (existing && containsJson(existing, body) && sameJson(existing.spec.shares ?? [], shares))
    return existing;
  const apply = (precondition: object): Promise<ResourceBinding> =>
    hub.kube.apply(
      RESOURCE_BINDINGS,
      { ...body, metadata: { ...body.metadata, ...precondition } },
      AS_SCHEDULER,
    );
  if (existing) return writeFenced(hub.kube, hub.bindings.cache, existing, apply);
  const created = await apply({ resourceVersion: ONLY_IF_ABSENT });
  hub.bindings.cache.observe(created);
  return created;
}

/** Sets a binding's Scheduled condition, which holds only with the reason of that name. */
export async function markScheduled(
  hub: HubApi,
  binding: ResourceBinding,
  { reason, message }: Problem,
): Promise<void> {
  const findings = [{ type: CONDITION.scheduled, holds: reason === REASON.scheduled, reason, message }];
  await writeStatus(hub, hub.bindings.cache, binding, { ...AS_SCHEDULER, fields: {}, findings });
}

/** Deletes a binding. Its finalizer stays. */
export async function deleteBinding({ kube }: HubApi, { metadata }: ResourceBinding): Promise<void> {
  if (!metadata.deletionTimestamp)
    await unless([409], kube.delete(RESOURCE_BINDINGS, metadata, { uid: metadata.uid }));
}

/** Forgets a binding, and withdraws nothing. */
export async function dropBinding(hub: HubApi, binding: ResourceBinding): Promise<void> {
  await deleteBinding(hub, binding);
  await dropFinalizer(hub.kube, RESOURCE_BINDINGS, binding);
}
