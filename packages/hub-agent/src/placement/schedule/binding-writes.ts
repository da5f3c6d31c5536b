import { fieldsToApply, type Choice } from "@fleetward/engine/schedule/binding-specs";
import { pickedFinding } from "@fleetward/engine/status/whole-status";
import { findCondition, type Finding, type Problem } from "@fleetward/shared/api/conditions";
import { CONDITION, FINALIZER, LABEL, MANAGER } from "@fleetward/shared/api/names";
import { placementKind } from "@fleetward/shared/api/placement";
import {
  bindingName,
  placementKeyOf,
  RESOURCE_BINDINGS,
  type ResourceBinding,
} from "@fleetward/shared/api/resource-binding";
import { writeStatus } from "@fleetward/shared/api/status-writer";
import { fitName } from "@fleetward/shared/data/digest";
import { containsJson, sameJson } from "@fleetward/shared/data/json";
import { unless } from "@fleetward/shared/kube/api-error";
import { ONLY_IF_ABSENT } from "@fleetward/shared/kube/client";
import { parseNameKey, type KubeObject, type Resource } from "@fleetward/shared/kube/resource";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import type { Kube, Ports } from "@fleetward/shared/runtime/ports";
import { bindingId } from "../../tables/bindings.ts";
import type { WritableSchedules } from "../../tables/schedules.ts";
import { writeFenced } from "../../tables/fenced-write.ts";
import type { Watched, Settings } from "../../tables/reads.ts";

export const AS_SCHEDULER = { manager: MANAGER.scheduler };
const WRITES_AT_ONCE = 16;

/** The hub's API server, and the caches that each write is noted in so that the next pass sees it. */
export type HubApi = Ports & Watched & Settings & Pick<WritableSchedules, "unmarked">;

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

function idOf(binding: ResourceBinding): string {
  return bindingId(placementKeyOf(binding), binding.spec.member);
}

async function writeScheduled(hub: HubApi, binding: ResourceBinding, finding: Finding): Promise<void> {
  hub.unmarked.set(idOf(binding), undefined);
  await writeStatus(hub, hub.bindings.cache, binding, { ...AS_SCHEDULER, fields: {}, findings: [finding] });
}

/** Has Scheduled hold. Others act on a False one, which is therefore put right at once. Any other can wait for the next report. */
export async function markPicked(hub: HubApi, binding: ResourceBinding): Promise<void> {
  const { metadata, spec } = binding;
  const shown = findCondition(binding, CONDITION.scheduled);
  if (shown?.status === "False") return writeScheduled(hub, binding, pickedFinding(spec.member));
  if (shown?.observedGeneration !== metadata.generation) hub.unmarked.set(idOf(binding), metadata);
}

export function markUnscheduled(hub: HubApi, binding: ResourceBinding, why: Problem): Promise<void> {
  const { reason, message } = why;
  return writeScheduled(hub, binding, { type: CONDITION.scheduled, holds: false, reason, message });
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
