import { fail, type Meter } from "./meter.ts";
import { overload, type Overload } from "./overload.ts";
import { as, compare, equal, includes, optional, type Value } from "./values.ts";

function extreme(list: readonly Value[], sign: number, meter: Meter): Value {
  if (list.length === 0) fail("the list is empty");
  return list.reduce((best, item) => (compare(item, best, meter) * sign > 0 ? item : best));
}

function flatten(list: readonly Value[], depth: bigint, meter: Meter): Value[] {
  if (depth < 0n) fail("the depth is negative");
  meter.steps(list.length);
  return list.flatMap((item) => {
    if (!Array.isArray(item) || depth === 0n) return [item];
    const items = flatten(item, depth - 1n, meter);
    meter.steps(items.length);
    return items;
  });
}

function distinct(list: readonly Value[], meter: Meter): Value[] {
  const kept: Value[] = [];
  for (const item of list) if (!includes(kept, item, meter)) kept.push(item);
  return kept;
}

function containsAll(list: readonly Value[], items: readonly Value[], meter: Meter): boolean {
  return items.every((item) => includes(list, item, meter));
}

/** The list and set libraries. `add` is CEL's `+`. */
export function lists(add: (a: Value, b: Value, meter: Meter) => Value): Overload[] {
  return [
    overload(".sum", ["list"], "dyn", ([list], meter) =>
      list.length === 0 ? 0n : list.reduce((sum, item) => add(sum, item, meter)),
    ),
    overload(".min", ["list"], "dyn", ([list], meter) => extreme(list, -1, meter)),
    overload(".max", ["list"], "dyn", ([list], meter) => extreme(list, 1, meter)),
    overload(".isSorted", ["list"], "bool", ([list], meter) =>
      list.every((item, at) => compare(list[at - 1] ?? item, item, meter) <= 0),
    ),
    overload(".indexOf", ["list", "dyn"], "int", ([list, value], meter) =>
      BigInt(list.findIndex((item) => equal(item, value, meter))),
    ),
    overload(".lastIndexOf", ["list", "dyn"], "int", ([list, value], meter) =>
      BigInt(list.findLastIndex((item) => equal(item, value, meter))),
    ),
    overload(".first", ["list"], "optional", ([list]) => optional(list[0])),
    overload(".last", ["list"], "optional", ([list]) => optional(list.at(-1))),
    overload(".slice", ["list", "int", "int"], "list", ([list, start, end], meter) => {
      if (start < 0n || start > end || end > list.length) fail("index out of range");
      meter.steps(Number(end - start));
      return list.slice(Number(start), Number(end));
    }),
    overload(".reverse", ["list"], "list", ([list], meter) => {
      meter.steps(list.length);
      return list.toReversed();
    }),
    overload(".sort", ["list"], "list", ([list], meter) => {
      meter.steps(list.length);
      return list.toSorted((a, b) => compare(a, b, meter));
    }),
    overload(".distinct", ["list"], "list", ([list], meter) => distinct(list, meter)),
    overload(".flatten", ["list"], "list", ([list], meter) => flatten(list, 1n, meter)),
    overload(".flatten", ["list", "int"], "list", (args, meter) => flatten(...args, meter)),
    overload("lists.range", ["int"], "list", ([count], meter) => {
      const length = Math.max(0, Number(count));
      meter.steps(length);
      return Array.from({ length }, (_, at) => BigInt(at));
    }),
    ...["optional.unwrap", ".unwrapOpt"].map((name) =>
      overload(name, ["list"], "list", ([list], meter) => {
        meter.steps(list.length);
        return list.map((item) => as(item, "optional").value).filter((value) => value !== undefined);
      }),
    ),
    overload("sets.contains", ["list", "list"], "bool", (args, meter) => containsAll(...args, meter)),
    overload(
      "sets.equivalent",
      ["list", "list"],
      "bool",
      ([a, b], meter) => containsAll(a, b, meter) && containsAll(b, a, meter),
    ),
    overload(
      "sets.intersects",
      ["list", "list"],
      "bool",
      ([a, b], meter) => b.length > 0 && a.some((item) => includes(b, item, meter)),
    ),
  ];
}
