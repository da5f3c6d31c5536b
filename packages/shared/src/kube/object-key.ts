import { groupOf, nameKey, type KubeObject } from "./resource.ts";

/** An object's identity on any cluster, whatever its API version. Absent parts are empty. */
export interface ObjectId {
  group: string;
  kind: string;
  namespace: string;
  name: string;
}

/** `group/Kind`; the core group is empty, as in `/ConfigMap`. */
export function kindKey({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  return `${groupOf(apiVersion)}/${kind}`;
}

/** `group/Kind/namespace/name`. No part can hold a slash. */
export function objectKey(object: KubeObject): string {
  return `${kindKey(object)}/${object.metadata.namespace ?? ""}/${object.metadata.name}`;
}

export function parseObjectKey(key: string): ObjectId {
  const [group = "", kind = "", namespace = "", name = ""] = key.split("/");
  return { group, kind, namespace, name };
}

export function kindOfKey(key: string): string {
  return key.slice(0, key.indexOf("/", key.indexOf("/") + 1));
}

/** An object key as people write it: `Deployment shop/web`. */
export function describeKey(key: string): string {
  const id = parseObjectKey(key);
  return `${id.kind} ${nameKey(id)}`;
}

/** A kind key as kubectl takes it: `Deployment.apps`. */
export function describeKind(key: string): string {
  const { group, kind } = parseObjectKey(key);
  return group ? `${kind}.${group}` : kind;
}
