// Works out what each of a run's generated values is known by. That is where it ends up, since its users go by that,
// and other values or an upgrade may reorder the calls. Only one that changes no field is known by its call.
import { GENERATORS } from "@fleetward/shared/charts/functions";
import type { Call } from "@fleetward/shared/charts/tools";
import { digestJson } from "@fleetward/shared/data/digest";
import { parseAs } from "@fleetward/shared/data/json";
import type { Steps } from "@fleetward/shared/runtime/slices";
import * as z from "zod";
import { sightingsOf, type Field, type Sighting } from "./locate.ts";

/** How much of a line before a value tells it from others in the same field. */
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

interface Tier {
  ids: string[];
  /** If not, it yields to another call that has the same value already. */
  isSure: boolean;
}

export interface Known {
  made: Made;
  /** From the surest to the least sure: two lines, the line, the field, and the call with the field's key. */
  placed: Tier[];
  byCall: Tier;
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

/** The ends of the line before a value's, and of what comes before it on its own, without any generated value. */
function contextOf({ text, at }: Sighting, generated: readonly string[]): string[] {
  const lines = text
    .slice(Math.max(0, at - 100 * CONTEXT_CHARS), at)
    .split("\n")
    .slice(-2);
  return lines.map((line) =>
    generated.reduce((rest, value) => rest.replaceAll(value, ""), line).slice(-CONTEXT_CHARS),
  );
}

function counts(ids: readonly string[]): (id: string) => number {
  const groups = Map.groupBy(ids, (id) => id);
  return (id) => groups.get(id)?.length ?? 0;
}

export function identify(all: readonly Seen[]): Known[] {
  const generated = all.flatMap(({ made: { value }, sightings }) =>
    sightings.length > 0 ? [value, Buffer.from(value).toString("base64")] : [],
  );
  const described = all.map(({ made, sightings, affects }) => {
    const sort = sortOf(made.call);
    // A key or certificate is found by its middle.
    const contexts = sightings.map((one) => ({
      ...one,
      lines: made.value.includes("-----") ? [] : contextOf(one, generated),
    }));
    const within = (lines: number): string[] => [
      ...new Set([
        ...contexts.map((one) =>
          JSON.stringify([sort, lines, one.place, lines > 0 && one.lines.slice(-lines)]),
        ),
        ...affects.map(({ place }) => JSON.stringify([sort, lines, "affects", place])),
      ]),
    ];
    const leaves = [...sightings, ...affects].map(({ leaf }) => `${made.slot} in ${leaf}`);
    return { made, near: [2, 1, 0].map(within), leaves };
  });
  const sharers = counts(described.flatMap(({ near }) => near.flat()));
  const turns = new Map<string, number>();
  // Calls that nothing else tells apart go by their order.
  const numbered = (id: string): string => `${id} ${turns.set(id, (turns.get(id) ?? 0) + 1).get(id)}`;
  const tier = (ids: string[], isSure: boolean): Tier => ({
    ids: ids.map((id) => digestJson(id).slice(0, 16)),
    isSure,
  });
  return described.map(({ made, near, leaves }) => {
    const isAlone = (ids: string[]): boolean => ids.every((id) => sharers(id) === 1);
    const placed = [
      ...near.map((ids, index) => tier(ids.map(numbered), index === 0 || isAlone(ids))),
      tier(leaves, false),
    ];
    return { made, placed: leaves.length > 0 ? placed : [], byCall: tier([made.slot], leaves.length === 0) };
  });
}
