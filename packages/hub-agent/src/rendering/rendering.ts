import type { Problem } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { REASON } from "@fleetward/shared/api/names";
import { overrideKind, type Override } from "@fleetward/shared/api/override";
import type { Share } from "@fleetward/shared/api/replicas";
import { Index } from "@fleetward/shared/data/index";
import { parseJson, sameJson } from "@fleetward/shared/data/json";
import { describeKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { applyEntries, OverrideError } from "../overrides/apply.ts";
import { resolveEntries, type ResolvedEntry } from "../overrides/resolve.ts";
import { followDefinitions, isDefinition, replicaPath, setCount } from "../scheduling/replicas/scalable.ts";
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
  /** Whether a scalable object needs a share before it is sent. */
  divided?: boolean;
  shares?: Share[];
}

/** Without `shares`, the member gets the full count of every workload. */
export function recipeFor(
  overrides: readonly Override[],
  member: MemberCluster,
  ownCluster: string | undefined,
  shares?: Share[],
): Recipe {
  return {
    entries: resolveEntries(overrides, member),
    envelopesOnly: member.spec.clusterId === ownCluster,
    ...(shares && { divided: true, shares }),
  };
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
  readonly #shares: Map<string, Share>;
  readonly #withheld = new Set<string>();

  /** What `previous` has rendered is taken over, if it is still open and differs only in its shares. */
  constructor(source: ManifestSet, recipe: Recipe, previous?: Rendering) {
    this.recipe = recipe;
    this.#source = source;
    this.#shares = new Map(recipe.shares?.map((share) => [share.object, share]));
    const asItIs = recipe.entries.length === 0 && !recipe.envelopesOnly && !recipe.divided;
    this.manifests = asItIs ? source : new ManifestSet();
    if (asItIs) return;
    if (recipe.divided) followDefinitions(source);
    const like = previous && this.#isLike(previous) ? previous : undefined;
    for (const key of inStageOrder(source.keys()))
      if (!like || !this.#takeOver(key, like)) this.#update(key, false);
    source.listeners.add(this.#follow);
  }

  /** Whether an entry, or a container that it names, matched any object. */
  isUsed(use: string): boolean {
    return this.#users.get(use).size > 0;
  }

  /** Whether the source has an object that the recipe leaves out. */
  omits(key: string): boolean {
    return (
      this.#source.get(key) !== undefined && this.manifests.get(key) === undefined && !this.withholds(key)
    );
  }

  /** Whether a scalable object awaits its share. Until then it is neither sent nor removed. */
  withholds(key: string): boolean {
    return this.#withheld.has(key);
  }

  /** The keys of all the objects that await a share. */
  get withheld(): ReadonlySet<string> {
    return this.#withheld;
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

  #isLike(other: Rendering): boolean {
    const [mine, theirs] = [this, other].map(({ recipe }) => ({ ...recipe, shares: undefined }));
    return this.#source.listeners.has(other.#follow) && sameJson(mine, theirs);
  }

  #takeOver(key: string, other: Rendering): boolean {
    const manifest = other.manifests.get(key);
    if (!manifest || other.failures.has(key) || this.#shares.has(key) || other.#shares.has(key)) return false;
    this.#noteUses(key, other.#usesOf.get(key) ?? []);
    this.manifests.set(key, manifest);
    return true;
  }

  readonly #follow = (key: string, vanished: boolean): void => {
    this.#update(key, vanished);
    if (!this.recipe.divided || !isDefinition(key)) return;
    // A CRD says whether its objects scale, and may arrive after them.
    for (const other of this.#source.keys()) {
      const manifest = this.#source.get(other);
      if (this.withholds(other) || (manifest && replicaPath(manifest, this.#source)))
        this.#update(other, false);
    }
  };

  #update(key: string, vanished: boolean): void {
    const source = this.#source.get(key);
    const withheldBefore = this.#withheld.delete(key);
    const failedBefore = this.failures.delete(key);
    try {
      this.#noteUses(key, []);
      this.manifests.set(key, source && this.#render(source), vanished);
    } catch (error) {
      if (!(error instanceof OverrideError)) throw error;
      this.failures.set(key, { entry: error.entry, message: error.message });
    }
    if ((failedBefore && this.failures.size === 0) || withheldBefore !== this.withholds(key))
      this.manifests.touch(key, vanished);
  }

  #render(source: Manifest): Manifest | undefined {
    const { entries, envelopesOnly, divided } = this.recipe;
    if (envelopesOnly && (source.origin === undefined || source.origin === DEPENDENCY)) return undefined;
    const countPath = divided ? replicaPath(source, this.#source) : undefined;
    if (entries.length === 0 && !countPath) return source;
    const original = parseJson(source.json) as KubeObject;
    const { object, used } = applyEntries(original, entries, countPath);
    this.#noteUses(source.key, used);
    if (object && countPath) {
      const share = this.#shares.get(source.key);
      if (!share) return void this.#withheld.add(source.key);
      setCount(object, countPath, share.replicas);
    } else if (object === original) return source;
    return object && { ...toManifest(object, source.created), origin: source.origin };
  }

  #noteUses(key: string, uses: string[]): void {
    for (const use of this.#usesOf.get(key) ?? []) this.#users.set(use, key, false);
    for (const use of uses) this.#users.set(use, key, true);
    if (uses.length > 0) this.#usesOf.set(key, uses);
    else this.#usesOf.delete(key);
  }
}
