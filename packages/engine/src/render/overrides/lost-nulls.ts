import type { Override } from "@fleetward/shared/api/override";
import { isRecord, sameJson, valueAt } from "@fleetward/shared/data/json";
import { lastApplied } from "@fleetward/shared/kinds/authorship";

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === null ? [] : [[key, withoutNulls(item)]])),
  );
}

/** Whether an override means what it says only if it is applied on the server's side. */
export function mergesNulls({ spec }: Override): boolean {
  return spec.entries.some(
    ({ merge, values }) => !sameJson([merge, values], [merge, values].map(withoutNulls)),
  );
}

/** Remembered, since it is asked once for each member and a cached object never changes. */
const known = new WeakMap<Override, (string | undefined)[]>();

/**
 * By entry, what went wrong if plain `kubectl apply` changed its meaning. It drops every null before the schema sees
 * it, which turns a blank `clusters:` into all members. Only its own annotation still shows what was written.
 */
export function lostNulls(override: Override): (string | undefined)[] {
  const lost = known.get(override) ?? findLost(override);
  known.set(override, lost);
  return lost;
}

export function lostNull(was: unknown, is: unknown): boolean {
  return !sameJson(was, is) && sameJson(withoutNulls(was), is);
}

function findLost(override: Override): (string | undefined)[] {
  const applied = lastApplied(override);
  const { placements, entries } = override.spec;
  if (placements && lostNull(valueAt(applied, "spec", "placements"), placements))
    return entries.map(
      () => "spec.placements has a blank field, which would widen it; fill it in or take it out",
    );
  return entries.map((stored, index) => {
    const written = valueAt(applied, "spec", "entries", String(index));
    const field = ["clusters", "target", "merge", "values"].find((name) => {
      const [was, is] = [valueAt(written, name), valueAt(stored, name)];
      return was === null ? is === undefined && name !== "merge" && name !== "values" : lostNull(was, is);
    });
    if (field === "values") return "kubectl apply dropped a null from values; apply it with --server-side";
    if (field === "merge")
      return "kubectl apply dropped a null from merge; apply it with --server-side, or use a remove patch";
    return (
      field &&
      `${field} is blank, or has a blank field, which would widen the entry; fill it in or take it out`
    );
  });
}
