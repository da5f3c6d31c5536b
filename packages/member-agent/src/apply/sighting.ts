import { MANAGER } from "@fleetward/shared/api/names";
import { digestJson } from "@fleetward/shared/data/digest";
import { containsJson } from "@fleetward/shared/data/json";
import { rulesFor } from "@fleetward/shared/kinds/index";
import { kindKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject, ManagedFieldsEntry } from "@fleetward/shared/kube/resource";
import { asksToBeKept, isLabelled, type Marks } from "./marks.ts";

/** The little that the agent remembers of a placed object. It holds none of its content. */
export interface Sighting extends KubeObject {
  marks: Marks;
  /** Changes exactly when someone changes or removes a field that Fleetward applied. */
  signature: string;
  /** The managers that added to `spec` or `data`. */
  addedBy: string[];
  unhealthy: string | undefined;
  keep: boolean;
}

const CONTENT = ["f:spec", "f:data", "f:binaryData"];
const OWN_MANAGERS = new Set<string | undefined>([MANAGER.objects, MANAGER.member, MANAGER.cli]);

function otherWriters({ metadata }: KubeObject): ManagedFieldsEntry[] {
  const entries = metadata.managedFields ?? [];
  return entries.filter(({ manager, subresource }) => subresource !== "status" && !OWN_MANAGERS.has(manager));
}

function ownEntry({ metadata }: KubeObject): ManagedFieldsEntry | undefined {
  return metadata.managedFields?.find(
    ({ manager, operation }) => manager === MANAGER.objects && operation === "Apply",
  );
}

export function signatureOf(object: KubeObject): string {
  const entry = ownEntry(object);
  return digestJson([object.metadata.uid, isLabelled(object), entry?.fieldsV1, entry?.time]);
}

export function sight(object: KubeObject, marks: Marks): Sighting {
  const { name, namespace, uid, resourceVersion, deletionTimestamp, finalizers } = object.metadata;
  const adders = otherWriters(object).filter(({ fieldsV1 = {} }) =>
    CONTENT.some((field) => field in fieldsV1),
  );
  return {
    apiVersion: object.apiVersion,
    kind: object.kind,
    metadata: { name, namespace, uid, resourceVersion, deletionTimestamp, finalizers },
    marks,
    signature: signatureOf(object),
    addedBy: [...new Set(adders.map(({ manager }) => manager ?? "unknown"))].sort(),
    unhealthy: rulesFor(kindKey(object)).unhealthy?.(object),
    keep: asksToBeKept(object),
  };
}

/** Whether applying `marked` would change nothing, judged without any memory of an earlier apply. */
export function isUntouched(live: KubeObject, marked: KubeObject): boolean {
  return ownEntry(live) !== undefined && otherWriters(live).length === 0 && containsJson(live, marked);
}
