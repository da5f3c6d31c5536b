// An apply removes only what its own manager owns. So at the end of an unlock the agent first takes over the fields that
// were written by hand, and its next apply then drops those that the manifest lacks, in the same write as all other repairs.
import { ANNOTATION, REASON } from "@fleetward/shared/api/names";
import type { UnlockRequest } from "@fleetward/shared/api/unlock";
import { isRecord, recordAt, stringAt, type JsonRecord } from "@fleetward/shared/data/json";
import { rulesFor } from "@fleetward/shared/kinds/index";
import { kindKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { isRemoving, type Assignment, type TrackedObject } from "../bindings/state.ts";
import { transferred, without } from "../fields/ownership.ts";
import { isUnder } from "../fields/pointer.ts";
import { ObjectProblem } from "../objects/errors.ts";
import { readMarks, releasePatch, restoredMarks } from "../objects/marks.ts";
import { entriesByHand, fieldsByHand, STAYING } from "./by-hand.ts";
import { isUnchanged, readAsApplied, type ObjectAccess } from "./ledger.ts";

/** On an object that holds data, a field such as a claim's volume or a finalizer may be what keeps that data. */
const ABOUT_DATA = { "f:spec": {}, "f:metadata": { "f:finalizers": {}, "f:ownerReferences": {} } };

/** The paths of a set's leaves, as the annotation of controllers' additions spells them. */
function leavesOf(fields: unknown, path = ""): string[] {
  const below = Object.entries(isRecord(fields) ? fields : {}).filter(([field]) => field !== ".");
  return below.length === 0
    ? [path]
    : below.flatMap(([field, set]) => leavesOf(set, `${path}/${field.slice(2)}`));
}

/** A list that was edited by hand may have other items at the indexes at which controllers' additions are recorded. */
function additionsOutside(fields: JsonRecord, { metadata }: KubeObject): JsonRecord {
  const edited = leavesOf(fields);
  const kept = metadata.annotations?.[ANNOTATION.added]?.split("\n").filter((path) => !isUnder(path, edited));
  return kept ? { annotations: { [ANNOTATION.added]: kept.join("\n") || null } } : {};
}

/** Kubernetes deletes a volume without a claim as soon as its reclaim policy allows. */
function checkVolume(live: KubeObject, assignment: Assignment): void {
  const policy = (object: unknown): string | undefined =>
    stringAt(object, "spec", "persistentVolumeReclaimPolicy");
  if (kindKey(live) !== "/PersistentVolume" || stringAt(live, "status", "phase") !== "Released") return;
  const manifest = assignment.delivered?.manifest;
  // A restarted agent may get the manifest only later, and would then apply it unchecked.
  const mayDelete = manifest ? policy(manifest) === "Delete" : !isRemoving(assignment);
  if (policy(live) !== "Retain" || !mayDelete) return;
  throw new ObjectProblem(
    REASON.unlocked,
    "its claim is gone, so the hub's reclaim policy could delete it; bind it again, or set Retain on the hub",
  );
}

/** The metadata that lets the placement take an object which was made by hand in place of its own. Undefined if it may not. */
function asReplacement(
  live: KubeObject,
  { key, seen }: TrackedObject,
  { since }: UnlockRequest,
): JsonRecord | undefined {
  const { uid, creationTimestamp = "", ownerReferences = [] } = live.metadata;
  const marks = seen?.marks ?? restoredMarks(live);
  const isNew = Date.parse(creationTimestamp) >= Date.parse(since);
  if (!marks || !isNew || ownerReferences.some(({ controller }) => controller)) return undefined;
  const provenance = rulesFor(kindKey(live)).data ? "Adopted" : marks.provenance;
  return recordAt(releasePatch(key, uid, { ...marks, provenance }), "metadata");
}

/** Readies an object for the apply that returns it to what the hub wants. It changes none of its content. */
export async function takeBack(
  access: ObjectAccess,
  assignment: Assignment,
  tracked: TrackedObject,
  request: UnlockRequest,
): Promise<void> {
  const ours = access.live.get(tracked.key);
  if (ours && isUnchanged(tracked, ours, request.since)) return;
  const live = await readAsApplied(access.writer, assignment);
  if (!live || live.metadata.deletionTimestamp) return;
  checkVolume(live, assignment);
  const marks = readMarks(live);
  // Only what the guard would have refused is undone.
  if (marks?.unguarded) return;
  const entries = entriesByHand(live, request);
  const written = without(fieldsByHand(live, request), STAYING);
  const fields = rulesFor(kindKey(live)).data ? without(written, ABOUT_DATA) : written;
  const changes = marks ? additionsOutside(fields, live) : asReplacement(live, tracked, request);
  if (!changes || entries.length === 0 || (marks && Object.keys(fields).length === 0)) return;
  const { uid, resourceVersion } = live.metadata;
  const managedFields = transferred(live, fields, (entry) => entries.includes(entry));
  access.live.observe(
    await access.writer.patch(live, { metadata: { ...changes, uid, resourceVersion, managedFields } }),
  );
}
