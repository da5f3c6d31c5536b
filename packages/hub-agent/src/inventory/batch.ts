// Checked by hand, since the schema library would add a large share to the worker's memory.
import { inflateRawSync } from "node:zlib";
import { isRecord, parseJson, stringAt, type JsonRecord } from "@fleetward/shared/data/json";
import { groupOf } from "@fleetward/shared/kube/resource";
import type { InventoryBatch } from "@fleetward/shared/link/inventory";
import { INVENTORY_LIMITS as LIMITS } from "@fleetward/shared/link/inventory-frames";

const MAX_DEPTH = 100;
/** An API server takes 10,000 levels, so only a batch that none could have held is malformed. */
const ABSURD_DEPTH = 10_100;
const MAX_VALUES = 600_000;
const [QUOTE, BACKSLASH, COMMA, SPACE, OPEN, CLOSE] = Buffer.from('"\\, {}');

/** A batch that breaks the protocol. Its message quotes nothing from the batch. */
export class MalformedBatch extends Error {}
/** A batch with so many small values that parsing it could exhaust the heap. */
export class DenseBatch extends Error {}

/**
 * Empties what is nested too deeply for recursive code, in place. Any user of a member can make such an object,
 * and that must not cost the member its link.
 */
function bound(json: Buffer): void {
  let [depth, values, cut] = [0, 0, 0];
  for (let i = 0; i < json.length; i++) {
    const byte = json[i] ?? 0;
    if (byte === QUOTE) {
      for (i++; i < json.length && json[i] !== QUOTE; i++) if (json[i] === BACKSLASH) i++;
    } else if (byte === COMMA) values++;
    // Square brackets differ from curly ones in this bit alone.
    else if ((byte | 0x20) === OPEN) {
      values++;
      if (++depth === MAX_DEPTH) cut = i + 1;
      if (depth > ABSURD_DEPTH) throw new MalformedBatch("it is nested too deeply");
    } else if ((byte | 0x20) === CLOSE && depth-- === MAX_DEPTH) json.fill(SPACE ?? 0, cut, i);
  }
  if (depth !== 0) throw new MalformedBatch("it is not JSON");
  if (values > MAX_VALUES) throw new DenseBatch(`a batch has more than ${MAX_VALUES} values`);
}

type Check = (value: unknown) => boolean;
const text: Check = (value) => typeof value === "string";
const word: Check = (value) => typeof value === "string" && value.length <= 512;
const flag: Check = (value) => typeof value === "boolean";
const kind: Check = (value) => word(value) && /^[^/]*\/[^/]+$/.test(value as string);
const list =
  (item: Check, most: number): Check =>
  (value) =>
    Array.isArray(value) && value.length <= most && value.every(item);
const texts =
  (length: number): Check =>
  (value) =>
    list(text, length)(value) && (value as unknown[]).length === length;
const object: Check = (value) =>
  Boolean(stringAt(value, "apiVersion") && stringAt(value, "kind") && stringAt(value, "metadata", "name"));

function badField(value: JsonRecord, shape: Record<string, Check>): string | undefined {
  return Object.entries(shape).find(([name, check]) => !check(value[name]))?.[0];
}

const SHARED_KIND = { kind, apiVersion: word, plural: word, namespaced: flag, aliases: list(word, 64) };
const SHAPES: Record<InventoryBatch["op"], Record<string, Check>> = {
  kinds: {
    kinds: list((value) => isRecord(value) && !badField(value, SHARED_KIND), LIMITS.kinds),
    undecidedGroups: list(word, LIMITS.kinds),
    envValues: (value) => value === undefined || flag(value),
  },
  offer: { kind, apiVersion: word, first: flag, last: flag, items: list(texts(3), LIMITS.itemsPerBatch) },
  put: { kind, objects: list(object, LIMITS.itemsPerBatch), deleted: list(texts(2), LIMITS.itemsPerBatch) },
};

function attempt<T>(problem: string, step: () => T): T {
  try {
    return step();
  } catch {
    throw new MalformedBatch(problem);
  }
}

export function readBatch(frame: Uint8Array): InventoryBatch {
  const json = attempt(`it does not inflate to at most ${LIMITS.inflatedBytes} bytes`, () =>
    inflateRawSync(frame, { maxOutputLength: LIMITS.inflatedBytes }),
  );
  bound(json);
  const value = attempt("it is not JSON", () => parseJson(json.toString()));
  const op = stringAt(value, "op") ?? "";
  if (!isRecord(value) || !Object.hasOwn(SHAPES, op)) throw new MalformedBatch("it has no known op");
  const field = badField(value, SHAPES[op as InventoryBatch["op"]]);
  if (field) throw new MalformedBatch(`its ${field} field is bad`);
  const batch = value as InventoryBatch;
  // Readers are authorised by kind, so nothing may be filed under a kind that is not its own.
  if (
    batch.op === "put" &&
    batch.objects.some((one) => `${groupOf(one.apiVersion)}/${one.kind}` !== batch.kind)
  )
    throw new MalformedBatch("an object is not of the batch's kind");
  if (batch.op === "kinds" && batch.kinds.some((one) => groupOf(one.apiVersion) !== groupOf(one.kind)))
    throw new MalformedBatch("a kind's apiVersion is of another group");
  return batch;
}
