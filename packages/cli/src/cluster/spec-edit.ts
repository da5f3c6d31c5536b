import { MANAGER } from "@fleetward/shared/api/names";
import type { JsonRecord } from "@fleetward/shared/data/json";
import { UserError } from "@fleetward/shared/errors";
import { unless } from "@fleetward/shared/kube/api-error";
import type { KubeObject, ObjectName, Resource } from "@fleetward/shared/kube/resource";
import type { Kube } from "@fleetward/shared/runtime/ports";

const ATTEMPTS = 8;

export interface Subject<T extends KubeObject> {
  resource: Resource<T>;
  name: ObjectName;
  title: string;
  missing: () => UserError;
}

/**
 * Merges into an object's spec what `edit` makes of the object, unless that is nothing. The write is conditional, so
 * that it replaces nothing that was written meanwhile. Gives the object as it is afterwards.
 */
export async function editSpec<T extends KubeObject>(
  kube: Kube,
  { resource, name, title, missing }: Subject<T>,
  edit: (object: T) => JsonRecord | undefined,
): Promise<{ object: T; changed: boolean }> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const object = await kube.get(resource, name);
    if (!object) throw missing();
    const spec = edit(object);
    if (!spec) return { object, changed: false };
    const patch = { metadata: { resourceVersion: object.metadata.resourceVersion }, spec };
    const written = await unless([404, 409], kube.patch(resource, name, patch, { manager: MANAGER.cli }));
    if (written) return { object: written, changed: true };
  }
  throw new UserError(`${title} keeps changing, so nothing was written; try again`);
}
