import { X509Certificate } from "node:crypto";
import * as z from "zod";
import { derive } from "./derive.ts";
import { partsOf, type Known, type Made, type Place } from "./places.ts";

/** How many shapes of a chart's output have their probes remembered. */
const SHAPES_KEPT = 50;

export const keptValue = z.object({
  value: z.string(),
  ids: z.array(z.string()),
  expires: z.number().optional(),
});
type KeptValue = z.infer<typeof keptValue>;

/** What a call's value should be. Undefined asks for a fresh one. */
export interface Verdict {
  made: Made;
  value: string | undefined;
  /** What to know it by from now on. None, if it is one member's own. */
  ids: string[];
}

/** Whether a run's call had the value that it should. */
export function holds({ made, value }: Verdict): boolean {
  return value === undefined ? made.isFresh : value === made.value;
}

export function certificateIn(value: string): X509Certificate | undefined {
  try {
    return new X509Certificate(partsOf(value).Cert ?? "");
  } catch {
    return undefined;
  }
}

/** All that one Chart has generated, for all members, and which of it belongs to which call. */
export class Generated {
  values: KeptValue[];
  /** By slot: what the last rendering used, which usually spares the next a second run of Helm. */
  hints = new Map<string, string>();
  /** By the shape of an output, and then by turn: the fields that a call affects. */
  readonly #probed = new Map<string, Map<string, Place[]>>();
  readonly #byId = new Map<string, KeptValue>();
  readonly #seed: string | undefined;

  /** With a seed, a new password is worked out from it and its place, so it comes back even if the values are lost. */
  constructor(values: KeptValue[] = [], seed?: string) {
    this.#seed = seed;
    this.values = values;
    for (const kept of values) for (const id of kept.ids) this.#byId.set(id, kept);
  }

  /** What probes have found for outputs of this shape. The caller adds to it. */
  probed(shape: string): Map<string, Place[]> {
    const found = this.#probed.get(shape) ?? new Map<string, Place[]>();
    this.#probed.delete(shape);
    this.#probed.set(shape, found);
    for (const old of [...this.#probed.keys()].slice(0, -SHAPES_KEPT)) this.#probed.delete(old);
    return found;
  }

  judge(calls: readonly Known[], now: number): Verdict[] {
    const found = new Map<Made, string>();
    const ranked = calls.flatMap(({ made, placed, byCall }) =>
      [...placed, byCall].map((tier, rank) => ({ made, ...tier, rank })),
    );
    for (const { made, ids, isSure } of ranked.sort((a, b) => a.rank - b.rank)) {
      const kept = found.has(made) ? [] : ids.flatMap((id) => this.#get(id, now) ?? []);
      const value = kept.find((one) => isSure || !found.values().some((other) => other === one));
      if (value !== undefined) found.set(made, value);
    }
    return calls.map(({ made, placed, byCall }) => {
      const ids = (placed.length > 0 ? placed : [byCall]).flatMap((tier) => tier.ids);
      return {
        made,
        ids,
        value: found.get(made) ?? (this.#seed && derive(made.call, `${this.#seed} ${ids[0]}`)),
      };
    });
  }

  /** Keeps the values of a run that bore its verdicts out. Gives whether there is anything new to store. */
  keep(verdicts: readonly Verdict[], now: number): boolean {
    const own = verdicts.filter(({ ids }) => ids.length > 0);
    // With one value in two calls, the next run could not tell their places apart.
    const distinct = [...Map.groupBy(own, ({ made }) => made.value).values()].flatMap((same) =>
      same.slice(0, 1),
    );
    this.hints = new Map(distinct.map(({ made }) => [made.slot, made.value]));
    this.values = this.values.filter(({ expires = Infinity }) => expires > now);
    let isNew = false;
    for (const { made, ids } of own) {
      const missing = new Set(ids.filter((id) => this.#get(id, now) === undefined));
      if (missing.size === 0) continue;
      const kept = this.values.find(({ value }) => value === made.value) ?? this.#add(made.value);
      kept.ids.push(...missing);
      for (const id of missing) this.#byId.set(id, kept);
      isNew = true;
    }
    return isNew;
  }

  #add(value: string): KeptValue {
    const kept = { value, ids: [], expires: certificateIn(value)?.validToDate.getTime() };
    this.values.push(kept);
    return kept;
  }

  #get(id: string, now: number): string | undefined {
    const kept = this.#byId.get(id);
    return (kept?.expires ?? Infinity) > now ? kept?.value : undefined;
  }
}
