import { isUtf8 } from "node:buffer";
import { fail } from "./meter.ts";
import { overload, type Overload } from "./overload.ts";
import { lengthOf } from "./strings.ts";
import { compare, equal, includes, int, keyOf, numberOf, optional, typeOf, uint } from "./values.ts";
import type { Value } from "./values.ts";

const INTEGER_OPERATORS: Record<string, (a: bigint, b: bigint) => bigint> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => (b === 0n ? fail("division by zero") : a / b),
  "%": (a, b) => (b === 0n ? fail("division by zero") : a % b),
};

const OPERATORS = [
  ...Object.entries(INTEGER_OPERATORS).flatMap(([name, apply]) => [
    overload(name, ["int", "int"], "int", ([a, b]) => int(apply(a, b))),
    overload(name, ["uint", "uint"], "uint", ([a, b]) => uint(apply(a.value, b.value))),
  ]),
  overload("+", ["double", "double"], "double", ([a, b]) => a + b),
  overload("-", ["double", "double"], "double", ([a, b]) => a - b),
  overload("*", ["double", "double"], "double", ([a, b]) => a * b),
  overload("/", ["double", "double"], "double", ([a, b]) => a / b),
  overload("+", ["string", "string"], "string", ([a, b]) => a + b),
  overload("+", ["bytes", "bytes"], "bytes", ([a, b]) => Buffer.concat([a, b])),
  overload("+", ["list", "list"], "list", ([a, b], meter) => {
    meter.steps(a.length + b.length);
    return [...a, ...b];
  }),
  overload("-", ["int"], "int", ([a]) => int(-a)),
  overload("-", ["double"], "double", ([a]) => -a),
  overload("!", ["bool"], "bool", ([a]) => !a),
  overload("==", ["dyn", "dyn"], "bool", ([a, b], meter) => equal(a, b, meter)),
  overload("!=", ["dyn", "dyn"], "bool", ([a, b], meter) => !equal(a, b, meter)),
  overload("<", ["dyn", "dyn"], "bool", ([a, b], meter) => compare(a, b, meter) < 0),
  overload("<=", ["dyn", "dyn"], "bool", ([a, b], meter) => compare(a, b, meter) <= 0),
  overload(">", ["dyn", "dyn"], "bool", ([a, b], meter) => compare(a, b, meter) > 0),
  overload(">=", ["dyn", "dyn"], "bool", ([a, b], meter) => compare(a, b, meter) >= 0),
  overload("in", ["dyn", "list"], "bool", ([item, list], meter) => includes(list, item, meter)),
  overload("in", ["dyn", "map"], "bool", ([key, map], meter) => map.has(keyOf(key, meter))),
  ...["size", ".size"].flatMap((name) => [
    overload(name, ["string"], "int", ([text]) => BigInt(lengthOf(text))),
    overload(name, ["bytes"], "int", ([bytes]) => BigInt(bytes.length)),
    overload(name, ["list"], "int", ([list]) => BigInt(list.length)),
    overload(name, ["map"], "int", ([map]) => BigInt(map.size)),
  ]),
];

function parseInteger(text: string, form: RegExp): bigint {
  return text.length <= 64 && form.test(text) ? BigInt(text) : fail("the text is not an integer");
}

function truncate(number: number): bigint {
  return Number.isFinite(number) ? BigInt(Math.trunc(number)) : fail("integer overflow");
}

function parseDouble(text: string): number {
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  if (/^nan$/i.test(text)) return NaN;
  const number = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : NaN;
  return Number.isFinite(number) ? number : fail("the text is not a number");
}

function parseBool(text: string): boolean {
  if (["1", "t", "T", "true", "True", "TRUE"].includes(text)) return true;
  return ["0", "f", "F", "false", "False", "FALSE"].includes(text) ? false : fail("the text is not a bool");
}

/** As Go's `%g` prints it. */
function doubleText(number: number): string {
  if (!Number.isFinite(number)) return Number.isNaN(number) ? "NaN" : `${number < 0 ? "-" : "+"}Inf`;
  const size = Math.abs(number);
  return size === 0 || (size >= 1e-4 && size < 1e6)
    ? String(number)
    : number.toExponential().replace(/(?<=e[+-])\d$/, "0$&");
}

const CONVERSIONS = [
  ...(["bool", "int", "uint", "double", "string", "bytes", "timestamp", "duration", "dyn"] as const).map(
    (type) => overload(type, [type], type, ([value]) => value),
  ),
  overload("type", ["dyn"], "type", ([value]) => ({ type: "type" as const, value: typeOf(value) })),
  overload("bool", ["string"], "bool", ([text]) => parseBool(text)),
  overload("int", ["uint"], "int", ([{ value }]) => int(value)),
  overload("int", ["double"], "int", ([number]) => int(truncate(number))),
  overload("int", ["string"], "int", ([text]) => int(parseInteger(text, /^[+-]?\d+$/))),
  overload("uint", ["int"], "uint", ([value]) => uint(value)),
  overload("uint", ["double"], "uint", ([number]) => uint(number < 0 ? -1n : truncate(number))),
  overload("uint", ["string"], "uint", ([text]) => uint(parseInteger(text, /^\d+$/))),
  overload("double", ["int"], "double", ([value]) => Number(value)),
  overload("double", ["uint"], "double", ([{ value }]) => Number(value)),
  overload("double", ["string"], "double", ([text]) => parseDouble(text)),
  overload("string", ["bool"], "string", ([value]) => String(value)),
  overload("string", ["int"], "string", ([value]) => String(value)),
  overload("string", ["uint"], "string", ([{ value }]) => String(value)),
  overload("string", ["double"], "string", ([number]) => doubleText(number)),
  overload("string", ["bytes"], "string", ([bytes]) =>
    isUtf8(bytes) ? Buffer.from(bytes).toString() : fail("the bytes are not UTF-8"),
  ),
  overload("bytes", ["string"], "bytes", ([text]) => Buffer.from(text)),
];

function isZero(value: Value): boolean {
  if (!value || numberOf(value) === 0n) return true;
  if (typeof value !== "object") return false;
  if ("type" in value) return value.type === "duration" && value.value === 0n;
  return (value instanceof Map ? value.size : value.length) === 0;
}

const OPTIONALS = [
  overload("optional.none", [], "optional", () => optional()),
  overload("optional.of", ["dyn"], "optional", ([value]) => optional(value)),
  overload("optional.ofNonZeroValue", ["dyn"], "optional", ([value]) =>
    optional(isZero(value) ? undefined : value),
  ),
  overload(".hasValue", ["optional"], "bool", ([{ value }]) => value !== undefined),
  overload(".value", ["optional"], "dyn", ([{ value }]) =>
    value === undefined ? fail("the optional has no value") : value,
  ),
];

export const STANDARD: Overload[] = [...OPERATORS, ...CONVERSIONS, ...OPTIONALS];
