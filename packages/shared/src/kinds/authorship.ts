import { cutJson } from "../data/depth.ts";
import { parseJson, valueAt } from "../data/json.ts";
import type { KubeObject, ManagedFieldsEntry } from "../kube/resource.ts";

export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** A step to a field: its name, or the keys of a list item in alphabetical order. */
export type Step = string | Record<string, unknown>;

/** The second is whom the API server credits with every field of an object that had no managers. */
const NOT_AUTHORS = new Set<string | undefined>([
  "kube-controller-manager",
  "before-first-apply",
  "kube-scheduler",
  "k3s",
]);

export function writersOf(object: KubeObject, ...path: Step[]): ManagedFieldsEntry[] {
  const keys = path.map((step) => (typeof step === "string" ? `f:${step}` : `k:${JSON.stringify(step)}`));
  return (object.metadata.managedFields ?? []).filter(
    ({ manager, fieldsV1 }) => !NOT_AUTHORS.has(manager) && valueAt(fieldsV1, ...keys) !== undefined,
  );
}

function isItem(item: unknown, keys: Record<string, unknown>): boolean {
  return Object.entries(keys).every(
    ([key, value]) => (valueAt(item, key) ?? (key === "protocol" ? "TCP" : undefined)) === value,
  );
}

/** The value in the manifest that a client-side `kubectl apply` last sent. */
export function lastApplied(object: KubeObject, ...path: Step[]): unknown {
  let current: unknown;
  try {
    current = parseJson(cutJson(object.metadata.annotations?.[LAST_APPLIED] ?? "{}"));
  } catch {
    return undefined;
  }
  for (const step of path) {
    if (typeof step === "string") current = valueAt(current, step);
    else current = Array.isArray(current) ? current.find((item) => isItem(item, step)) : undefined;
  }
  return current ?? undefined;
}

/**
 * Whether a client sent the field. What is allocated or set at admission has no manager.
 * This says nothing of defaults, which are credited to whoever creates or updates the object.
 */
export function wasWritten(object: KubeObject, ...path: Step[]): boolean {
  const applied = lastApplied(object, ...path);
  // Zero asks the server to choose.
  if (applied === 0) return false;
  return applied !== undefined || writersOf(object, ...path).length > 0;
}

/** Whether a manifest is known to spell the field out, so that it is a choice even at its default value. */
export function wasDeclared(object: KubeObject, ...path: Step[]): boolean {
  return (
    writersOf(object, ...path).some(({ operation }) => operation === "Apply") ||
    lastApplied(object, ...path) !== undefined
  );
}

/** Whether the object records who wrote it. Without that, a field with no author proves nothing. */
export function hasAuthors(object: KubeObject): boolean {
  return wasWritten(object, "spec");
}
