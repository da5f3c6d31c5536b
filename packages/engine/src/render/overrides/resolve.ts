import { matchesMember } from "@fleetward/shared/api/matching";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import type { Override, OverrideEntry } from "@fleetward/shared/api/override";
import { MAX_REPLICAS, type Patch } from "@fleetward/shared/api/override-entry";
import { selectsPlacements } from "@fleetward/shared/api/override-scope";
import { sortedBy } from "@fleetward/shared/data/order";
import { UserError } from "@fleetward/shared/errors";
import { nameKey } from "@fleetward/shared/kube/resource";
import { lostNulls } from "./lost-nulls.ts";
import { checkDepth, refuse } from "./refusal.ts";
import { Variables } from "./variables.ts";

export type Changes = Omit<OverrideEntry, "clusters">;

/** An entry as it holds for one member. It is plain JSON, equal for members that can share a rendering. */
export interface ResolvedEntry {
  /** The name key of the Override or ClusterOverride. */
  override: string;
  index: number;
  /** With an `error`, its target gives the objects that cannot be rendered. */
  entry: Changes;
  error?: string;
}

function toCount(replicas: number | string): number {
  if (!/^\d+$/.test(String(replicas)) || Number(replicas) > MAX_REPLICAS)
    refuse(`replicas must be a whole number from 0 to ${MAX_REPLICAS}; correct it or its variable`);
  return Number(replicas);
}

function asPointerKey(value: string): string {
  return value.replaceAll("~", "~0").replaceAll("/", "~1");
}

function asLiteralName(value: string): string {
  return /[*?]/.test(value)
    ? refuse("a variable in target.name gives a wildcard; take * and ? out of it")
    : value;
}

function expandPatch({ path, from, ...rest }: Patch, where: string, variables: Variables): Patch {
  return {
    ...variables.inValues(rest, where),
    path: variables.inText(path, `${where}.path`, asPointerKey),
    ...(from !== undefined && { from: variables.inText(from, `${where}.from`, asPointerKey) }),
  };
}

function expand(source: OverrideEntry, variables: Variables): Pick<ResolvedEntry, "entry" | "error"> {
  const { clusters: _clusters, target, patches, ...rest } = source;
  const { name, ...unnamed } = target ?? {};
  // Until its name is known, the entry may be meant for any object that the rest of its target matches.
  const scope: Changes = target ? { target: unnamed } : {};
  try {
    if (name !== undefined)
      scope.target = { ...unnamed, name: variables.inText(name, "target.name", asLiteralName) };
    checkDepth(source);
    const entry: Changes = { ...scope, ...variables.inValues(rest) };
    if (entry.replicas !== undefined) entry.replicas = toCount(entry.replicas);
    if (patches) entry.patches = patches.map((patch, i) => expandPatch(patch, `patches[${i}]`, variables));
    return { entry };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { entry: scope, error: error.message };
  }
}

/** The more rights it takes to write an override, the later it applies, so nobody undoes what they could not edit. */
function rankOf(override: Override): number {
  if (override.metadata.namespace) return 0;
  return selectsPlacements(override) ? 2 : 1;
}

/** The entries that pick a member, in the order of applying: by their override's rank, and then by its name. */
export function resolveEntries(overrides: readonly Override[], member: MemberCluster): ResolvedEntry[] {
  const ordered = sortedBy(overrides, (one) => `${rankOf(one)} ${nameKey(one.metadata)}`);
  const variables = new Variables(member);
  return ordered.flatMap((override) => {
    const lost = lostNulls(override);
    return override.spec.entries.flatMap((entry, index) => {
      if (entry.clusters && !matchesMember(entry.clusters, member.metadata)) return [];
      const error = lost[index];
      const expanded = { override: nameKey(override.metadata), index, ...expand(entry, variables) };
      return error ? { ...expanded, error } : expanded;
    });
  });
}
