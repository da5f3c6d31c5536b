// Works out what each of a run's generated values is known by. That is where it ends up, since its users go by that,
// and other values or an upgrade may reorder the calls. Only one that changes no field is known by its call.
import { GENERATORS } from "@fleetward/shared/charts/functions";
import type { Call } from "@fleetward/shared/charts/tools";
import { digestJson } from "@fleetward/shared/data/digest";
import { parseAs } from "@fleetward/shared/data/json";
import type { Steps } from "@fleetward/shared/runtime/slices";
import * as z from "zod";
import { sightingsOf, type Field, type Sighting } from "./locate.ts";

/** How much of the line before a value tells it from others in the same field. */
const CONTEXT_CHARS = 24;
/** Of a value that is printed all over, only the first places count. */
export const MAX_PLACES = 8;

const pair = z.object({ Cert: z.string(), Key: z.string() });

/** One call in one run of Helm. */
export interface Made {
  call: Call;
  /** Both name the call by its site and its turn there, and `slot` by its arguments too. */
  turn: string;
  slot: string;
  value: string;
  /** Whether Helm made the value in this run. */
  isFresh: boolean;
}

export type Place = Pick<Field, "place" | "leaf">;

export interface Seen {
  made: Made;
  /** Where its value shows. */
  sightings: Sighting[];
  /** If nowhere: the fields that change with it. */
  affects: readonly Place[];
}

export interface Known {
  made: Made;
  /** From the surest to the least sure: the line, the field, the call and the field's key, and the call alone. */
  tiers: string[][];
  isPlaced: boolean;
}

/** Values are exchanged only among calls of one sort. */
export function sortOf({ name, args }: Call): string {
  const { dependsOn = [], result } = GENERATORS.get(name) ?? {};
  return digestJson(dependsOn.length === 0 ? result : [name, dependsOn.map((index) => args[index] ?? null)]);
}

/** The texts that a value consists of, by name. */
export function partsOf(value: string): Record<string, string> {
  return parseAs(pair, value) ?? { "": value };
}

export function* sight(calls: readonly Made[], fields: readonly Field[]): Steps<Seen[]> {
  const seen: Seen[] = [];
  for (const made of calls) {
    const parts = GENERATORS.get(made.call.name)?.result === "time" ? [] : Object.values(partsOf(made.value));
    const sightings = parts.flatMap((part) => sightingsOf(part, fields).slice(0, MAX_PLACES));
    seen.push({ made, sightings, affects: [] });
    yield;
  }
  return seen;
}

/** The start of a value's line, without the other generated values on it. */
function lineBefore({ text, at }: Sighting, all: readonly Seen[]): string {
  const line = text.slice(text.lastIndexOf("\n", at) + 1, at).slice(-100 * CONTEXT_CHARS);
  const values = all.flatMap(({ made, sightings }) =>
    sightings.length > 0 ? [made.value, Buffer.from(made.value).toString("base64")] : [],
  );
  return values.reduce((rest, value) => rest.replaceAll(value, ""), line).slice(-CONTEXT_CHARS);
}

export function identify(all: readonly Seen[]): Known[] {
  const placesOf = ({ made, sightings }: Seen): string[] => [
    ...new Set(sightings.map(({ place }) => `${sortOf(made.call)} ${place}`)),
  ];
  const sharers = Map.groupBy(all.flatMap(placesOf), (place) => place);
  const turns = new Map<string, number>();
  // Two lines of one field may start alike.
  const numbered = (id: string): string => `${id} ${turns.set(id, (turns.get(id) ?? 0) + 1).get(id)}`;
  return all.map((seen) => {
    const { made, sightings, affects } = seen;
    const lines = [
      ...sightings.map((one) => `${one.place} ${made.value.includes("\n") ? "" : lineBefore(one, all)}`),
      ...affects.map(({ place }) => `affects ${place}`),
    ];
    const tiers = [
      [...new Set(lines)].map((line) => numbered(`${sortOf(made.call)} ${line}`)),
      placesOf(seen).filter((place) => sharers.get(place)?.length === 1),
      [...sightings, ...affects].map(({ leaf }) => `${made.slot} in ${leaf}`),
      [made.slot],
    ];
    return {
      made,
      tiers: tiers.map((ids) => ids.map((id) => digestJson(id).slice(0, 16))),
      isPlaced: lines.length > 0,
    };
  });
}
