import { fail, type Meter } from "./meter.ts";
import { overload, type Overload } from "./overload.ts";
import { join, quote } from "./strings.ts";
import { as, is, numberOf, typeOf, type Value } from "./values.ts";

const MAX_PRECISION = 100;
const BASES: Record<string, number> = { d: 10, b: 2, o: 8, x: 16, X: 16 };
/** Making a formatter for a number costs about this many steps. */
const DECIMAL_STEPS = 500;

/** `string` is CEL's conversion of that name. */
export function formatting(string: (value: Value, meter: Meter) => string): Overload {
  function nested(value: Value, meter: Meter): string {
    if (is(value, "string")) return quote(value, meter);
    if (is(value, "bytes")) return `b${quote(string(value, meter), meter)}`;
    if (is(value, "double")) return Number.isFinite(value) ? value.toFixed(6) : `"${string(value, meter)}"`;
    if (is(value, "timestamp") || is(value, "duration")) return `${value.type}("${string(value, meter)}")`;
    return plain(value, meter);
  }

  function plain(value: Value, meter: Meter): string {
    meter.steps(5);
    if (value === null) return "null";
    if (is(value, "type")) return value.value;
    if (is(value, "list")) {
      const items = value.map((item) => nested(item, meter));
      return `[${join(items, ", ", meter)}]`;
    }
    if (!is(value, "map")) return string(value, meter);
    const entries = [...value].map(([key, item]) => `${nested(key, meter)}:${nested(item, meter)}`);
    return `{${join(entries.sort(), ", ", meter)}}`;
  }

  function clause(verb: string, precision: number, value: Value, meter: Meter): string {
    if (verb === "s") return plain(value, meter);
    if (verb === "f" || verb === "e") return decimal(verb, precision, as(value, "double"), meter);
    const base = BASES[verb] ?? fail("the format has an unknown clause");
    const digits = digitsOf(value, base, meter);
    return verb === "X" ? digits.toUpperCase() : digits;
  }

  return overload(".format", ["string", "list"], "string", ([format, values], meter) => {
    let next = 0;
    return format.replace(/%(?:\.(\d+))?(.?)/gs, (whole, precision: string | undefined, verb: string) => {
      meter.steps(5);
      if (whole === "%%") return "%";
      const value = values[next++];
      if (value === undefined) fail("the format has more clauses than values");
      if (is(value, "string") || is(value, "bytes")) meter.characters(value.length);
      return clause(verb, Number(precision ?? 6), value, meter);
    });
  });
}

function decimal(verb: "f" | "e", precision: number, number: number, meter: Meter): string {
  if (verb === "e") fail("%e is not supported");
  if (precision > MAX_PRECISION) fail(`a precision may be ${MAX_PRECISION} at most`);
  meter.steps(DECIMAL_STEPS);
  const formatter = new Intl.NumberFormat("en-US", {
    minimumFractionDigits: precision,
    maximumFractionDigits: precision,
    roundingMode: "halfEven",
  });
  // Given a number, it would round the shortest text for it, and not its exact value.
  return formatter.format(number.toFixed(MAX_PRECISION) as `${number}`);
}

function digitsOf(value: Value, base: number, meter: Meter): string {
  const number = numberOf(value);
  if (typeof number === "bigint") return number.toString(base);
  if (base === 2 && is(value, "bool")) return value ? "1" : "0";
  if (base === 16 && (is(value, "string") || is(value, "bytes"))) {
    meter.characters(value.length * 6);
    return Buffer.from(value).toString("hex");
  }
  return fail(`the format's clause does not take ${typeOf(value)}`);
}
