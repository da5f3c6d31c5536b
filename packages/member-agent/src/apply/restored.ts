import { ANNOTATION } from "@fleetward/shared/api/names";
import type { JsonRecord } from "@fleetward/shared/data/json";
import { ownsMarks } from "@fleetward/shared/guard/restored";
import { rulesFor } from "@fleetward/shared/kinds/index";
import { kindKey, objectKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { PENDING } from "../bindings/outcomes.ts";
import { fieldsOf, ownEntry, setOf, transferred, unionOf, without } from "../fields/ownership.ts";
import { releasePatch, restoredMarks } from "../objects/marks.ts";
import type { ObjectWriter } from "../objects/writer.ts";
import { tryTaking } from "./adopt.ts";
import type { Step } from "./context.ts";
import type { Desired } from "./desired.ts";
import type { Result } from "./result.ts";

/** Velero patches an object's old managers back just after creating it, and fails if the guard denies that. */
const MANAGERS_WAIT_MS = 5000;
const BUILT_IN_GROUP = /^([a-z]*|(networking|rbac\.authorization)\.k8s\.io)$/;
const COUNT = "/spec/replicas";
/** What an object runs or grants. Controllers keep their state elsewhere, as in annotations or a ConfigMap's data. */
const DECLARED = ["f:spec", "f:rules", "f:subjects"];

function hasOldManagers(live: KubeObject): boolean {
  const entry = ownEntry(live);
  return entry !== undefined && ownsMarks(entry);
}

/** The result while a backup tool may still be at work on an object. */
export function awaitRestorer({ clock, tracked }: Step, live: KubeObject): Result | undefined {
  const now = clock.now();
  if (!restoredMarks(live) || hasOldManagers(live)) return undefined;
  const { uid } = live.metadata;
  if (!tracked.restoring || tracked.restoring.uid !== uid)
    tracked.restoring = { uid, until: now + MANAGERS_WAIT_MS };
  const left = tracked.restoring.until - now;
  return left > 0 ? { outcomeOf: () => PENDING, againInMs: left } : undefined;
}

/**
 * The fields that an older version is to lose unless the manifest has them. Without the old managers, what the author
 * has dropped looks the same as what a controller added. So nothing is lost where it might not come back: on data,
 * custom resources, and what runs once.
 */
export function outdatedFields(live: KubeObject, { marks, ignored }: Desired): JsonRecord {
  const { data, finished } = rulesFor(kindKey(live));
  const isReplaceable = BUILT_IN_GROUP.test(parseObjectKey(objectKey(live)).group) && !data && !finished;
  const { annotations = {}, managedFields = [] } = live.metadata;
  const isOlder =
    annotations[ANNOTATION.hub] === marks.hub && annotations[ANNOTATION.digest] !== marks.digest;
  if (!isOlder || !isReplaceable || hasOldManagers(live) || ignored.some((path) => path !== COUNT)) return {};
  const fields = Object.entries(fieldsOf(managedFields.filter(ownsMarks)));
  const declared = Object.fromEntries(fields.filter(([name]) => DECLARED.includes(name)));
  return without(declared, setOf(["f:spec", "f:replicas"]));
}

/**
 * Takes the manifest's fields from the tool that restored an object, and gives the object ready for the apply. The
 * same write releases it, so its old marks never count, even if that apply fails.
 */
export async function takeRestored(
  writer: ObjectWriter,
  desired: Desired,
  live: KubeObject,
): Promise<KubeObject> {
  const marks = restoredMarks(live);
  if (!marks) return live;
  const trial = await tryTaking(writer, desired, live);
  const fields = unionOf(outdatedFields(live, desired), ownEntry(trial)?.fieldsV1);
  const { uid, resourceVersion } = live.metadata;
  const managedFields = transferred(live, fields, ownsMarks);
  const { metadata } = releasePatch(objectKey(live), uid, marks);
  return writer.patch(live, { metadata: { ...(metadata as JsonRecord), resourceVersion, managedFields } });
}
