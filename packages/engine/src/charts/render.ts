// Turns a request into a chart's objects, with the tools that it is given.
import { kindsIn } from "@fleetward/shared/api/served-apis";
import { brokenRule, privilegeRule } from "@fleetward/shared/api/tenancy";
import { CHART_LIMITS, ChartError, type ChartTools, type HelmRun } from "@fleetward/shared/charts/tools";
import { digestText } from "@fleetward/shared/data/digest";
import { messageOf, UserError } from "@fleetward/shared/errors";
import { kindKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { Budget, type Limits } from "@fleetward/shared/manifests/limits";
import { distinctInSteps, locateInSteps } from "@fleetward/shared/manifests/read";
import type { Slicer, Steps } from "@fleetward/shared/runtime/slices";
import { MAX_UNPACKED, takeIn, withoutStringData } from "../objects/unpack.ts";
import { beyondReach, type HubRules } from "../objects/envelope-rules.ts";
import { holds, partsOf, sortOf, type Generated, type Made } from "./generated.ts";
import { leavesOf, recipeOf, type Recipe } from "./recipe.ts";
import { redact } from "./redact.ts";
import type { ChartContents, RenderRequest } from "./service.ts";
import { mergeValues } from "./values.ts";

/** A CA, a certificate that it signs, and a hash of that each take a run to be recognised. */
const MAX_RUNS = 6;
const LIMITS: Limits = {
  bytes: CHART_LIMITS.outputBytes,
  values: 2_000_000,
  objects: 5000,
  remedy: "split the chart",
};

export interface Workshop {
  tools: Pick<ChartTools, "render">;
  archive: (recipe: Recipe) => Promise<Buffer>;
  generated: Generated;
  /** Resolves when all that `generated` holds is stored. `isNew` says that it has just grown. */
  save: (isNew: boolean) => Promise<void>;
  rules: Pick<HubRules, "hubNamespace" | "tenantKinds">;
  clock: { slicer: Slicer; now: () => number };
  signal: AbortSignal;
}

function* objectsIn(yaml: Buffer, name: string, namespace: string): Steps<KubeObject[]> {
  try {
    const manifests = yield* locateInSteps(yaml, name, new Budget(LIMITS));
    return (yield* distinctInSteps(manifests, namespace)).map(({ object }) => object);
  } catch (error) {
    throw error instanceof UserError ? new ChartError(error.message) : error;
  }
}

/** Gives each call the planned value, and lists the calls. */
function recorder(plan: ReadonlyMap<string, string>, calls: Made[]): Pick<HelmRun, "recall" | "made"> {
  const turns = new Map<string, number>();
  return {
    recall(call) {
      turns.set(call.site, (turns.get(call.site) ?? 0) + 1);
      const turn = `${call.site} ${turns.get(call.site)}`;
      const slot = digestText(`${turn} ${sortOf(call)}`);
      const value = plan.get(slot) ?? plan.get(turn);
      if (calls.length <= CHART_LIMITS.generatedValues)
        calls.push({ call, turn, slot, value: value ?? "", isFresh: value === undefined });
      return value;
    },
    made(value) {
      const last = calls.at(-1);
      if (last?.isFresh) last.value = value;
    },
  };
}

/** Runs Helm until every generated value is the one that was kept for its place. `secrets` gains those values. */
async function renderStably(
  run: Omit<HelmRun, "recall" | "made">,
  shop: Workshop,
  secrets: string[],
): Promise<KubeObject[]> {
  const { tools, generated, clock, signal } = shop;
  let plan = generated.hints;
  for (let runs = 0; runs < MAX_RUNS; runs++) {
    const calls: Made[] = [];
    const yaml = await tools
      .render({ ...run, ...recorder(plan, calls) }, signal)
      .finally(() => secrets.push(...calls.flatMap(({ value }) => Object.values(partsOf(value)))));
    if (calls.length > CHART_LIMITS.generatedValues)
      throw new ChartError(
        `the chart generates more than the limit of ${CHART_LIMITS.generatedValues} values`,
      );
    const objects = await clock.slicer.run(objectsIn(yaml, "Helm's output", run.namespace));
    const judge = await clock.slicer.run(generated.examine(calls, objects, run.installed));
    // Nothing is awaited from the verdicts to keeping them, so that two renderings cannot each keep a value for one place.
    const verdicts = judge(clock.now());
    if (verdicts.every(holds)) return shop.save(generated.keep(verdicts, clock.now())).then(() => objects);
    // An installed certificate stands whatever its arguments become: its CA's key may be lost, and could sign no other.
    plan = new Map(
      verdicts.flatMap(({ made, value, ids }) =>
        value === undefined ? [] : [[ids.length > 0 ? made.slot : made.turn, value]],
      ),
    );
  }
  throw new ChartError("the chart's generated values do not settle; set them through its values");
}

function* contentsOf(
  objects: KubeObject[],
  { manifest, view }: RenderRequest,
  recipe: Recipe,
  rules: Workshop["rules"],
): Steps<ChartContents> {
  const [origin, { reach, namespace }] = [manifest.key, recipe];
  const scopes = new Map(kindsIn(view.apis ?? {}).map((one) => [kindKey(one), one.namespaced]));
  const homes = {
    origin,
    reach,
    namespace,
    isNamespaced: (kind: string) => scopes.get(kind),
    guessesNamespaced: true,
  };
  const unpacked = yield* takeIn(objects, homes, MAX_UNPACKED);
  const placement = recipe.forTenant ? `${parseObjectKey(origin).namespace}/` : "";
  const refusals = new Map<string, string>();
  for (const key of unpacked.manifests.keys()) {
    const rule =
      brokenRule(placement, key, rules.hubNamespace) ?? privilegeRule(placement, key, rules.tenantKinds);
    const refusal = rule ?? beyondReach(origin, reach, key, rules);
    if (refusal) refusals.set(key, refusal);
  }
  return { ...unpacked, refusals };
}

/** What it throws holds no Secret's data and no generated value. */
export async function renderChart(request: RenderRequest, shop: Workshop): Promise<ChartContents> {
  const [recipe, { view }, { slicer }] = [recipeOf(request.manifest), request, shop.clock];
  const { source, release, namespace } = recipe;
  const secrets = [...recipe.confidential];
  try {
    const text = Buffer.from((view.name && recipe.installed?.[view.name]) || "", "base64");
    const installed = (await slicer.run(objectsIn(text, `spec.installed, key ${view.name}`, namespace))).map(
      withoutStringData,
    );
    for (const { kind, data } of installed)
      if (kind === "Secret")
        secrets.push(...leavesOf(data ?? null).map((one) => String(Buffer.from(one, "base64"))));
    const kinds = kindsIn(view.apis ?? {}).map(({ apiVersion, kind }) => `${apiVersion}/${kind}`);
    const run = {
      digest: source.digest,
      archive: () => shop.archive(recipe),
      release,
      namespace,
      values: mergeValues(recipe.values, request.values),
      kubeVersion: view.kubernetesVersion,
      apiVersions: view.apis && [...Object.keys(view.apis), ...kinds].sort(),
      installed,
    };
    return await slicer.run(contentsOf(await renderStably(run, shop, secrets), request, recipe, shop.rules));
  } catch (error) {
    // A chain of causes would bring the secrets back.
    throw new (error instanceof ChartError ? ChartError : UserError)(redact(messageOf(error), secrets));
  }
}
