// Decides which kept value belongs to which of a rendering's calls. A value is known by where it ends up, since
// that is what its users go by, and an upgrade may reorder the calls. One that shows nowhere is known by its call.
import { X509Certificate } from "node:crypto";
import { GENERATORS } from "@fleetward/shared/charts/functions";
import type { Call } from "@fleetward/shared/charts/tools";
import { digestJson } from "@fleetward/shared/data/digest";
import { parseAs } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { Steps } from "@fleetward/shared/runtime/slices";
import * as z from "zod";
import { derive } from "./derive.ts";
import { counterpartOf, fieldsOf, sightingsOf, type Field, type Sighting } from "./locate.ts";

/** How much of the line before a value tells it from others in the same field. */
const CONTEXT_CHARS = 24;
/** Of a value that is printed all over, only the first places count. */
const MAX_SIGHTINGS = 8;

export const keptValue = z.object({
  value: z.string(),
  ids: z.array(z.string()),
  expires: z.number().optional(),
});
export type KeptValue = z.infer<typeof keptValue>;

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

/** What a call's value should be. Undefined asks for a fresh one. */
export interface Verdict {
  made: Made;
  value: string | undefined;
  /** What to know it by from now on. None, if it is one member's own. */
  ids: string[];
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

function expiryOf(value: string): number | undefined {
  try {
    return new X509Certificate(partsOf(value).Cert ?? "").validToDate.getTime();
  } catch {
    return undefined;
  }
}

/** The value that Helm had installed in the same place. A hash is not taken over, since its password may change. */
function installedValue(
  { call, value }: Made,
  fields: Field[],
  installed: Map<string, string>,
): string | undefined {
  const generator = GENERATORS.get(call.name);
  const isHash =
    generator?.result === "text" && generator.dependsOn.length > 0 && call.name !== "genPrivateKey";
  if (installed.size === 0 || isHash) return undefined;
  const parts = Object.entries(partsOf(value));
  const found = parts.map(([, part]) => counterpartOf(part, sightingsOf(part, fields), installed));
  if (!found.some(Boolean)) return undefined;
  return parts.length === 1
    ? found[0]
    : JSON.stringify(Object.fromEntries(parts.map(([name, part], i) => [name, found[i] ?? part])));
}

interface Seen {
  made: Made;
  sightings: Sighting[];
}

/** From the surest to the least sure: the line, the field, the call and the field's key, and the call alone. */
function idsOf(
  { made, sightings }: Seen,
  sharers: Map<string, number>,
  turns: Map<string, number>,
): string[][] {
  const sort = sortOf(made.call);
  const lineOf = ({ text, at }: Sighting): string =>
    made.value.includes("\n")
      ? ""
      : (text
          .slice(Math.max(0, at - CONTEXT_CHARS), at)
          .split("\n")
          .at(-1) ?? "");
  // Two lines of one field may start alike.
  const numbered = (id: string): [string, number] => [
    id,
    turns.set(id, (turns.get(id) ?? 0) + 1).get(id) ?? 0,
  ];
  return [
    [...new Set(sightings.map((one) => `${sort} ${one.place} ${lineOf(one)}`))].map(numbered),
    sightings.filter(({ place }) => sharers.get(`${sort} ${place}`) === 1).map(({ place }) => [sort, place]),
    sightings.map(({ leaf }) => [made.slot, "in", leaf]),
    [[made.slot]],
  ].map((ids) => ids.map((id) => digestJson(id).slice(0, 16)));
}

/** All that one Chart has generated, for all members. */
export class Generated {
  readonly values: KeptValue[];
  /** By slot: what the last rendering used, which usually spares the next a second run of Helm. */
  hints = new Map<string, string>();
  readonly #byId = new Map<string, KeptValue>();

  readonly #seed: string | undefined;

  /** With a seed, a new password is worked out from it and its place, so it comes back even if the values are lost. */
  constructor(values: KeptValue[] = [], seed?: string) {
    this.#seed = seed;
    this.values = values;
    for (const kept of values) for (const id of kept.ids) this.#byId.set(id, kept);
  }

  /** Works out where the values of one run are. The function that it gives judges them by what is kept at that moment. */
  *examine(
    calls: readonly Made[],
    objects: readonly KubeObject[],
    installed: readonly KubeObject[],
  ): Steps<(now: number) => Verdict[]> {
    const fields = calls.length > 0 ? fieldsOf(objects) : [];
    const before = new Map(fieldsOf(installed).map(({ place, text }) => [place, text]));
    const [seen, taken, sharers] = [[] as Seen[], [] as Verdict[], new Map<string, number>()];
    for (const made of calls) {
      const parts =
        GENERATORS.get(made.call.name)?.result === "time" ? [] : Object.values(partsOf(made.value));
      const sightings = parts.flatMap((part) => sightingsOf(part, fields).slice(0, MAX_SIGHTINGS));
      for (const key of new Set(sightings.map(({ place }) => `${sortOf(made.call)} ${place}`)))
        sharers.set(key, (sharers.get(key) ?? 0) + 1);
      const value = installedValue(made, fields, before);
      if (value === undefined) seen.push({ made, sightings });
      else taken.push({ made, value, ids: [] });
      yield;
    }
    const turns = new Map<string, number>();
    const known = seen.map((one) => ({
      made: one.made,
      tiers: idsOf(one, sharers, turns),
      shows: one.sightings.length > 0,
    }));
    return (now) => [...taken, ...this.#judge(known, now)];
  }

  /** Keeps the values of a run that bore its verdicts out. Gives whether there is anything new to store. */
  keep(verdicts: readonly Verdict[], now: number): boolean {
    const own = verdicts.filter(({ ids }) => ids.length > 0);
    // With one value in two calls, the next run could not tell their places apart.
    const distinct = [...Map.groupBy(own, ({ made }) => made.value).values()].flatMap((same) =>
      same.slice(0, 1),
    );
    this.hints = new Map(distinct.map(({ made }) => [made.slot, made.value]));
    let isNew = false;
    for (const { made, ids } of own) {
      const missing = ids.filter((id) => this.#get(id, now) === undefined);
      if (missing.length === 0) continue;
      const kept = this.values.find(({ value }) => value === made.value) ?? {
        value: made.value,
        ids: [],
        expires: expiryOf(made.value),
      };
      if (kept.ids.length === 0) this.values.push(kept);
      for (const id of new Set(missing)) {
        kept.ids.push(id);
        this.#byId.set(id, kept);
      }
      isNew = true;
    }
    return isNew;
  }

  #derive({ call }: Made, id: string): string | undefined {
    return this.#seed === undefined ? undefined : derive(call, `${this.#seed} ${id}`);
  }

  #get(id: string, now: number): string | undefined {
    const kept = this.#byId.get(id);
    return (kept?.expires ?? Infinity) > now ? kept?.value : undefined;
  }

  #judge(calls: { made: Made; tiers: string[][]; shows: boolean }[], now: number): Verdict[] {
    const found = new Map<Made, string>();
    for (const tier of [0, 1, 2, 3]) {
      for (const { made, tiers, shows } of calls.filter((call) => !found.has(call.made))) {
        const isSure = tier < 2 || !shows;
        const kept = (shows ? tiers[tier] : tiers[3])?.flatMap((id) => this.#get(id, now) ?? []);
        // A guess must not hand out a value that another call has a better claim to.
        const value = kept?.find((one) => isSure || !found.values().some((other) => other === one));
        if (value !== undefined) found.set(made, value);
      }
    }
    return calls.map(({ made, tiers, shows }) => ({
      made,
      value: found.get(made) ?? this.#derive(made, tiers[0]?.[0] ?? made.slot),
      ids: (shows ? tiers.slice(0, 3) : tiers.slice(3)).flat(),
    }));
  }
}

/** Whether a run's call had the value that it should. */
export function holds({ made, value }: Verdict): boolean {
  return value === undefined ? made.isFresh : value === made.value;
}
