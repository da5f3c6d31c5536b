import { fail, LimitError, type Meter } from "./meter.ts";
import { overload, type Overload } from "./overload.ts";
import type { Quantity } from "./values.ts";

const ONE = 10n ** 9n;
const MAX_INT = 2n ** 63n - 1n;
/** Of the digits and of the exponent. Past it, the arithmetic itself would be costly. */
const MAX_SIZE = 100;
const FORM = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;

function parse(text: string, meter: Meter): Quantity | undefined {
  meter.steps(20);
  const match = text === "" ? null : FORM.exec(text);
  if (!match) return undefined;
  const [, sign, integer = "", fraction = "", binary, decimal, power = "0"] = match;
  const exponent = decimal ? ("num kMGTPE".indexOf(decimal) - 3) * 3 : Number(power);
  if (text.length > MAX_SIZE || Math.abs(exponent) > MAX_SIZE)
    throw new LimitError(`a quantity's length or exponent is over ${MAX_SIZE}`);
  const bits = binary ? ("KMGTPE".indexOf(binary) + 1) * 10 : 0;
  const digits = BigInt(integer + fraction) << BigInt(bits);
  const scale = exponent - fraction.length;
  const unit = 10n ** BigInt(Math.abs(scale + 9));
  // Kubernetes rounds up to a billionth, and caps a binary quantity.
  const exact = scale + 9 >= 0 ? digits * unit : (digits + unit - 1n) / unit;
  const size = binary && exact > MAX_INT * ONE ? MAX_INT * ONE : exact;
  const precision = (integer.replace(/^0+/, "").length || 1) + fraction.length;
  const whole = scale >= 0 && precision <= (binary ? 14 - (bits * 3) / 10 : 18);
  return { type: "quantity", value: sign === "-" ? -size : size, whole };
}

function isInteger({ value, whole }: Quantity): boolean {
  return whole && BigInt.asIntN(64, value / ONE) === value / ONE;
}

function signOf(value: bigint): bigint {
  return BigInt(Math.sign(Number(value)));
}

function plus(a: Quantity, value: bigint, whole: boolean): Quantity {
  return { type: "quantity", value: a.value + value, whole: a.whole && whole };
}

export const QUANTITIES: Overload[] = [
  overload(
    "quantity",
    ["string"],
    "quantity",
    ([text], meter) => parse(text, meter) ?? fail("the text is not a quantity"),
  ),
  overload("isQuantity", ["string"], "bool", ([text], meter) => parse(text, meter) !== undefined),
  overload(".isInteger", ["quantity"], "bool", ([a]) => isInteger(a)),
  overload(".asInteger", ["quantity"], "int", ([a]) =>
    isInteger(a) ? a.value / ONE : fail("the quantity is not an integer"),
  ),
  overload(".asApproximateFloat", ["quantity"], "double", ([a]) => Number(`${a.value}e-9`)),
  // Kubernetes documents the method, and implements the function.
  ...["sign", ".sign"].map((name) => overload(name, ["quantity"], "int", ([a]) => signOf(a.value))),
  overload(".compareTo", ["quantity", "quantity"], "int", ([a, b]) => signOf(a.value - b.value)),
  overload(".isGreaterThan", ["quantity", "quantity"], "bool", ([a, b]) => a.value > b.value),
  overload(".isLessThan", ["quantity", "quantity"], "bool", ([a, b]) => a.value < b.value),
  overload(".add", ["quantity", "quantity"], "quantity", ([a, b]) => plus(a, b.value, b.whole)),
  overload(".sub", ["quantity", "quantity"], "quantity", ([a, b]) => plus(a, -b.value, b.whole)),
  overload(".add", ["quantity", "int"], "quantity", ([a, b]) => plus(a, b * ONE, true)),
  overload(".sub", ["quantity", "int"], "quantity", ([a, b]) => plus(a, -b * ONE, true)),
];
