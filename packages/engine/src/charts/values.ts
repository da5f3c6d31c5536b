// The values that a chart gets: from `valuesFrom`, then `values`, then a member's Overrides.
import { CHARTS, type ValuesSource } from "@fleetward/shared/api/chart";
import { isRecord, setField, stringAt, valueAt, type JsonRecord } from "@fleetward/shared/data/json";
import { UserError } from "@fleetward/shared/errors";
import { describeKey, objectKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { Budget, MIB, refusal } from "@fleetward/shared/manifests/limits";
import { Source } from "@fleetward/shared/manifests/source";
import { yamlDocuments } from "@fleetward/shared/manifests/yaml-stream";
import { covers, OverrideError, useOf } from "../render/overrides/apply.ts";
import type { ResolvedEntry } from "../render/overrides/resolve.ts";

const LIMITS = { bytes: 4 * MIB, values: 250_000, objects: Infinity, remedy: "use fewer values" };

/** As Helm merges files of values: maps merge, and all else replaces. A null stays, to delete the chart's default. */
export function mergeValues(base: JsonRecord, over: JsonRecord): JsonRecord {
  const merged = { ...base };
  for (const [key, value] of Object.entries(over)) {
    const under = valueAt(base, key);
    setField(merged, key, isRecord(under) && isRecord(value) ? mergeValues(under, value) : value);
  }
  return merged;
}

function bytesIn(object: KubeObject, key: string): Buffer | undefined {
  const [text, binary] = [stringAt(object, "data", key), stringAt(object, "binaryData", key)];
  if (text === undefined) return binary === undefined ? undefined : Buffer.from(binary, "base64");
  return Buffer.from(text, object.kind === "Secret" ? "base64" : "utf8");
}

export function valuesBudget(): Budget {
  return new Budget(LIMITS);
}

/** No error quotes the text. */
export function readValues(
  object: KubeObject,
  { key = "values.yaml", path }: ValuesSource,
  budget: Budget,
): JsonRecord {
  const [bytes, where] = [bytesIn(object, key), `${describeKey(objectKey(object))}, key ${key}`];
  if (!bytes) throw new UserError(`${where} is missing; add it, or correct spec.valuesFrom`);
  budget.spend("bytes", bytes.length, () => where);
  if (path !== undefined)
    return path
      .split(".")
      .reduceRight<unknown>((value, name) => ({ [name]: value }), String(bytes)) as JsonRecord;
  return yamlDocuments(new Source(bytes, where), 0, budget).reduce<JsonRecord>((values, { value }) => {
    if (value === null || isRecord(value)) return mergeValues(values, value ?? {});
    throw refusal(
      where,
      "this is not a map of values; for a single value, give the entry of valuesFrom a path",
    );
  }, {});
}

/** What a member's entries give one Chart, and the `useOf` each that does. Throws if one cannot be applied. */
export function overriddenValues(
  chart: KubeObject,
  entries: readonly ResolvedEntry[],
): { values: JsonRecord; used: string[] } {
  const result = { values: {}, used: [] as string[] };
  for (const resolved of entries.filter(({ entry }) => covers(entry.target, chart))) {
    const { target, values, ...others } = resolved.entry;
    if (resolved.error !== undefined) throw new OverrideError(resolved, resolved.error);
    // Passing over such an entry would send what its author meant to omit.
    const [other] = target?.kind === CHARTS.kind ? Object.keys(others) : [];
    if (other)
      throw new OverrideError(
        resolved,
        `${other} does not apply to a Chart; target the chart's objects, or use values`,
      );
    if (!values) continue;
    result.values = mergeValues(result.values, values);
    result.used.push(useOf(resolved));
  }
  return result;
}
