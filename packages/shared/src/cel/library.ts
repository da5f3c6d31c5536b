import { formatting } from "./format.ts";
import { lists } from "./lists.ts";
import { fail, type Meter } from "./meter.ts";
import type { Overload } from "./overload.ts";
import { PATTERNS } from "./patterns.ts";
import { QUANTITIES } from "./quantities.ts";
import { STANDARD } from "./standard.ts";
import { STRINGS } from "./strings.ts";
import { TIMES } from "./times.ts";
import { as, typeOf, type Type, type Value } from "./values.ts";

const LIBRARY = Map.groupBy(
  [
    ...STANDARD,
    ...TIMES,
    ...STRINGS,
    ...PATTERNS,
    ...QUANTITIES,
    ...lists((a, b, meter) => call("+", [a, b], meter)),
    formatting((value, meter) => as(call("string", [value], meter), "string")),
  ],
  ({ name }) => name,
);

function accepts({ parameters }: Overload, types: readonly Type[]): boolean {
  return (
    parameters.length === types.length &&
    parameters.every((type, at) => type === "dyn" || types[at] === "dyn" || type === types[at])
  );
}

function noOverload(name: string, types: readonly Type[]): never {
  const shown = name.replace(/^\./, "");
  return fail(
    LIBRARY.has(name) ? `${shown} does not take (${types.join(", ")})` : `unknown function ${shown}`,
  );
}

/** What a call gives, as far as the types of its arguments tell. */
export function resultOf(name: string, types: readonly Type[]): Type {
  const [first, ...others] = LIBRARY.get(name)?.filter((form) => accepts(form, types)) ?? [];
  if (!first) noOverload(name, types);
  return others.every(({ result }) => result === first.result) ? first.result : "dyn";
}

export function call(name: string, args: Value[], meter: Meter): Value {
  const types = args.map(typeOf);
  const form = LIBRARY.get(name)?.find((candidate) => accepts(candidate, types)) ?? noOverload(name, types);
  meter.steps(1);
  for (const [at, arg] of args.entries()) {
    const isText = typeof arg === "string" || arg instanceof Uint8Array;
    if (isText && form.parameters[at] !== "dyn") meter.characters(arg.length);
  }
  return form.run(args, meter);
}
