// Which fields of an object were written by hand during an unlock. Managed fields name a program and no user, so a
// manager counts as a person unless something shows it to be a controller.
import { ANNOTATION } from "@fleetward/shared/api/names";
import type { UnlockRequest } from "@fleetward/shared/api/unlock";
import { parseJson, recordAt, type JsonRecord } from "@fleetward/shared/data/json";
import { objectKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject, ManagedFieldsEntry } from "@fleetward/shared/kube/resource";
import { fieldsOf, otherWriters, PERSONS_TOOL, setOf, unionOf, without } from "../fields/ownership.ts";

export type Baseline = Pick<UnlockRequest, "controllers" | "earlierFields">;

const KUBERNETES = /^(kube-.*|kubelet|k3s|before-first-apply)$/;
const MAX_CONTROLLERS = 200;
/** The AppliedBinding holds the baseline beside its receipts. */
const MAX_EARLIER_BYTES = 200_000;

/** What may stay after an unlock: to drop these would restart pods, unprotect data, or reset a count that an autoscaler has. */
export const STAYING = [
  ["f:spec", "f:template", "f:metadata", "f:annotations", "f:kubectl.kubernetes.io/restartedAt"],
  ["f:metadata", "f:annotations", `f:${ANNOTATION.keep}`],
  ["f:spec", "f:replicas"],
].reduce<JsonRecord>((all, path) => unionOf(all, setOf(path)), {});

function writers(object: KubeObject): ManagedFieldsEntry[] {
  return otherWriters(object).filter(
    ({ manager = "", subresource }) => !subresource && !KUBERNETES.test(manager),
  );
}

function isPerson({ manager = "" }: ManagedFieldsEntry): boolean {
  return PERSONS_TOOL.test(manager);
}

function statusWriters({ metadata: { managedFields = [] } }: KubeObject): ManagedFieldsEntry[] {
  return managedFields.filter(({ subresource }) => subresource === "status");
}

/** Who and what is on a placement's objects before an unlock, so that its end leaves that alone. */
export function baselineOf(objects: readonly KubeObject[]): Baseline {
  const addsSomething = (entry: ManagedFieldsEntry): boolean =>
    Object.keys(without(fieldsOf([entry]), STAYING)).length > 0;
  const controllers = objects
    .flatMap((object) => [...writers(object).filter(addsSomething), ...statusWriters(object)])
    .flatMap((entry) => (isPerson(entry) || !entry.manager ? [] : entry.manager));
  let bytes = 0;
  const earlierFields = objects
    .flatMap((object) => {
      const entries = writers(object).filter(isPerson).filter(addsSomething);
      return entries.length > 0
        ? { object: objectKey(object), fields: JSON.stringify(fieldsOf(entries)) }
        : [];
    })
    .filter(({ object, fields }) => (bytes += object.length + fields.length) <= MAX_EARLIER_BYTES);
  return { controllers: [...new Set(controllers)].sort().slice(0, MAX_CONTROLLERS), earlierFields };
}

export function entriesByHand(
  object: KubeObject,
  { since, controllers = [] }: UnlockRequest,
): ManagedFieldsEntry[] {
  const known = new Set([...controllers, ...statusWriters(object).map(({ manager }) => manager)]);
  return writers(object).filter(
    (entry) =>
      Date.parse(entry.time ?? "") >= Date.parse(since) && (isPerson(entry) || !known.has(entry.manager)),
  );
}

function earlierFieldsOf(object: KubeObject, { earlierFields }: UnlockRequest): JsonRecord {
  const key = objectKey(object);
  try {
    return recordAt(parseJson(earlierFields?.find((entry) => entry.object === key)?.fields ?? "{}")) ?? {};
  } catch {
    return {};
  }
}

/** The set of the fields that were added or changed by hand during an unlock. */
export function fieldsByHand(object: KubeObject, request: UnlockRequest): JsonRecord {
  return without(fieldsOf(entriesByHand(object, request)), earlierFieldsOf(object, request));
}
