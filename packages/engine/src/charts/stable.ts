// Runs Helm until every generated value is the one that was kept for its place.
import { GENERATORS } from "@fleetward/shared/charts/functions";
import { CHART_LIMITS, ChartError, type HelmRun } from "@fleetward/shared/charts/tools";
import { digestJson, digestText } from "@fleetward/shared/data/digest";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { Slicer } from "@fleetward/shared/runtime/slices";
import { holds, type Generated } from "./generated.ts";
import { takenOver, withInstalledKeys } from "./installed.ts";
import { fieldsOf, type Field } from "./locate.ts";
import { identify, MAX_PLACES, sight, sortOf, type Made, type Place, type Seen } from "./places.ts";

/** A CA, a certificate that it signs, and a hash of that each take a run to be recognised. */
const MAX_RUNS = 6;
const MAX_PROBES = 64;

type Plan = ReadonlyMap<string, string>;

export interface Bench {
  /** One run of Helm. */
  run: (relay: Pick<HelmRun, "recall" | "made">) => Promise<KubeObject[]>;
  digest: string;
  installed: readonly KubeObject[];
  generated: Generated;
  /** Resolves when all that `generated` holds is stored. `isNew` says that it has just grown. */
  save: (isNew: boolean) => Promise<void>;
  /** Told every value that Helm is given or makes. */
  saw: (value: string) => void;
  clock: { slicer: Slicer; now: () => number };
}

/** Gives each call the value that is planned for its slot or turn. */
async function runWith(
  plan: Plan,
  bench: Bench,
): Promise<{ calls: Made[]; objects: KubeObject[]; fields: Field[] }> {
  const [calls, turns] = [[] as Made[], new Map<string, number>()];
  const objects = await bench.run({
    recall(call) {
      turns.set(call.site, (turns.get(call.site) ?? 0) + 1);
      const turn = `${call.site} ${turns.get(call.site)}`;
      const slot = digestText(`${turn} ${sortOf(call)}`);
      const value = plan.get(slot) ?? plan.get(turn);
      if (calls.length <= CHART_LIMITS.generatedValues)
        calls.push({ call, turn, slot, value: value ?? "", isFresh: value === undefined });
      if (value !== undefined) bench.saw(value);
      return value;
    },
    made(value) {
      const last = calls.at(-1);
      if (!last?.isFresh || last.value !== "") return;
      last.value = value;
      bench.saw(value);
    },
  });
  if (calls.length > CHART_LIMITS.generatedValues)
    throw new ChartError(`the chart generates more than the limit of ${CHART_LIMITS.generatedValues} values`);
  return { calls, objects, fields: calls.length > 0 ? fieldsOf(objects) : [] };
}

/** A fresh value of one character could be the same again, so each letter and digit moves on by one. */
function altered({ call, value }: Made): string | undefined {
  if (call.name === "randInt") return String(Number(value) + 1);
  const wraps: Record<string, string> = { z: "a", Z: "A", 9: "0" };
  const next = (one: string): string => wraps[one] ?? String.fromCharCode(one.charCodeAt(0) + 1);
  return GENERATORS.get(call.name)?.dependsOn.length === 0 ? value.replaceAll(/[a-z\d]/gi, next) : undefined;
}

/** The fields that change when one call alone gives another value. */
async function probe(
  made: Made,
  all: readonly Seen[],
  fields: readonly Field[],
  bench: Bench,
): Promise<Place[]> {
  const plan = new Map(
    all.flatMap((one) => {
      const value = one.made === made ? altered(made) : one.made.value;
      return value === undefined ? [] : [[one.made.slot, value]];
    }),
  );
  // A chart that refuses the other value tells nothing of where this one goes.
  const other = await runWith(plan, bench).catch((error: unknown) => {
    if (!(error instanceof ChartError)) throw error;
  });
  const texts = new Map(other?.fields.map(({ place, text }) => [place, text]));
  const changed = fields.filter(({ place, text }) => (texts.get(place) ?? text) !== text);
  return changed.slice(0, MAX_PLACES).map(({ place, leaf }) => ({ place, leaf }));
}

/** Finds what the values that show nowhere affect. That takes a run for each, but only once for outputs of one shape. */
async function withEffects(all: Seen[], fields: readonly Field[], bench: Bench): Promise<Seen[]> {
  const hidden = all.filter(({ made, sightings }) => sightings.length === 0 && made.call.name !== "now");
  if (hidden.length === 0) return all;
  const places = fields.map(({ place }) => place).filter((place) => !place.endsWith("#"));
  const probed = bench.generated.probed(digestJson([bench.digest, all.map(({ made }) => made.turn), places]));
  for (const { made } of hidden.slice(0, MAX_PROBES))
    if (!probed.has(made.turn)) probed.set(made.turn, await probe(made, all, fields, bench));
  return all.map((seen) =>
    hidden.includes(seen) ? { ...seen, affects: probed.get(seen.made.turn) ?? [] } : seen,
  );
}

export async function renderStably(bench: Bench): Promise<KubeObject[]> {
  const { generated, clock } = bench;
  const installed = new Map(fieldsOf(bench.installed).map(({ place, text }) => [place, text]));
  let plan: Plan = generated.hints;
  for (let runs = 0; runs < MAX_RUNS; runs++) {
    const { calls, objects, fields } = await runWith(plan, bench);
    const seen = await withEffects(await clock.slicer.run(sight(calls, fields)), fields, bench);
    const taken = takenOver(seen, installed, clock.now());
    const rest = seen.filter(({ made }) => !taken.some((one) => one.made === made));
    // Nothing is awaited from the verdicts to keeping them, so that two renderings cannot each keep a value for one place.
    const verdicts = [...taken, ...generated.judge(identify(rest), clock.now())];
    if (verdicts.every(holds)) {
      await bench.save(generated.keep(verdicts, clock.now()));
      return withInstalledKeys(objects, fields, rest, installed);
    }
    // An installed certificate stands whatever its arguments become: its CA's key may be lost, and could sign no other.
    const planned = verdicts.flatMap(({ made, value, ids }) =>
      value === undefined ? [] : [[ids.length > 0 ? made.slot : made.turn, value] as const],
    );
    plan = new Map(planned);
  }
  throw new ChartError("the chart's generated values do not settle; set them through its values");
}
