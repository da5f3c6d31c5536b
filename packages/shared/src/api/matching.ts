import { groupOf, type KubeObject, type ObjectMeta } from "../kube/resource.ts";
import { matchesAnyGlob, matchesGlob } from "./glob.ts";
import type { ClusterSelector, LabelSelector, ObjectSelector } from "./selectors.ts";

export { matchesAnyGlob, matchesGlob };

export function matchesLabels(
  selector: LabelSelector | undefined,
  labels: Record<string, string> = {},
): boolean {
  if (!selector) return true;
  const valueOf = (key: string): string | undefined => (Object.hasOwn(labels, key) ? labels[key] : undefined);
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => valueOf(key) === value) &&
    (selector.matchExpressions ?? []).every(({ key, operator, values = [] }) => {
      const value = valueOf(key);
      if (operator === "Exists" || operator === "DoesNotExist")
        return (value !== undefined) === (operator === "Exists");
      return (value !== undefined && values.includes(value)) === (operator === "In");
    })
  );
}

export function matchesMember(selector: ClusterSelector, { name, labels }: ObjectMeta): boolean {
  if (!selector.names && !selector.labelSelector) return false;
  return (
    (!selector.names || matchesAnyGlob(selector.names, name)) &&
    matchesLabels(selector.labelSelector, labels) &&
    !matchesAnyGlob(selector.exclude, name)
  );
}

export function namesKind({ kind }: ObjectSelector): boolean {
  return kind !== undefined && kind !== "*";
}

/** Whether a selector covers a kind. The version says how an object is read, not which object it is. */
export function matchesKind(selector: ObjectSelector, type: { apiVersion: string; kind: string }): boolean {
  return (
    (!namesKind(selector) || selector.kind === type.kind) &&
    (selector.apiVersion === undefined || groupOf(selector.apiVersion) === groupOf(type.apiVersion))
  );
}

export function matchesObject(selector: ObjectSelector, object: KubeObject): boolean {
  const { name, namespace, labels } = object.metadata;
  return (
    matchesKind(selector, object) &&
    (selector.name === undefined || matchesGlob(selector.name, name)) &&
    (selector.namespace === undefined ||
      (namespace !== undefined && matchesGlob(selector.namespace, namespace))) &&
    matchesLabels(selector.labelSelector, labels)
  );
}
