import { fail, type Meter } from "./meter.ts";
import { overload, type Overload } from "./overload.ts";
import { as, hasSurrogates, type Value } from "./values.ts";

const SPACE = /\p{White_Space}/u;
const ESCAPES: Record<string, string> = {
  "\x07": "a",
  "\b": "b",
  "\f": "f",
  "\n": "n",
  "\r": "r",
  "\t": "t",
  "\v": "v",
  "\\": "\\",
  '"': '"',
};

/** In code points, which is how CEL counts. */
export function lengthOf(text: string): number {
  if (!hasSurrogates(text)) return text.length;
  let length = 0;
  for (let at = 0; at < text.length; length++) at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
  return length;
}

/** Where a code point starts, in UTF-16 units. The end of the text is a position too. */
function offsetOf(text: string, index: bigint): number {
  if (index < 0n || index > lengthOf(text)) fail("index out of range");
  let at = 0;
  for (let left = Number(index); left > 0; left--) at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
  return at;
}

function substring(text: string, start: bigint, end: bigint): string {
  if (start > end) fail("index out of range");
  return text.slice(offsetOf(text, start), offsetOf(text, end));
}

/** At worst, a search compares all of `part` at each position. */
function chargeSearch(text: string, part: string, meter: Meter): void {
  meter.characters(Math.max(0, text.length - part.length) * Math.floor(part.length / 16));
}

function search(
  way: "indexOf" | "lastIndexOf",
  text: string,
  part: string,
  meter: Meter,
  from?: bigint,
): bigint {
  chargeSearch(text, part, meter);
  if (from !== undefined && from >= lengthOf(text)) return part === "" ? BigInt(lengthOf(text)) : -1n;
  const at = text[way](part, from === undefined ? undefined : offsetOf(text, from));
  return BigInt(at < 0 ? -1 : lengthOf(text.slice(0, at)));
}

/** Into at most `limit` parts, or into all if that is negative. */
function split(text: string, separator: string, limit: bigint, meter: Meter): string[] {
  if (limit === 0n || (text === "" && separator === "")) return [];
  chargeSearch(text, separator, meter);
  const parts: string[] = [];
  let start = 0;
  while (parts.length + 1 !== Number(limit)) {
    const next = start + ((text.codePointAt(start) ?? 0) > 0xffff ? 2 : 1);
    const end = separator === "" ? next : text.indexOf(separator, start);
    if (end < 0 || end >= text.length) break;
    meter.steps(1);
    parts.push(text.slice(start, end));
    start = end + separator.length;
  }
  return [...parts, text.slice(start)];
}

export function join(list: readonly Value[], separator: string, meter: Meter): string {
  meter.steps(list.length);
  const parts = list.map((item) => as(item, "string"));
  meter.characters(parts.reduce((sum, part) => sum + part.length + separator.length, 0));
  return parts.join(separator);
}

function replace(text: string, old: string, fresh: string, limit: bigint, meter: Meter): string {
  if (limit === 0n) return text;
  if (old !== "") return join(split(text, old, limit < 0n ? limit : limit + 1n, meter), fresh, meter);
  // The empty text is found before each character, and at the end.
  const parts = ["", ...split(text, "", limit, meter)];
  return join(limit < 0n || limit >= parts.length ? [...parts, ""] : parts, fresh, meter);
}

function trim(text: string, meter: Meter): string {
  let [start, end] = [0, text.length];
  for (; start < end && SPACE.test(text.charAt(start)); start++) meter.steps(1);
  for (; start < end && SPACE.test(text.charAt(end - 1)); end--) meter.steps(1);
  return text.slice(start, end);
}

function rewrite(text: string, parts: RegExp, meter: Meter, change: (part: string) => string): string {
  meter.steps(text.length / 2);
  return text.replace(parts, change);
}

export function quote(text: string, meter: Meter): string {
  return `"${rewrite(text, /[\p{Cc}\\"]/gu, meter, (char) => (ESCAPES[char] ? `\\${ESCAPES[char]}` : char))}"`;
}

export const STRINGS: Overload[] = [
  overload(".startsWith", ["string", "string"], "bool", ([text, part]) => text.startsWith(part)),
  overload(".endsWith", ["string", "string"], "bool", ([text, part]) => text.endsWith(part)),
  overload(".contains", ["string", "string"], "bool", ([text, part], meter) => {
    chargeSearch(text, part, meter);
    return text.includes(part);
  }),
  ...(["indexOf", "lastIndexOf"] as const).flatMap((way) => [
    overload(`.${way}`, ["string", "string"], "int", ([text, part], meter) => search(way, text, part, meter)),
    overload(`.${way}`, ["string", "string", "int"], "int", ([text, part, from], meter) =>
      search(way, text, part, meter, from),
    ),
  ]),
  overload(".charAt", ["string", "int"], "string", ([text, at]) =>
    at === BigInt(lengthOf(text)) ? "" : substring(text, at, at + 1n),
  ),
  overload(".substring", ["string", "int"], "string", ([text, start]) => text.slice(offsetOf(text, start))),
  overload(".substring", ["string", "int", "int"], "string", (args) => substring(...args)),
  overload(".lowerAscii", ["string"], "string", ([text], meter) =>
    rewrite(text, /[A-Z]+/g, meter, (part) => part.toLowerCase()),
  ),
  overload(".upperAscii", ["string"], "string", ([text], meter) =>
    rewrite(text, /[a-z]+/g, meter, (part) => part.toUpperCase()),
  ),
  overload(".trim", ["string"], "string", ([text], meter) => trim(text, meter)),
  overload(".split", ["string", "string"], "list", (args, meter) => split(...args, -1n, meter)),
  overload(".split", ["string", "string", "int"], "list", (args, meter) => split(...args, meter)),
  overload(".join", ["list"], "string", ([list], meter) => join(list, "", meter)),
  overload(".join", ["list", "string"], "string", (args, meter) => join(...args, meter)),
  overload(".replace", ["string", "string", "string"], "string", (args, meter) =>
    replace(...args, -1n, meter),
  ),
  overload(".replace", ["string", "string", "string", "int"], "string", (args, meter) =>
    replace(...args, meter),
  ),
  overload("strings.quote", ["string"], "string", ([text], meter) => quote(text, meter)),
];
