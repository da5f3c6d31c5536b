// A recipe is all that decides a Chart's objects, apart from the member. It stands among its placement's manifests under
// the Chart's key, so revisions keep it. It holds Secrets' data, and is never sent or shown.
import { isChart, type Chart, type ChartSource } from "@fleetward/shared/api/chart";
import { LABEL } from "@fleetward/shared/api/names";
import { digestJson } from "@fleetward/shared/data/digest";
import { isTree, recordAt, type JsonRecord } from "@fleetward/shared/data/json";
import type { Reach } from "@fleetward/shared/envelope/reach";
import { UserError } from "@fleetward/shared/errors";
import { describeKey, objectKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { objectOf, toOutlinedManifest, type Manifest } from "../objects/manifest-set.ts";
import type { ResolvedEntry } from "../render/overrides/resolve.ts";
import type { MemberView, RenderRequest } from "./service.ts";
import { mergeValues, overriddenValues, readValues, valuesBudget } from "./values.ts";

export interface Recipe {
  source: ChartSource & { digest: string };
  release: string;
  namespace: string;
  values: JsonRecord;
  /** The values that came from Secrets. */
  confidential: string[];
  /** By member, in base64: what Helm had installed. */
  installed?: Record<string, string> | undefined;
  reach: Reach;
  /** Whether it is for a Placement, which may carry less than a ClusterPlacement. */
  forTenant: boolean;
}

function keyIn({ metadata }: Chart, kind: string, name: string): string {
  return `/${kind}/${metadata.namespace}/${name}`;
}

/** The keys of the hub objects that a Chart's recipe is made from. */
export function inputsOf(chart: Chart): string[] {
  const { valuesFrom = [], installed } = chart.spec;
  const sources = [...valuesFrom, ...(installed ? [{ kind: "Secret", name: installed }] : [])];
  return sources.map(({ kind, name }) => keyIn(chart, kind, name));
}

export function leavesOf(value: unknown): string[] {
  if (isTree(value)) return Object.values(value).flatMap(leavesOf);
  return value === null || typeof value === "boolean"
    ? []
    : [typeof value === "string" ? value : JSON.stringify(value)];
}

/** A hub object that values come from. */
interface Input {
  manifest: Manifest;
  envelope: { object: KubeObject } | undefined;
  isClusterWide?: boolean;
  refusal?: string;
}

interface Ingredients {
  chart: Chart;
  reach: Reach;
  forTenant: boolean;
  digest: string;
  input: (key: string) => Input | undefined;
}

/** Throws if an input is missing or unfit. */
export function makeRecipe({ chart, reach, forTenant, digest, input }: Ingredients): Manifest {
  const { apiVersion, kind, metadata, spec } = chart;
  function read(key: string): KubeObject {
    const content = input(key);
    if (!content || content.refusal)
      throw new UserError(
        `${describeKey(key)} cannot be read: ${content?.refusal ?? "it is missing; create it"}`,
      );
    // Values can make most charts render anything, so their writer needs the rights of the Chart's.
    if (reach === "cluster" && !content.isClusterWide)
      throw new UserError(`${describeKey(key)} needs the label ${LABEL.clusterWide}=true, as the Chart has`);
    return content.envelope?.object ?? objectOf(content.manifest);
  }
  const budget = valuesBudget();
  const layers = (spec.valuesFrom ?? []).map((from) => ({
    isSecret: from.kind === "Secret",
    values: readValues(read(keyIn(chart, from.kind, from.name)), from, budget),
  }));
  const installed = spec.installed && recordAt(read(keyIn(chart, "Secret", spec.installed)), "data");
  const recipe: Recipe = {
    source: { ...spec.source, digest },
    release: spec.releaseName ?? metadata.name,
    namespace: spec.targetNamespace ?? metadata.namespace ?? "",
    values: [...layers.map(({ values }) => values), spec.values ?? {}].reduce(mergeValues),
    confidential: layers.flatMap(({ isSecret, values }) => (isSecret ? leavesOf(values) : [])),
    installed: (installed || undefined) as Recipe["installed"],
    reach,
    forTenant,
  };
  const { name, namespace, labels } = metadata;
  const manifest = toOutlinedManifest({ apiVersion, kind, metadata: { name, namespace, labels }, recipe }, 0);
  return { ...manifest, origin: objectKey(chart), ...(installed && { knows: Object.keys(installed) }) };
}

export function recipeOf(manifest: Manifest): Recipe {
  return objectOf(manifest).recipe as Recipe;
}

/** Whether a manifest is one of a chart's objects. In a selection or revision, it stands for every member's version. */
export function isFromChart({ key, origin }: Manifest): boolean {
  return isChart(origin) && origin !== key;
}

/** What to ask Helm for one member, and the `useOf` each entry that bears on it. Throws if an entry cannot be applied. */
export function requestFor(
  manifest: Manifest,
  entries: readonly ResolvedEntry[],
  member: MemberView,
): { id: string; request: RenderRequest; used: string[] } {
  const { values, used } = overriddenValues(manifest.outline ?? objectOf(manifest), entries);
  const view = { ...member, name: manifest.knows?.find((name) => name === member.name) };
  return { id: digestJson([manifest.digest, values, view]), request: { manifest, values, view }, used };
}
