import { parseObjectKey } from "../kube/object-key.ts";
import { parseNameKey } from "../kube/resource.ts";
import { GROUP } from "./names.ts";

/** Namespaces that no Placement may be in. */
export function isReservedNamespace(namespace: string, agentNamespace: string): boolean {
  return namespace.startsWith("kube-") || namespace === agentNamespace;
}

/** The rule that a placement would break by carrying an object, if any. The hub and the member both ask. */
export function brokenRule(
  placementKey: string,
  objectKey: string,
  agentNamespace: string,
): string | undefined {
  const own = parseNameKey(placementKey).namespace;
  const { group, kind, namespace, name } = parseObjectKey(objectKey);
  const isNamespace = group === "" && kind === "Namespace";
  const isOwnCrd = kind === "CustomResourceDefinition" && name.endsWith(`.${GROUP}`);
  const isGuard = kind.startsWith("ValidatingAdmissionPolicy") && /^fleetward-(hub|member)-/.test(name);
  if (group === GROUP || isOwnCrd || isGuard) return "Fleetward's own objects cannot be placed";
  if ((isNamespace ? name : namespace) === agentNamespace)
    return `nothing can be placed in the agent's namespace ${agentNamespace}`;
  if (own === undefined) return undefined;
  if (namespace === "") return "a Placement cannot carry cluster-wide objects; use a ClusterPlacement";
  if (namespace !== own) return `a Placement reaches only its own namespace ${own}; use a ClusterPlacement`;
  if (isReservedNamespace(own, agentNamespace))
    return "a Placement cannot reach a kube-* namespace; use a ClusterPlacement";
  return undefined;
}

/** Kinds with which a tenant could widen its own rights or limits on a member. */
export const PRIVILEGED_KINDS: Record<string, string> = {
  Role: "rbac.authorization.k8s.io/Role",
  RoleBinding: "rbac.authorization.k8s.io/RoleBinding",
  ResourceQuota: "/ResourceQuota",
  LimitRange: "/LimitRange",
};

/** The rule that a Placement would break by carrying a privileged kind that the hub does not allow. */
export function privilegeRule(
  placementKey: string,
  objectKey: string,
  allowed: readonly string[],
): string | undefined {
  const { group, kind } = parseObjectKey(objectKey);
  if (!placementKey.includes("/") || PRIVILEGED_KINDS[kind] !== `${group}/${kind}` || allowed.includes(kind))
    return undefined;
  return `a Placement may carry a ${kind} only if the hub chart's tenants.allowKinds lists it; use a ClusterPlacement`;
}
