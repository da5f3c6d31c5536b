import { crc32, deflateRawSync } from "node:zlib";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { objectVersion, type InventoryBatch } from "@fleetward/shared/link/inventory";
import type { Admitted } from "./calls.ts";

export function frame(batch: unknown): Buffer {
  return deflateRawSync(typeof batch === "string" ? batch : JSON.stringify(batch));
}

export function admitted(name: string, changes: Partial<Admitted> = {}): Admitted {
  return { name, clusterId: name, rules: [{ group: "*", resources: ["*"] }], ...changes };
}

export function pod(
  name: string,
  { namespace = "shop", labels = {}, image = "web:1", ...rest }: Record<string, unknown> = {},
): KubeObject {
  const metadata = {
    name,
    namespace,
    labels,
    uid: "u",
    resourceVersion: String(crc32(JSON.stringify([labels, image, rest]))),
  };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata,
    spec: { containers: [{ image }] },
    ...rest,
  } as KubeObject;
}

export function kinds(keys: string[], undecidedGroups: string[] = []): InventoryBatch {
  const shared = keys.map((kind) => {
    const [group, name = ""] = kind.split("/");
    const apiVersion = group ? `${group}/v1` : "v1";
    return { kind, apiVersion, plural: `${name.toLowerCase()}s`, namespaced: true, aliases: [] };
  });
  return { op: "kinds", kinds: shared, undecidedGroups };
}

export function put(objects: KubeObject[], deleted: [string, string][] = [], kind = "/Pod"): InventoryBatch {
  return { op: "put", kind, objects, deleted };
}

export function offer(
  objects: KubeObject[],
  place: { first?: boolean; last?: boolean; apiVersion?: string } = {},
): InventoryBatch {
  const items = objects.map((one): [string, string, string] => [
    one.metadata.namespace ?? "",
    one.metadata.name,
    objectVersion(one),
  ]);
  return { op: "offer", kind: "/Pod", apiVersion: "v1", first: true, last: true, items, ...place };
}
