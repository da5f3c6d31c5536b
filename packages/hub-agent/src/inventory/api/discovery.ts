import { qualifiedPlural, type ReadableKind } from "@fleetward/shared/api/inventory-reading";
import { compareText, sortedBy } from "@fleetward/shared/data/order";
import type { Catalog } from "@fleetward/shared/kube/discovery";
import { kindKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import { groupOf, versionOf } from "@fleetward/shared/kube/resource";
import type { StoredKind } from "../query.ts";
import { noSuchPath, type Route } from "./route.ts";

/** What `kubectl get all` lists. */
const ALL = new Set([
  "/Pod",
  "/ReplicationController",
  "/Service",
  "apps/DaemonSet",
  "apps/Deployment",
  "apps/ReplicaSet",
  "apps/StatefulSet",
  "autoscaling/HorizontalPodAutoscaler",
  "batch/CronJob",
  "batch/Job",
]);

function rank(apiVersion: string): number {
  const match = /^v(\d{1,4})(?:(alpha|beta)(\d{1,4}))?$/.exec(versionOf(apiVersion));
  if (!match) return 0;
  const maturity = match[2] === undefined ? 3 : match[2] === "beta" ? 2 : 1;
  return maturity * 1e8 + Number(match[1]) * 1e4 + Number(match[3] ?? 0);
}

/** In Kubernetes' order of preference: stable before beta before alpha, and the higher number first. */
function preferredFirst(apiVersions: readonly string[]): string[] {
  return [...new Set(apiVersions)].sort((a, b) => rank(b) - rank(a) || compareText(a, b));
}

/** kubectl gives a name to the first group that has it, so Kubernetes' own come first. */
function groupOrder({ apiVersion, plural }: ReadableKind): string {
  const group = groupOf(apiVersion);
  return `${group.includes(".") ? (group.endsWith(".k8s.io") ? 1 : 2) : 0} ${group} ${plural}`;
}

/**
 * One entry for each kind, whatever versions members serve. Rights are given by plural, so the hub's own names
 * overrule what members report: otherwise one member could have a right to Pods open the rows of another kind.
 */
export function readableKinds(stored: readonly StoredKind[], own: Catalog): ReadableKind[] {
  const taken = new Set(own.resources.map(qualifiedPlural));
  const kinds: ReadableKind[] = [];
  for (const [key, entries] of Map.groupBy(stored, ({ kind }) => kind)) {
    const apiVersions = preferredFirst(entries.map(({ apiVersion }) => apiVersion));
    const newest = entries.find(({ apiVersion }) => apiVersion === apiVersions[0]);
    if (!newest) continue;
    const known = own.preferred(key);
    const { plural, aliases } = known ?? newest;
    const namespaced = known?.namespaced ?? entries.some((entry) => entry.namespaced);
    const { apiVersion } = newest;
    const kind = { apiVersion, apiVersions, kind: parseObjectKey(key).kind, plural, namespaced, aliases };
    if (!known && (taken.has(qualifiedPlural(kind)) || !/^[a-z][-a-z0-9]*$/.test(plural))) continue;
    taken.add(qualifiedPlural(kind));
    kinds.push(kind);
  }
  return sortedBy(kinds, groupOrder);
}

function groups(kinds: readonly ReadableKind[]): { name: string }[] {
  return [...Map.groupBy(kinds, ({ apiVersion }) => groupOf(apiVersion))]
    .filter(([name]) => name !== "")
    .map(([name, members]) => {
      const versions = preferredFirst(members.flatMap(({ apiVersions }) => apiVersions)).map(
        (groupVersion) => ({
          groupVersion,
          version: versionOf(groupVersion),
        }),
      );
      return { name, versions, preferredVersion: versions[0] };
    });
}

function resource(kind: ReadableKind): object {
  const singularName = kind.kind.toLowerCase();
  return {
    name: kind.plural,
    singularName,
    namespaced: kind.namespaced,
    kind: kind.kind,
    verbs: ["get", "list"],
    shortNames: kind.aliases.filter((alias) => alias !== singularName),
    categories: ALL.has(kindKey(kind)) ? ["all"] : undefined,
  };
}

export function discoveryDocument(route: Route, kinds: readonly ReadableKind[]): object {
  if (route.to === "kinds") return { kinds };
  if (route.to === "core") return { kind: "APIVersions", versions: ["v1"] };
  if (route.to === "groups") return { apiVersion: "v1", kind: "APIGroupList", groups: groups(kinds) };
  if (route.to === "group") {
    const group = groups(kinds).find(({ name }) => name === route.group);
    if (group) return { apiVersion: "v1", kind: "APIGroup", ...group };
  }
  if (route.to === "resources") {
    const resources = kinds.filter(({ apiVersions }) => apiVersions.includes(route.apiVersion)).map(resource);
    if (resources.length > 0 || route.apiVersion === "v1")
      return { apiVersion: "v1", kind: "APIResourceList", groupVersion: route.apiVersion, resources };
  }
  throw noSuchPath();
}
