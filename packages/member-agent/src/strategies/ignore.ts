import { sameJson } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { Goal } from "../apply/goal.ts";
import { readMarks } from "../apply/marks.ts";
import type { ObjectWriter } from "../apply/writer.ts";
import { leaveAlone, ownershipWithout } from "../fields/ignored.ts";
import { ownEntry } from "../fields/ownership.ts";

/**
 * Finishes an apply. The agent stops owning the ignored fields, in one write that changes no value, so that
 * later applies can leave them out without deleting them. A mark that another manager holds is taken off.
 */
export async function handOver(writer: ObjectWriter, goal: Goal, answer: KubeObject): Promise<KubeObject> {
  const { marked, marks, ignored } = goal;
  const fields = ignored.length > 0 ? ownershipWithout(marked, answer, ignored) : undefined;
  const entry = ownEntry(answer);
  let object = answer;
  if (fields && entry) {
    const path = `/metadata/managedFields/${answer.metadata.managedFields?.indexOf(entry)}`;
    // A resource version would be outdated at once by the status that a controller writes to a new object.
    object = await writer.patch(answer, [
      { op: "test", path: "/metadata/uid", value: answer.metadata.uid },
      { op: "test", path, value: entry },
      { op: "replace", path: `${path}/fieldsV1`, value: fields },
    ]);
  }
  return sameJson(readMarks(object), marks) ? object : writer.remark(object, marks);
}

/**
 * Updates a placed object in all but its ignored fields. With none, that is one request. With `exact`, it
 * fails unless the object is still the version in `ours`.
 */
export async function update(
  writer: ObjectWriter,
  goal: Goal,
  ours: KubeObject,
  { exact = false } = {},
): Promise<KubeObject> {
  const { marked, ignored } = goal;
  const live = ignored.length > 0 ? await writer.reread(ours, marked.apiVersion, { unchanged: exact }) : ours;
  const { manifest, copied } = leaveAlone(marked, live, ignored);
  const { uid, resourceVersion } = live.metadata;
  return handOver(
    writer,
    goal,
    await writer.update(manifest, copied || exact ? { uid, resourceVersion } : { uid }),
  );
}
