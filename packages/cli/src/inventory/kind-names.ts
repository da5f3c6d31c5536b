import { qualifiedPlural, type ReadableKind } from "@fleetward/shared/api/inventory-reading";
import { truncate, UserError } from "@fleetward/shared/errors";
import { groupOf, isKubernetesGroup, versionOf } from "@fleetward/shared/kube/resource";

/** Whether what follows a name's first dot, `GROUP` or `VERSION.GROUP`, fits. A group's first labels will do. */
function fitsGroup({ apiVersion, apiVersions }: ReadableKind, qualifier: string): boolean {
  const group = groupOf(apiVersion);
  const forms = [group, ...apiVersions.map((served) => `${versionOf(served)}.${group}`)];
  return qualifier === "" || forms.some((form) => form === qualifier || form.startsWith(`${qualifier}.`));
}

/** A member can claim any group, so only a kind that the hub serves counts. */
function isBuiltIn({ apiVersion, membersOnly }: ReadableKind): boolean {
  return !membersOnly && isKubernetesGroup(groupOf(apiVersion));
}

/**
 * The kind that a plural, singular, Kind or short name stands for, with or without a group. Kubernetes' own kinds come
 * first. Among the others it does not guess, or one member's choice of names could put its rows in place of another's.
 */
export function resolveKind(kinds: readonly ReadableKind[], text: string): ReadableKind {
  const [name = "", ...rest] = text.toLowerCase().split(".");
  const qualifier = rest.join(".");
  const inGroup = kinds.filter((kind) => fitsGroup(kind, qualifier));
  const byName = inGroup.filter(({ plural, kind }) => name === plural || name === kind.toLowerCase());
  const matches = [...new Set([...byName, ...inGroup.filter(({ aliases }) => aliases.includes(name))])];
  const exact = matches.find((kind) => qualifiedPlural(kind) === text.toLowerCase());
  const found =
    (qualifier ? exact : undefined) ??
    matches.find(isBuiltIn) ??
    (matches.length === 1 ? matches[0] : undefined);
  if (found) return found;
  if (matches.length > 0)
    throw new UserError(`"${text}" names several kinds; write ${matches.map(qualifiedPlural).join(" or ")}`);
  const shared = truncate(kinds.map(qualifiedPlural).join(", "), 300) || "none yet";
  throw new UserError(
    `no member shares a kind named "${text}"; add it to a MemberCluster's spec.inventory, or pick one that is shared (${shared})`,
  );
}
