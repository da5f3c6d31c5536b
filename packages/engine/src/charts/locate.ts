// Finds where a generated value has ended up among a chart's objects.
import { hash } from "node:crypto";
import { isRecord, isTree, stringAt } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { isDefinition } from "../objects/placed-kinds.ts";
import { objectKey } from "@fleetward/shared/kube/object-key";
import { withoutStringData } from "../objects/unpack.ts";

/** A shorter value could turn up by chance. */
const MIN_LENGTH = 8;
/** Templates often cut a value short, so only its start is looked for. */
const NEEDLE_LENGTH = 10;
const BASE64 = /^[A-Za-z0-9+/]{10,}={0,2}$/;
const PEM = /-----BEGIN ([A-Z ]+)-----\n([^]*?)\n-----END \1-----\n?/;

/** One text in an object, or what it decodes to. */
export interface Field {
  /** The same in every rendering that has the field. */
  place: string;
  /** Its own key. */
  leaf: string;
  text: string;
  lower: string;
}

export interface Sighting extends Field {
  at: number;
}

function* textsIn(value: unknown, place: string, leaf: string): Generator<Field> {
  if (typeof value === "string") {
    yield { place, leaf, text: value, lower: value.toLowerCase() };
    if (BASE64.test(value))
      yield* textsIn(Buffer.from(value, "base64").toString("latin1"), `${place}#`, leaf);
  } else if (isTree(value)) {
    for (const [key, item] of Object.entries(value)) {
      // An item that has a name keeps its place when the list is reordered.
      const step = isRecord(value) ? key : (stringAt(item, "name") ?? key);
      yield* textsIn(item, `${place}/${step}`, step);
    }
  }
}

/** Secrets come first, since what they hold is what must not change. */
export function fieldsOf(objects: readonly KubeObject[]): Field[] {
  return objects
    .filter((object) => !isDefinition(objectKey(object)))
    .toSorted((a, b) => Number(b.kind === "Secret") - Number(a.kind === "Secret"))
    .flatMap((object) => [
      ...textsIn(withoutStringData(object), `${object.kind}/${object.metadata.name}`, ""),
    ]);
}

function needlesOf(value: string): string[] {
  // The start of a key or certificate is the same in all of them, and the last line may be short.
  const lines = PEM.exec(value)?.[2]?.split("\n");
  if (lines) return [(lines.findLast((line) => line.length > 60) ?? "").slice(-30)].filter(Boolean);
  if (value.length < MIN_LENGTH) return [];
  // What comes before the salt of a bcrypt hash is no more its own.
  const own = value.replace(/^.*\$2a\$\d+\$/, "");
  return [own, Buffer.from(value).toString("base64"), hash("sha256", value)].map((form) =>
    form.slice(0, NEEDLE_LENGTH),
  );
}

export function sightingsOf(value: string, fields: readonly Field[]): Sighting[] {
  const needles = needlesOf(value).map((needle) => needle.toLowerCase());
  return fields.flatMap((field) => {
    const at = needles.map((needle) => field.lower.indexOf(needle)).find((index) => index >= 0);
    // An object that is named after the value has no place that would outlast it.
    const isNamedSo = needles.some((needle) => field.place.toLowerCase().includes(needle));
    return at === undefined || isNamedSo ? [] : { ...field, at };
  });
}

/** What other objects have in the place of a value, if that can be told. */
export function counterpartOf(
  value: string,
  sightings: readonly Sighting[],
  others: ReadonlyMap<string, string>,
): string | undefined {
  const type = PEM.exec(value)?.[1];
  // A field that holds nothing else tells it most surely.
  for (const { place, text } of sightings.toSorted(
    (a, b) => Number(b.text === value) - Number(a.text === value),
  )) {
    const [other, at] = [others.get(place), text.indexOf(value.trim())];
    if (other === undefined || at < 0) continue;
    const block = type && new RegExp(PEM.source.replace("[A-Z ]+", type)).exec(other)?.[0];
    if (block) return `${block.trim()}\n`;
    const before = text.slice(0, at).split("\n").at(-1) ?? "";
    const [after = ""] = text.slice(at + value.length).split("\n");
    const line = other.split("\n").find((one) => one.startsWith(before) && one.endsWith(after));
    if (!type && line && line.length > before.length + after.length)
      return line.slice(before.length, line.length - after.length);
  }
  return undefined;
}
