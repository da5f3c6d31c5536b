import {
  canonicalJson,
  isRecord,
  parseJson,
  recordAt,
  sameJson,
  valueAt,
  type JsonRecord,
} from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { ownEntry } from "./ownership.ts";
import { pointerTo } from "./pointer.ts";

/** A placed field that has another value in two versions of an object. */
interface ChangedField {
  pointer: string;
  /** Its path in a set of managed fields. */
  fields: string[];
  before: unknown;
  after: unknown;
}

/** Gives a function that turns a key of a set of managed fields into the name or index that it means in `value`. */
function stepsInto(value: unknown): (field: string) => string | undefined {
  if (!Array.isArray(value)) return (field) => (field.startsWith("f:") ? field.slice(2) : undefined);
  const indexes = new Map<string, Map<string, string>>();
  return (field) => {
    if (!/^[kv]:/.test(field)) return undefined;
    const key: unknown = parseJson(field.slice(2));
    const names = field.startsWith("k:") && isRecord(key) ? Object.keys(key) : undefined;
    const identify = (item: unknown): string =>
      canonicalJson(names?.map((name) => valueAt(item, name)) ?? item);
    const index = indexes.get(String(names)) ?? new Map(value.map((item, i) => [identify(item), String(i)]));
    indexes.set(String(names), index);
    return index.get(identify(key));
  };
}

function at(value: unknown, step: string | undefined): unknown {
  return step === undefined ? undefined : valueAt(value, step);
}

function childrenOf(owned: JsonRecord): string[] {
  return Object.keys(owned).filter((field) => field !== ".");
}

function ownFields(object: KubeObject): JsonRecord {
  const { "f:status": _status, ...owned } = ownEntry(object)?.fieldsV1 ?? {};
  return owned;
}

function project(owned: JsonRecord, value: unknown): unknown {
  if (Object.keys(owned).length === 0) return value;
  const stepOf = stepsInto(value);
  return childrenOf(owned).map((field) => project(recordAt(owned, field) ?? {}, at(value, stepOf(field))));
}

/**
 * The values of the fields that Fleetward has applied, in a form that is good only for a digest. A mutating webhook
 * can change one and leave its owner as it was, so the managed fields alone do not show every change.
 */
export function placedValues(object: KubeObject): unknown {
  const entry = ownEntry(object);
  if (!entry) return undefined;
  if (entry.apiVersion === object.apiVersion) return project(ownFields(object), object);
  // Another API version may have other names for the fields, so all of the content counts.
  const { status: _status, metadata, ...body } = object;
  return [metadata.labels, metadata.annotations, canonicalJson(body)];
}

/** The paths in a value of a set's highest members: its leaves, and the maps and items that it holds whole. */
export function pathsIn(fields: JsonRecord, value: unknown): string[][] {
  const stepOf = stepsInto(value);
  return childrenOf(fields).flatMap((field) => {
    const [step, below] = [stepOf(field), recordAt(fields, field) ?? {}];
    if (step === undefined) return [];
    const isWhole = "." in below || childrenOf(below).length === 0;
    return isWhole ? [[step]] : pathsIn(below, at(value, step)).map((path) => [step, ...path]);
  });
}

/** The fields that Fleetward owns after an apply, and that had another value before it. */
export function changedFields(before: KubeObject, after: KubeObject): ChangedField[] {
  const found: ChangedField[] = [];
  function walk(owned: JsonRecord, old: unknown, now: unknown, steps: string[], fields: string[]): void {
    if (sameJson(old, now)) return;
    if (fields.length > 0 && Object.keys(owned).length === 0)
      found.push({ pointer: pointerTo(steps), fields, before: old, after: now });
    const [stepBefore, stepAfter] = [stepsInto(old), stepsInto(now)];
    for (const field of childrenOf(owned)) {
      const step = stepAfter(field);
      if (step === undefined) continue;
      const below = recordAt(owned, field) ?? {};
      walk(below, at(old, stepBefore(field)), at(now, step), [...steps, step], [...fields, field]);
    }
  }
  walk(ownFields(after), before, after, [], []);
  return found;
}
