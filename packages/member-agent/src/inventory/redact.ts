import { ANNOTATION } from "@fleetward/shared/api/names";
import { isDeeperThan } from "@fleetward/shared/data/depth";
import { LAST_APPLIED } from "@fleetward/shared/kinds/authorship";
import { kindKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { MAX_DEPTH } from "@fleetward/shared/manifests/limits";
import { redactEnv } from "@fleetward/shared/redaction/env";

/** Below the number of values at which the hub refuses a batch. */
const MAX_VALUES = 500_000;

export function isSecret(type: { apiVersion: string; kind: string }): boolean {
  return kindKey(type) === "/Secret";
}

/** An object without the parts that no chart value shares. */
export function redact(object: KubeObject): KubeObject {
  const { managedFields: _fields, annotations = {}, ...metadata } = object.metadata;
  // Many tools besides kubectl copy what they applied into an annotation, so a Secret keeps none.
  if (isSecret(object)) return { apiVersion: object.apiVersion, kind: object.kind, metadata };
  const kept = Object.entries(annotations).filter(([key]) => key !== LAST_APPLIED);
  if (kept.length === 0) return { ...object, metadata };
  return { ...object, metadata: { ...metadata, annotations: Object.fromEntries(kept) } };
}

/** What stands for an object that is too large to send. */
export function outline({ apiVersion, kind, metadata }: KubeObject): KubeObject {
  const { name, namespace, uid, resourceVersion, creationTimestamp, labels } = metadata;
  const annotations = { [ANNOTATION.truncated]: "true" };
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, uid, resourceVersion, creationTimestamp, labels, annotations },
  };
}

/**
 * An object as it is sent. It takes the object over. One that is too deep or too dense goes as its outline, so that
 * it does not hold up its kind.
 */
export function toSharedJson(object: KubeObject, envValues: boolean): string {
  const shared = redact(object);
  if (!isDeeperThan(shared, MAX_DEPTH)) {
    if (!envValues) redactEnv(shared);
    const json = JSON.stringify(shared);
    if (json.length <= MAX_VALUES || json.replaceAll(/[^,[{]+/g, "").length <= MAX_VALUES) return json;
  }
  return JSON.stringify(outline(object));
}
