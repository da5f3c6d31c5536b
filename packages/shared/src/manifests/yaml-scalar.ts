import { isUtf8 } from "node:buffer";

/** kubectl's YAML is neither 1.1 nor 1.2, so no library's schema gives its values. */
export type Scalar = string | number | bigint | boolean | null;

function words(list: string, value: Scalar): [string, Scalar][] {
  return list.split(" ").map((word) => [word, value]);
}

const WORDS = new Map<string, Scalar>([
  ["", null],
  ...words("~ null Null NULL", null),
  ...words("y Y yes Yes YES true True TRUE on On ON", true),
  ...words("n N no No NO false False FALSE off Off OFF", false),
  ...words(".nan .NaN .NAN", Number.NaN),
  ...words(".inf .Inf .INF +.inf +.Inf +.INF", Infinity),
  ...words("-.inf -.Inf -.INF", -Infinity),
]);

const INTEGER = /^([-+]?)(?:(0x[\da-f]+|0o[0-7]+|0b[01]+|[1-9]\d*|0)|0([0-7]+))$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const FRACTION = /^\.\d+(_\d+)*(e[-+]?\d+)?$/i;
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;
const LONGEST_NUMBER = 1000;
const INT64 = 2n ** 63n;

function integerOf(digits: string): bigint | number | undefined {
  const [, sign, written, octal] = INTEGER.exec(digits) ?? [];
  if (sign === undefined) return undefined;
  const size = BigInt(written ?? `0o${octal}`);
  const value = sign === "-" ? -size : size;
  if (value >= -INT64 && value < INT64) return value;
  return sign === "" && value < 2n * INT64 ? Number(value) : undefined;
}

/** The value of unquoted text. Integers are bigints; dates and `1:30` stay text. */
export function plainScalar(text: string): Scalar {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (text.length > LONGEST_NUMBER || !(/^[-+\d]/.test(text) || FRACTION.test(text))) return text;
  const digits = text.replaceAll("_", "");
  return integerOf(digits) ?? (FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text);
}

/** The value of text with a tag such as `!!int`, or undefined if it is not of that type. */
export function taggedScalar(text: string, tag: string): Scalar | undefined {
  const value = plainScalar(text);
  switch (tag.replace(/^!<tag:yaml\.org,2002:(.*)>$/, "!!$1")) {
    case "!!null":
      return value === null ? null : undefined;
    case "!!bool":
      return typeof value === "boolean" ? value : undefined;
    case "!!int":
      return typeof value === "bigint" ? value : undefined;
    case "!!float":
      return typeof value === "bigint" || typeof value === "number" ? Number(value) : undefined;
    case "!!binary": {
      const encoded = text.replaceAll("\n", "");
      const bytes = Buffer.from(encoded, "base64");
      return BASE64.test(encoded) && encoded.length % 4 === 0 && isUtf8(bytes) ? bytes.toString() : undefined;
    }
    default:
      return text;
  }
}

/** A number that is a key is written as Go writes a 32-bit float. */
function floatKey(value: number): string {
  const single = Math.fround(value);
  if (Number.isNaN(single)) return ".nan";
  if (!Number.isFinite(single)) return single > 0 ? ".inf" : "-.inf";
  let digits = 1;
  while (Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  const short = Number(single.toPrecision(digits));
  if (short === 0 || (Math.abs(short) >= 1e-4 && Math.abs(short) < 1e6)) return String(short);
  return short.toExponential().replace(/e([-+])(\d)$/, "e$10$2");
}

/** The JSON key for a YAML key, or undefined if there is none. */
export function keyOf(value: unknown): string | undefined {
  if (typeof value === "number") return floatKey(value);
  if (typeof value === "string") return value;
  return typeof value === "bigint" || typeof value === "boolean" ? String(value) : undefined;
}
