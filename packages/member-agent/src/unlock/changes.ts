// What was changed on one object during an unlock, in a form that is fit for the hub's status.
import { GROUP } from "@fleetward/shared/api/names";
import { UNLOCK_LIMITS, type HandChange } from "@fleetward/shared/api/unlock";
import { cloneJson, sameJson, valueAt, type JsonRecord } from "@fleetward/shared/data/json";
import { sortedBy } from "@fleetward/shared/data/order";
import { truncate } from "@fleetward/shared/errors";
import { LAST_APPLIED } from "@fleetward/shared/kinds/authorship";
import { BUILT_IN_GROUP } from "@fleetward/shared/kinds/built-in";
import { describeKey, kindKey, objectKey } from "@fleetward/shared/kube/object-key";
import { groupOf, type KubeObject } from "@fleetward/shared/kube/resource";
import { REDACTED, redactEnv } from "@fleetward/shared/redaction/env";
import { leftToOthers } from "../fields/ignored.ts";
import { pathsIn } from "../fields/placed.ts";
import { isUnder, pointerTo, stepsOf } from "../fields/pointer.ts";
import { rewrittenPaths } from "../fields/rewritten.ts";

const UNLISTED = [`/metadata/annotations/${GROUP}~1`, pointerTo(["metadata", "annotations", LAST_APPLIED])];
/** Kubernetes gives these a meaning that leaves no room for a password. */
const HARMLESS = /^\/spec\/(.*\/)?[cC]ontainers\/\d+\/(image|resources(\/.*)?)$/;
/** The same, as a number or a boolean. A custom resource's `replicas` may be a list of servers with their logins. */
const HARMLESS_IF_PLAIN = /^\/spec\/(.*\/)?(replicas|suspend|paused)$/;

export interface Comparison {
  live: KubeObject;
  /** The manifest that the object was given, if it is still known. */
  manifest: KubeObject | undefined;
  /** The set of the fields that were written by hand. */
  byHand: JsonRecord;
  /** The paths at which the member may differ from the manifest anyway. */
  tolerated: readonly string[];
  /** Whether the manifest comes from an envelope or a chart, which may have put Secret data anywhere in it. */
  isPacked: boolean;
}

/** The path in `to` of what is at this path in `from`. List items are matched by name, since one that is added shifts the others. */
function counterpart(steps: readonly string[], from: unknown, to: unknown): string[] {
  const [step, ...rest] = steps;
  if (step === undefined) return [];
  const name = Array.isArray(from) ? valueAt(from, step, "name") : undefined;
  const isNamed = (item: unknown): boolean => valueAt(item, "name") === name;
  const isKey = name !== undefined && Array.isArray(from) && from.filter(isNamed).length === 1;
  const other = isKey && Array.isArray(to) ? String(to.findIndex(isNamed)) : step;
  return [other, ...counterpart(rest, valueAt(from, step), valueAt(to, other))];
}

/** The paths of the list items and fields that `wanted` has at this path and `live` lacks, or else the path itself. */
function narrowed(steps: string[], manifest: KubeObject, live: KubeObject): string[][] {
  const wanted = valueAt(manifest, ...steps);
  if (!Array.isArray(wanted) || !wanted.every((item) => valueAt(item, "name") !== undefined)) return [steps];
  const lost = Object.keys(wanted)
    .map((index) => [...steps, index])
    .filter((item) => valueAt(live, ...counterpart(item, manifest, live)) === undefined);
  return lost.length > 0 ? lost : [steps];
}

/** Both versions without the values of environment variables. They are searched together, as one may repeat the other's. */
function redacted(before: KubeObject | undefined, after: KubeObject): { before?: unknown; after: unknown } {
  const { name, namespace } = after.metadata;
  const { managedFields: _fields, ...metadata } = after.metadata;
  const both = cloneJson({ ...after, metadata: { name, namespace }, before, after: { ...after, metadata } });
  redactEnv(both);
  return both;
}

/** Whether a value cannot be secret. A custom resource may keep a key in any text. */
function mayShow({ live, isPacked }: Comparison, path: string, value: unknown): boolean {
  if (value === undefined || value === REDACTED) return false;
  const isPlain = typeof value === "number" || typeof value === "boolean";
  if (HARMLESS.test(path) || (isPlain && HARMLESS_IF_PLAIN.test(path))) return true;
  return !isPacked && (isPlain || BUILT_IN_GROUP.test(groupOf(live.apiVersion)));
}

export function changesIn(comparison: Comparison): HandChange[] {
  const { live, manifest, byHand, tolerated } = comparison;
  const written = pathsIn(byHand, live).map((to) => ({ to, from: counterpart(to, live, manifest) }));
  const covered = written.map(({ from }) => pointerTo(from));
  // Nobody owns what was removed, and a write to `/scale` may leave no owner either.
  const lost = manifest
    ? rewrittenPaths(manifest, live, leftToOthers(manifest, tolerated))
        .flatMap((pointer) => narrowed(stepsOf(pointer), manifest, live))
        .filter((from) => !isUnder(pointerTo(from), covered))
        .map((from) => ({ from, to: counterpart(from, manifest, live) }))
    : [];
  const safe = kindKey(live) === "/Secret" ? undefined : redacted(manifest, live);
  const changes = [...written, ...lost].flatMap(({ from, to }): HandChange[] => {
    const [before, after] = [valueAt(manifest, ...from), valueAt(live, ...to)];
    const path = pointerTo(after === undefined ? from : to);
    if (sameJson(before, after) || UNLISTED.some((start) => path.startsWith(start))) return [];
    const show = (value: unknown): string | undefined =>
      mayShow(comparison, path, value)
        ? truncate(JSON.stringify(value), UNLOCK_LIMITS.valueLength)
        : undefined;
    const kept = before === undefined && manifest ? "Added" : "Changed";
    return [
      {
        object: describeKey(objectKey(live)),
        action: after === undefined ? "Removed" : kept,
        path: truncate(path, UNLOCK_LIMITS.pathLength),
        from: show(valueAt(safe?.before, ...from)),
        to: show(valueAt(safe?.after, ...to)),
      },
    ];
  });
  return sortedBy(changes, ({ path = "" }) => path);
}

/** The first changes of each object, in turns, so that one object with many hides no other. */
export function firstChanges(byObject: readonly HandChange[][]): HandChange[] {
  const { changes: most } = UNLOCK_LIMITS;
  const groups = sortedBy(byObject, ([first]) => first?.object ?? "").slice(0, most);
  const turns = Array.from({ length: most }, (_, turn) => groups.flatMap((group) => group[turn] ?? []));
  const chosen = new Set(turns.flat().slice(0, most));
  return groups.flatMap((group) => group.filter((change) => chosen.has(change)));
}
