import { MANAGER } from "@fleetward/shared/api/names";
import { isRecord, recordAt, type JsonRecord } from "@fleetward/shared/data/json";
import type { KubeObject, ManagedFieldsEntry } from "@fleetward/shared/kube/resource";

/** In a set of managed fields, the key by which a node that has children is a member itself. */
const SELF = ".";

export function ownEntry({ metadata }: KubeObject): ManagedFieldsEntry | undefined {
  return metadata.managedFields?.find(
    ({ manager, operation }) => manager === MANAGER.objects && operation === "Apply",
  );
}

/** Managed fields name a program and no user, so a person is known by their tool. */
export const PERSONS_TOOL = /^(kubectl(-.*)?|oc|k9s|helm|before-first-apply)$/;
const OWN_MANAGERS: string[] = [MANAGER.objects, MANAGER.member, MANAGER.cli];

export function isOurs({ manager }: ManagedFieldsEntry): boolean {
  return manager === MANAGER.objects;
}

/** The entries of everyone else who wrote anything but the status. */
export function otherWriters({ metadata: { managedFields = [] } }: KubeObject): ManagedFieldsEntry[] {
  return managedFields.filter(
    ({ manager = "", subresource }) => subresource !== "status" && !OWN_MANAGERS.includes(manager),
  );
}

/** The entries of the controllers that wrote the object itself, and not a subresource. */
export function controllersOf(object: KubeObject): ManagedFieldsEntry[] {
  return otherWriters(object).filter(
    ({ manager = "", subresource }) => !subresource && !PERSONS_TOOL.test(manager),
  );
}

export function unionOf(a: JsonRecord, b: JsonRecord = {}): JsonRecord {
  const keys = new Set([...Object.keys(a), ...Object.keys(b)]);
  return Object.fromEntries(
    keys.values().map((key) => [key, unionOf(recordAt(a, key) ?? {}, recordAt(b, key))]),
  );
}

export function fieldsOf(entries: readonly ManagedFieldsEntry[]): JsonRecord {
  return entries.reduce<JsonRecord>((all, { fieldsV1 }) => unionOf(all, fieldsV1), {});
}

/** The set without each leaf of `taken` and what is below it. A parent left empty goes too, or it would be a leaf. */
export function without(fields: JsonRecord, taken: JsonRecord): JsonRecord {
  const kept = Object.entries(fields).flatMap(([key, below]): [string, unknown][] => {
    const gone = recordAt(taken, key);
    if (!gone || key === SELF || !isRecord(below)) return [[key, below]];
    if (Object.keys(gone).length === 0) return [];
    if (Object.keys(below).length === 0) return [[key, below]];
    const rest = without(below, gone);
    return Object.keys(rest).some((name) => name !== SELF) ? [[key, rest]] : [];
  });
  return Object.fromEntries(kept);
}

/** The set that holds one field, given as `f:spec`, `f:replicas`. */
export function setOf(path: readonly string[]): JsonRecord {
  return path.reduceRight<JsonRecord>((below, key) => ({ [key]: below }), {});
}

/** The managers once the agent has `fields`, which those that `yields` picks then no longer have. */
export function transferred(
  live: KubeObject,
  fields: JsonRecord,
  yields: (entry: ManagedFieldsEntry, live: KubeObject) => boolean,
): ManagedFieldsEntry[] {
  const own = ownEntry(live);
  const others = (live.metadata.managedFields ?? [])
    .filter((entry) => entry !== own)
    .map((entry) =>
      yields(entry, live) ? { ...entry, fieldsV1: without(entry.fieldsV1 ?? {}, fields) } : entry,
    );
  const entry = { manager: MANAGER.objects, operation: "Apply", apiVersion: live.apiVersion };
  return [{ ...entry, fieldsType: "FieldsV1", fieldsV1: unionOf(fields, own?.fieldsV1) }, ...others];
}
