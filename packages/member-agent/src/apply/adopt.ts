import { ANNOTATION, REASON } from "@fleetward/shared/api/names";
import type { JsonRecord } from "@fleetward/shared/data/json";
import type { KubeObject, ManagedFieldsEntry } from "@fleetward/shared/kube/resource";
import { listPaths } from "../fields/differences.ts";
import { fieldsOf, ownEntry, transferred, without } from "../fields/ownership.ts";
import { ObjectProblem } from "../objects/errors.ts";
import { readMarks } from "../objects/marks.ts";
import type { ObjectWriter } from "../objects/writer.ts";
import type { Desired } from "./desired.ts";
import { cannotChange, immutableFields } from "./recreate.ts";
import { dryRun, pathsToChange } from "./update.ts";

/** Not `kubectl-rollout`: dropping its annotation would restart the pods. */
const TOOL = /^(kubectl(-(?!rollout$).*)?|helm|before-first-apply)$/;
const TOOL_ANNOTATION = /^(kubectl\.kubernetes\.io\/last-applied-configuration$|meta\.helm\.sh\/)/;
const MANAGED_BY = "app.kubernetes.io/managed-by";
/** These protect an object, so the next apply must not drop them. */
const SAFEGUARDS = {
  "f:metadata": {
    "f:finalizers": {},
    "f:ownerReferences": {},
    "f:annotations": { [`f:${ANNOTATION.keep}`]: {} },
  },
};

function refusal(message: string): ObjectProblem {
  return new ObjectProblem(REASON.alreadyExists, message);
}

/** Why an object that is not placed may not be adopted under these settings. */
export function whyNotAdopted(
  live: KubeObject,
  { existing }: Desired["settings"],
): ObjectProblem | undefined {
  const remedy = "delete it there, or stop selecting it";
  if (readMarks(live)) return refusal(`another hub placed it on the member; ${remedy}`);
  const owner = live.metadata.ownerReferences?.find(({ controller }) => controller);
  if (owner)
    return refusal(
      `it already exists on the member, where ${owner.kind} ${owner.name} controls it; ${remedy}`,
    );
  if (existing === "Refuse" || existing === "Share") {
    return refusal(
      "it already exists on the member, and this placement did not put it there; delete it there, stop selecting it, or ask a hub admin to set `apply.existing: Adopt`",
    );
  }
  return live.metadata.deletionTimestamp
    ? refusal("an object of that name is being deleted on the member; it is placed once that has gone")
    : undefined;
}

function isTool({ manager = "", subresource, apiVersion }: ManagedFieldsEntry, live: KubeObject): boolean {
  return TOOL.test(manager) && !subresource && apiVersion === live.apiVersion;
}

function toolFields(live: KubeObject): JsonRecord {
  const entries = live.metadata.managedFields?.filter((entry) => isTool(entry, live)) ?? [];
  return without(fieldsOf(entries), SAFEGUARDS);
}

/** A dry run of the apply, since an object that cannot be taken must be left exactly as it was. */
export function tryTaking(writer: ObjectWriter, desired: Desired, live: KubeObject): Promise<KubeObject> {
  return dryRun(writer, desired, live).catch((error: unknown) => {
    const fields = immutableFields(error);
    if (fields.length === 0) throw error;
    throw cannotChange(fields, "make them agree, or delete it there: adopting never deletes an object");
  });
}

/**
 * Takes an object from the tool that made it, and gives it as it then is, ready for the apply. With `Adopt` that
 * apply drops what the tool set and the manifest lacks. With `AdoptIfSame` it changes nothing but the marks.
 */
export async function adopt(
  writer: ObjectWriter,
  desired: Desired,
  manifest: KubeObject,
  live: KubeObject,
): Promise<KubeObject> {
  const { ignored, settings } = desired;
  const ifSame = settings.existing === "AdoptIfSame";
  const paths = ifSame ? await pathsToChange(writer, manifest, ignored, live) : [];
  if (paths.length > 0) {
    throw refusal(
      `it already exists on the member, and differs at ${listPaths(paths)}; make them agree, or set \`apply.existing: Adopt\``,
    );
  }
  const trial = await tryTaking(writer, desired, live);
  const { uid, resourceVersion, labels = {}, annotations = {} } = live.metadata;
  const toolAnnotations = Object.keys(annotations).filter((name) => TOOL_ANNOTATION.test(name));
  const metadata = {
    uid,
    resourceVersion,
    managedFields: transferred(live, ifSame ? (ownEntry(trial)?.fieldsV1 ?? {}) : toolFields(live), isTool),
    annotations: Object.fromEntries(toolAnnotations.map((name) => [name, null])),
    labels: labels[MANAGED_BY] === "Helm" ? { [MANAGED_BY]: null } : {},
  };
  return writer.patch(live, { metadata });
}
