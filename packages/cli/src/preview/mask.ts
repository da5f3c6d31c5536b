import { isRecord, parseJson, sameJson, valueAt } from "@fleetward/shared/data/json";
import { kindKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";

const MASK = "***";

/** The other version of an object in a diff, and the word that marks values in which this one differs from it. */
export interface Contrast {
  json: string;
  mark: "before" | "after";
}

/** A manifest that is fit to print. The mask owes nothing to the value: even a digest would let it be guessed. */
export function masked(json: string, contrast?: Contrast): KubeObject {
  const object = parseJson(json) as KubeObject;
  if (kindKey(object) !== "/Secret") return object;
  const other = contrast && parseJson(contrast.json);
  const mask = (value: unknown, ...path: string[]): string => {
    const rival = valueAt(other, ...path);
    return rival === undefined || sameJson(value, rival) ? MASK : `${MASK} (${contrast?.mark})`;
  };
  for (const field of ["data", "stringData"]) {
    const values = object[field];
    if (values === undefined) continue;
    object[field] = isRecord(values)
      ? Object.fromEntries(Object.entries(values).map(([key, value]) => [key, mask(value, field, key)]))
      : mask(values, field);
  }
  return object;
}
