import { cloneJson } from "@fleetward/shared/data/json";
import type { Dice } from "./dice.ts";
import type { Input } from "./target.ts";

/** Pieces that mean something to at least one of the syntaxes. */
const PIECES = [
  ...Array.from("{}[]()<>:,.=!@/\\\"'#&*|%?-_ \t\n\r\0\u001b\u0085\u2028\u202e\ufeffé😀"),
  ..."null true 1e999 -0 0x1f .inf 9007199254740993 \\ud800 \\u0000 __proto__ notin == <<: &a *a".split(" "),
  "\n---\n",
  "\n...\n",
  "\n%TAG ! a\n",
  "\n%YAML 9.9\n",
  "!!binary ",
  "!!int ",
  "!<",
  "|+9\n",
  "? ",
  "- ",
];
const KEYS = ["__proto__", "constructor", "toString", "length", "", "items", "kind", "type", "metadata"];
const VALUES = [null, true, 0, -1, 0.5, 1e308, JSON.rawJSON("9007199254740993"), "", "List", [], {}, [null]];

export function nested(depth: number, inner = "", [open, close] = ["[", "]"]): string {
  return open.repeat(depth) + inner + close.repeat(depth);
}

/** A JSON list of one item, repeated to fill about `bytes`. */
export function filled(item: string, bytes: number): string {
  return `[${`${item},`.repeat(bytes / (item.length + 1))}${item}]`;
}

/** Inserts, cuts, repeats and overwrites, with no regard for the syntax. */
export function mutateBytes(dice: Dice, input: Input): Buffer {
  let bytes = Buffer.from(input);
  do {
    const start = dice.below(bytes.length + 1);
    const span = bytes.subarray(start, start + 1 + dice.below(dice.pick([1, 8, 64])));
    const [head, tail] = [bytes.subarray(0, start), bytes.subarray(start + span.length)];
    const piece = Buffer.from(dice.pick(PIECES));
    const repeated = (part: Buffer) => Buffer.alloc(part.length * dice.pick([2, 3, 70, 300]), part);
    const edits = [
      () => [head],
      () => [head, tail],
      () => [head, piece, tail],
      () => [head, piece, span, tail],
      () => [head, repeated(piece), span, tail],
      () => [head, span.length > 0 ? repeated(span) : span, tail],
      () => [head, Buffer.of(dice.below(256)), bytes.subarray(start + 1)],
    ];
    bytes = Buffer.concat(dice.pick(edits)());
  } while (dice.oneIn(2));
  return bytes;
}

type Parent = Record<string, unknown>;

function placesIn(value: unknown): [Parent, string][] {
  if (typeof value !== "object" || value === null || JSON.isRawJSON(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => [[value as Parent, key], ...placesIn(item)]);
}

/** Changes one or two places in a copy, which stays JSON and so gets past the first checks. */
function mutateValue(dice: Dice, value: unknown): unknown {
  const root = { value: cloneJson(value) };
  const places = placesIn(root);
  for (let left = 1 + dice.below(2); left > 0; left--) {
    const [parent, key] = dice.pick(places);
    const old = parent[key] ?? null;
    const edits = [
      () => undefined,
      () => cloneJson(dice.pick(VALUES)),
      () => (typeof old === "string" ? mutateBytes(dice, old).toString() : JSON.stringify(old)),
      () => (Array.isArray(old) ? Array(dice.pick([0, 2, 11, 101, 1001])).fill(old[0] ?? null) : [old]),
      () => ({ ...(typeof old === "object" && old), [dice.pick(KEYS)]: cloneJson(dice.pick(VALUES)) }),
      () => JSON.parse(nested(dice.pick([2, 99, 201]), JSON.stringify(old))),
    ];
    parent[key] = dice.pick(edits)();
  }
  return root.value ?? null;
}

export function mutateJson(dice: Dice, value: unknown): Input {
  return dice.oneIn(3) ? mutateBytes(dice, JSON.stringify(value)) : JSON.stringify(mutateValue(dice, value));
}
