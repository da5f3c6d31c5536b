import type { Problem } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { REASON } from "@fleetward/shared/api/names";
import { overrideKind, type Override } from "@fleetward/shared/api/override";
import { Index } from "@fleetward/shared/data/index";
import { parseJson } from "@fleetward/shared/data/json";
import { describeKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { applyEntries, OverrideError } from "../overrides/apply.ts";
import { resolveEntries, type ResolvedEntry } from "../overrides/resolve.ts";
import {
  DEPENDENCY,
  inStageOrder,
  ManifestSet,
  toManifest,
  type Manifest,
} from "../selection/manifest-set.ts";

const SAME_CLUSTER =
  "this member is the hub's own cluster, where the object is the source; add the member to spec.clusters.exclude";

/** All that makes one member's objects differ from the source. Members with equal recipes share a rendering. */
export interface Recipe {
  entries: ResolvedEntry[];
  /** For the hub's own cluster, which has everything else already. */
  envelopesOnly: boolean;
}

export function recipeFor(
  overrides: readonly Override[],
  member: MemberCluster,
  ownCluster: string | undefined,
): Recipe {
  return { entries: resolveEntries(overrides, member), envelopesOnly: member.spec.clusterId === ownCluster };
}

export interface Failure {
  entry: ResolvedEntry;
  message: string;
}

/** A placement's objects under one recipe. It follows the source one change at a time, always starting from it. */
export class Rendering {
  readonly recipe: Recipe;
  readonly manifests: ManifestSet;
  /** By object key. While there are any, `manifests` is not fit to send. */
  readonly failures = new Map<string, Failure>();
  readonly #source: ManifestSet;
  readonly #usesOf = new Map<string, string[]>();
  readonly #users = new Index<string>();

  constructor(source: ManifestSet, recipe: Recipe) {
    this.recipe = recipe;
    this.#source = source;
    const asItIs = recipe.entries.length === 0 && !recipe.envelopesOnly;
    this.manifests = asItIs ? source : new ManifestSet();
    if (asItIs) return;
    for (const key of inStageOrder(source.keys())) this.#follow(key, false);
    source.listeners.add(this.#follow);
  }

  /** Whether an entry, or a container that it names, matched any object. */
  isUsed(use: string): boolean {
    return this.#users.get(use).size > 0;
  }

  /** Whether the source has an object that the recipe leaves out. */
  omits(key: string): boolean {
    return this.#source.get(key) !== undefined && this.manifests.get(key) === undefined;
  }

  problems(): Problem[] {
    const failed = [...this.failures].map(([key, { entry, message }]) => ({
      object: describeKey(key),
      reason: REASON.overrideFailed,
      message: `entry ${entry.index} of ${overrideKind(entry.override).kind} ${entry.override}: ${message}; the member stays on its last good version`,
    }));
    const sources = this.recipe.envelopesOnly
      ? [...this.#source.keys()].filter((key) => !this.#source.get(key)?.origin)
      : [];
    return [
      ...failed,
      ...sources.map((key) => ({
        object: describeKey(key),
        reason: REASON.sameCluster,
        message: SAME_CLUSTER,
      })),
    ];
  }

  close(): void {
    this.#source.listeners.delete(this.#follow);
  }

  readonly #follow = (key: string, vanished: boolean): void => {
    const source = this.#source.get(key);
    const failedBefore = this.failures.delete(key);
    try {
      this.#noteUses(key, []);
      this.manifests.set(key, source && this.#render(source), vanished);
    } catch (error) {
      if (!(error instanceof OverrideError)) throw error;
      this.failures.set(key, { entry: error.entry, message: error.message });
    }
    if (failedBefore && this.failures.size === 0) this.manifests.touch(key);
  };

  #render(source: Manifest): Manifest | undefined {
    const { entries, envelopesOnly } = this.recipe;
    if (envelopesOnly && (source.origin === undefined || source.origin === DEPENDENCY)) return undefined;
    if (entries.length === 0) return source;
    const original = parseJson(source.json) as KubeObject;
    const { object, used } = applyEntries(original, entries);
    this.#noteUses(source.key, used);
    if (object === original) return source;
    return object && { ...toManifest(object, source.created), origin: source.origin };
  }

  #noteUses(key: string, uses: string[]): void {
    for (const use of this.#usesOf.get(key) ?? []) this.#users.set(use, key, false);
    for (const use of uses) this.#users.set(use, key, true);
    if (uses.length > 0) this.#usesOf.set(key, uses);
    else this.#usesOf.delete(key);
  }
}
