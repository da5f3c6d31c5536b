// Turns a request into a chart's objects, with the tools that it is given.
import { kindsIn, kindsPlacedBy, withoutKinds, type ServedApis } from "@fleetward/shared/api/served-apis";
import { brokenRule, privilegeRule } from "@fleetward/shared/api/tenancy";
import { CHART_LIMITS, ChartError, type ChartTools } from "@fleetward/shared/charts/tools";
import { messageOf, UserError } from "@fleetward/shared/errors";
import { kindKey, objectKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { Budget, type Limits } from "@fleetward/shared/manifests/limits";
import { distinctInSteps, locateInSteps } from "@fleetward/shared/manifests/read";
import type { Steps } from "@fleetward/shared/runtime/slices";
import { definedKind, isDefinition } from "../objects/placed-kinds.ts";
import { MAX_UNPACKED, takeIn, withoutStringData } from "../objects/unpack.ts";
import { beyondReach, type HubRules } from "../objects/envelope-rules.ts";
import { partsOf } from "./places.ts";
import { renderStably, type Bench } from "./stable.ts";
import { leavesOf, recipeOf, type Recipe } from "./recipe.ts";
import { redact } from "./redact.ts";
import type { ChartContents, RenderRequest } from "./service.ts";
import { mergeValues } from "./values.ts";

const LIMITS: Limits = {
  bytes: CHART_LIMITS.outputBytes,
  values: 2_000_000,
  objects: 5000,
  remedy: "split the chart",
};

export interface Workshop extends Pick<Bench, "generated" | "save" | "clock"> {
  tools: Pick<ChartTools, "render">;
  archive: (recipe: Recipe) => Promise<Buffer>;
  rules: Pick<HubRules, "hubNamespace" | "tenantKinds">;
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

/**
 * A chart may print a CRD only while its kind is not served. Having placed it, it would drop it, and then want it
 * again. So it is also tried as if its own CRDs were not there, and that stands if it prints one more of them.
 */
async function withOwnCrds(
  { manifest, view }: RenderRequest,
  render: (apis: ServedApis | undefined) => Promise<KubeObject[]>,
): Promise<KubeObject[]> {
  const objects = await render(view.apis);
  const printedBy = (some: KubeObject[]): Set<string> =>
    new Set(some.filter((one) => isDefinition(objectKey(one))).map(definedKind));
  const dropped = kindsPlacedBy(view.apis ?? {}, manifest.key).difference(printedBy(objects));
  if (dropped.size === 0) return objects;
  const without = await render(withoutKinds(view.apis ?? {}, dropped));
  return dropped.isDisjointFrom(printedBy(without)) ? objects : without;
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
    const values = mergeValues(recipe.values, request.values);
    const fixed = {
      digest: source.digest,
      archive: () => shop.archive(recipe),
      release,
      namespace,
      values,
      installed,
    };
    const saw = (value: string): unknown => secrets.push(...Object.values(partsOf(value)));
    const objects = await withOwnCrds(request, (apis) => {
      const kinds = kindsIn(apis ?? {}).map(({ apiVersion, kind }) => `${apiVersion}/${kind}`);
      const member = {
        kubeVersion: view.kubernetesVersion,
        apiVersions: apis && [...Object.keys(apis), ...kinds].sort(),
      };
      const run: Bench["run"] = async (relay) =>
        slicer.run(
          objectsIn(
            await shop.tools.render({ ...fixed, ...member, ...relay }, shop.signal),
            "Helm's output",
            namespace,
          ),
        );
      return renderStably({ ...shop, ...fixed, run, saw });
    });
    return await slicer.run(contentsOf(objects, request, recipe, shop.rules));
  } catch (error) {
    // A chain of causes would bring the secrets back.
    throw new (error instanceof ChartError ? ChartError : UserError)(redact(messageOf(error), secrets));
  }
}
