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
