// An object that moves between placements must be claimed by the second before the first lets go. This file says
// which objects have to wait for that. All others go at once.
import { matchesGlob, matchesKind } from "@fleetward/shared/api/matching";
import type { Placement } from "@fleetward/shared/api/placement";
import { placementOverLimit } from "@fleetward/shared/api/selector-cost";
import { rulesFor } from "@fleetward/shared/kinds/index";
import type { Catalog } from "@fleetward/shared/kube/discovery";
import { kindOfKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import { isDefinition } from "../objects/placed-kinds.ts";
import { DEPENDENCY_KINDS, ENVELOPE_KINDS } from "../select/eligibility.ts";
import type { DeliveryState } from "./delivery-state.ts";
import type { Manifests } from "../objects/manifest-set.ts";
import { kindsToRead } from "../select/query.ts";
import type { MemberObject } from "./member-objects.ts";
import { withinReachOf } from "./reach.ts";

/** Whether a placement whose objects are not known yet could turn out to have this one. `kinds` are those it reads. */
export function couldSelect({ metadata, spec }: Placement, kinds: readonly string[], key: string): boolean {
  const { namespace, name } = parseObjectKey(key);
  if (metadata.namespace !== undefined && metadata.namespace !== namespace) return false;
  if (kinds.some((one) => ENVELOPE_KINDS.includes(one))) return true;
  const follows = spec.dependencies !== false && kinds.some((one) => rulesFor(one).needs);
  if (follows && DEPENDENCY_KINDS.includes(kindOfKey(key))) return true;
  return entriesForKindOf(spec, key).some(
    (selector) =>
      matchesGlob(selector.name ?? "*", name) && matchesGlob(selector.namespace ?? "*", namespace),
  );
}

/** Whether a new label could bring an object of this kind and namespace into a placement. */
export function selectsByLabel({ metadata, spec }: Placement, key: string): boolean {
  const { namespace } = parseObjectKey(key);
  return entriesForKindOf(spec, key).some(
    (one) => one.labelSelector && matchesGlob(metadata.namespace ?? one.namespace ?? "*", namespace),
  );
}

function entriesForKindOf({ resources }: Placement["spec"], key: string): Placement["spec"]["resources"] {
  const { group, kind } = parseObjectKey(key);
  return resources.filter((one) => matchesKind(one, { apiVersion: group ? `${group}/any` : "v1", kind }));
}

/** Whether a placement that has this object has yet to send it. Without a delivery, it has sent nothing. */
export function hasYetToSend(delivery: DeliveryState | undefined, key: string): boolean {
  if (!delivery?.isOpen) return true;
  const rendering = delivery.isStale ? undefined : delivery.target?.rendering;
  // An object for which an override fails is missing from the rendering too, but is still wanted.
  const isLeftOut = rendering?.omits(key)
    ? !rendering.failures.has(key)
    : rendering?.lacks(key) && rendering.failures.size === 0;
  return !delivery.memberObjects.get(key) && !isLeftOut;
}

/** Another placement that may go to the member. `intended` is its objects, if they are known. */
interface Claimant {
  placement: Placement;
  intended: Manifests | undefined;
  delivery: DeliveryState | undefined;
}

/** Those of the objects that a placement may claim on the member, and has yet to send there. */
export function claimedBy(
  { placement, intended, delivery }: Claimant,
  catalog: Catalog,
  leaving: readonly string[],
): string[] {
  const withinReach = placementOverLimit(placement) && withinReachOf(placement);
  const kinds = intended || withinReach ? [] : [...kindsToRead(placement, catalog).kinds.keys()];
  const has = (key: string): boolean =>
    delivery?.target?.manifests.get(key) !== undefined ||
    intended?.get(key) !== undefined ||
    (withinReach ? withinReach(key) : !intended && couldSelect(placement, kinds, key));
  return leaving.filter((key) => has(key) && hasYetToSend(delivery, key));
}

/**
 * What the pods of the workloads that wait may refer to. The hub no longer has a withdrawn placement's manifests, so
 * this goes by kind, namespace and origin. The other placement's version of a workload may refer to other objects.
 */
export function mayBeNeeded(
  waiting: readonly string[],
  held: Iterable<[string, Pick<MemberObject, "origin">]>,
): string[] {
  const workloads = waiting.filter((key) => rulesFor(kindOfKey(key)).podSpec);
  const namespaces = new Set(workloads.map((key) => parseObjectKey(key).namespace));
  if (namespaces.size === 0) return [];
  return [...held].flatMap(([key, { origin }]) =>
    origin && DEPENDENCY_KINDS.includes(kindOfKey(key)) && namespaces.has(parseObjectKey(key).namespace)
      ? key
      : [],
  );
}

/** The objects that wait, with the Namespaces and CRDs among `leaving` that may hold them. */
export function withContainers(waiting: ReadonlySet<string>, leaving: readonly string[]): Set<string> {
  const ids = [...waiting].map(parseObjectKey);
  const [namespaces, groups] = [new Set(ids.map((id) => id.namespace)), new Set(ids.map((id) => id.group))];
  const holdsOne = (key: string): boolean => {
    const { name } = parseObjectKey(key);
    if (kindOfKey(key) === "/Namespace") return namespaces.has(name);
    return isDefinition(key) && groups.has(name.slice(name.indexOf(".") + 1));
  };
  return new Set([...waiting, ...(waiting.size > 0 ? leaving.filter(holdsOne) : [])]);
}
