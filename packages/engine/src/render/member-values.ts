// The labels and variables of a member that Overrides read. Their keys are written `labels.KEY` and `vars.KEY`.
// A label that weights read is `weights.KEY`: weights are edited outside revisions, so its value is kept apart.
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import type { Override } from "@fleetward/shared/api/override";
import type { ClusterSelector } from "@fleetward/shared/api/selectors";
import { sameJson, stringAt } from "@fleetward/shared/data/json";
import type { Steps } from "@fleetward/shared/runtime/slices";
import { outcomeOf } from "./overrides/apply.ts";
import { mayEditReferences } from "./overrides/needs.ts";
import { resolveEntries } from "./overrides/resolve.ts";
import { deleteCount, replicaPath, type HubKinds } from "../objects/scalable.ts";
import { objectOf, type ManifestSet } from "../objects/manifest-set.ts";

/** Null stands for a label or variable that is not set. */
export type MemberValues = Record<string, string | null>;

const WEIGHED = "weights.";
const REFERENCE = /(?<=cluster\.)(?:labels|vars)\.[-\w./]+/g;
/** In JSON text, where a tab or line break is escaped. */
const NAME_REFERENCE = /\{\{(?:\s|\\\w+)*cluster\.name/;

function labelsRead(selecting: readonly { clusters?: ClusterSelector | undefined }[]): string[] {
  return selecting.flatMap(({ clusters }) => {
    const { matchLabels = {}, matchExpressions = [] } = clusters?.labelSelector ?? {};
    return [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key)];
  });
}

/** The keys that the weights' member selectors name. */
export function keysWeighed(weights: readonly { clusters: ClusterSelector }[] = []): string[] {
  return [...new Set(labelsRead(weights).map((key) => WEIGHED + key))];
}

/** The keys that the entries' variables and member selectors name. */
export function keysRead(overrides: readonly Override[]): string[] {
  const entries = overrides.flatMap(({ spec }) => spec.entries);
  const expanded = JSON.stringify(entries).match(REFERENCE) ?? [];
  return [...new Set([...labelsRead(entries).map((key) => `labels.${key}`), ...expanded])];
}

/** The keys whose values can end up in the name of a dependency. `name` stands for the member's name. */
export function keysNamingDependencies(overrides: readonly Override[]): string[] {
  const entries = overrides.flatMap((one) =>
    one.spec.entries.filter(({ omit, values }) => (omit ?? values) !== undefined || mayEditReferences([one])),
  );
  const copies = entries.some(({ patches }) => patches?.some(({ from }) => from !== undefined));
  const read = copies ? entries : entries.map(({ merge, patches, values }) => [merge, patches, values]);
  const text = JSON.stringify(read);
  return [...new Set(text.match(REFERENCE)), ...(NAME_REFERENCE.test(text) ? ["name"] : [])];
}

export function valuesOf(member: MemberCluster | undefined, keys: readonly string[]): MemberValues {
  const mapOf = (key: string): unknown =>
    key.startsWith("vars.") ? member?.spec.variables : member?.metadata.labels;
  return Object.fromEntries(
    keys.map((key) => [key, stringAt(mapOf(key), key.slice(key.indexOf(".") + 1)) ?? null]),
  );
}

/** The member as it would be with these values. Keys that `values` lacks stay as they are. */
export function withValues(member: MemberCluster, values: MemberValues): MemberCluster {
  const merged = (prefix: string, live: Record<string, string> = {}): Record<string, string> => {
    const result = new Map(Object.entries(live));
    for (const [key, value] of Object.entries(values)) {
      if (!key.startsWith(prefix)) continue;
      if (value === null) result.delete(key.slice(prefix.length));
      else result.set(key.slice(prefix.length), value);
    }
    return Object.fromEntries(result);
  };
  return {
    ...member,
    metadata: { ...member.metadata, labels: merged("labels.", member.metadata.labels) },
    spec: { ...member.spec, variables: merged("vars.", member.spec.variables) },
  };
}

/** Those of the values that weights read. */
export function weighedValues(values: MemberValues): MemberValues {
  return Object.fromEntries(Object.entries(values).filter(([key]) => key.startsWith(WEIGHED)));
}

/** The member as weights see it with these values. */
export function asWeighed(member: MemberCluster, values: MemberValues): MemberCluster {
  const labels = Object.entries(weighedValues(values)).map(
    ([key, value]) => [key.replace(WEIGHED, "labels."), value] as const,
  );
  return withValues(member, Object.fromEntries(labels));
}

/** Whether the Overrides make the same objects for both members. Divided replica counts come from shares instead. */
export function* rendersAlike(
  { manifests, overrides, divided }: { manifests: ManifestSet; overrides: Override[]; divided: boolean },
  one: MemberCluster,
  other: MemberCluster,
  hubKinds: HubKinds,
): Steps<boolean> {
  const [first, second] = [resolveEntries(overrides, one), resolveEntries(overrides, other)];
  if (sameJson(first, second)) return true;
  // Only Helm could tell what other values do.
  if (manifests.charts.size > 0) return false;
  for (const manifest of manifests.values()) {
    const countPath = divided ? replicaPath(manifest, manifests, hubKinds) : undefined;
    const outcomes = [first, second].map((entries) => outcomeOf(objectOf(manifest), entries, countPath));
    for (const outcome of outcomes)
      if (countPath && typeof outcome !== "string") deleteCount(outcome, countPath);
    if (!sameJson(outcomes[0], outcomes[1])) return false;
    yield;
  }
  return true;
}
