import { stringAt } from "@fleetward/shared/data/json";
import { unless } from "@fleetward/shared/kube/api-error";
import { metadataAccept } from "@fleetward/shared/kube/client";
import type { Catalog } from "@fleetward/shared/kube/discovery";
import { kindKey, objectKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import { groupOf, objectPath, type KubeObject } from "@fleetward/shared/kube/resource";
import type { Kube } from "@fleetward/shared/runtime/ports";

/** Owners can form a circle. */
const MAX_GENERATIONS = 8;
const MAX_REMEMBERED = 5000;

interface Reference {
  apiVersion: string;
  kind: string;
  name: string;
}

/** The keys of a placement's objects on this member, as they are now. */
export type Placed = () => ReadonlyMap<string, unknown> | undefined;

function involvedIn(event: KubeObject): Reference | undefined {
  const field = (name: string): string => stringAt(event, "involvedObject", name) ?? "";
  return kindKey(event) === "/Event"
    ? { apiVersion: field("apiVersion"), kind: field("kind"), name: field("name") }
    : undefined;
}

/**
 * Gives a test of whether an object is a placement's: one that it placed, one that such an object owns at any remove,
 * or an event about either. Labels cannot tell, since selectors overlap and operators choose their own.
 */
export function belongingTo(
  placed: Placed,
  { kube, catalog, signal }: { kube: Kube; catalog: Catalog; signal: AbortSignal },
): (object: KubeObject) => Promise<boolean> {
  const owners = new Map<string, Reference[]>();
  const namespaces = new Set<string>();
  let counted = 0;

  /** Spares a request for each workload in the rest of the cluster. */
  function usesNamespace(namespace: string): boolean {
    const keys = placed();
    if (keys && keys.size !== counted) {
      counted = keys.size;
      for (const id of keys.keys().map(parseObjectKey))
        namespaces.add(id.kind === "Namespace" ? id.name : id.namespace);
    }
    return namespaces.has(namespace);
  }

  async function leadsToPlaced(references: Reference[], within: string, left: number): Promise<boolean> {
    for (const { apiVersion, kind, name } of references) {
      const resource = catalog.preferred(`${groupOf(apiVersion)}/${kind}`);
      if (!resource || !/^[\w][-\w.:]*$/.test(name)) continue;
      const metadata = { name, namespace: resource.namespaced ? within : undefined };
      const key = objectKey({ apiVersion, kind, metadata });
      if (placed()?.has(key)) return true;
      if (left === 0) continue;
      let above = owners.get(key);
      if (!above) {
        const call = { method: "GET", path: objectPath(resource, metadata), signal };
        const accept = metadataAccept("PartialObjectMetadata");
        const found = await unless([404, 405], kube.request<KubeObject>({ ...call, accept }));
        above = found?.metadata.ownerReferences ?? [];
        if (owners.size >= MAX_REMEMBERED) owners.clear();
        owners.set(key, above);
      }
      if (await leadsToPlaced(above, within, left - 1)) return true;
    }
    return false;
  }

  return async (object) => {
    if (placed()?.has(objectKey(object))) return true;
    const { namespace = "", ownerReferences = [] } = object.metadata;
    const involved = involvedIn(object);
    if (!usesNamespace(namespace)) return false;
    return leadsToPlaced(involved ? [involved] : ownerReferences, namespace, MAX_GENERATIONS);
  };
}
