import { valueAt } from "../data/json.ts";
import type { KubeObject } from "../kube/resource.ts";

/**
 * Whether a client wrote the field at a `managedFields` path, such as `f:spec`, `f:clusterIP`.
 * What the API server allocates has no manager.
 */
export function wasWritten(object: KubeObject, ...path: string[]): boolean {
  return (
    object.metadata.managedFields?.some(({ fieldsV1 }) => valueAt(fieldsV1, ...path) !== undefined) ?? false
  );
}
