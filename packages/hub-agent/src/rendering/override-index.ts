import {
  CLUSTER_OVERRIDES,
  OVERRIDES,
  overrideKind,
  placementKeyOfOverride,
  type Override,
} from "@fleetward/shared/api/override";
import { Index } from "@fleetward/shared/data/index";
import { sameJson } from "@fleetward/shared/data/json";
import { messageOf } from "@fleetward/shared/errors";
import { WatchCache, type Change } from "@fleetward/shared/kube/watch-cache";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import type { HubContext } from "../context.ts";
import { servedSince } from "../delivery/kind-history.ts";

/** The Overrides and ClusterOverrides in force, by placement. */
export class OverrideIndex {
  readonly #namespaced: WatchCache<Override>;
  readonly #clusterWide: WatchCache<Override>;
  readonly #inForce = new Map<string, Override>();
  readonly #keysFor = new Index<string>();
  readonly #listeners: ((placement: string) => void)[] = [];
  readonly #deletions: WorkQueue;

  constructor({ client, log, signal }: HubContext) {
    this.#namespaced = new WatchCache(client, OVERRIDES, { log, signal });
    this.#clusterWide = new WatchCache(client, CLUSTER_OVERRIDES, { log, signal });
    this.#deletions = new WorkQueue({
      signal,
      maxBackoffMs: 5000,
      onError: (key, error) => log.warn({ override: key }, `cannot confirm a deletion: ${messageOf(error)}`),
      // An Override that only goes because its CRD does stays in force: no one asked for the members to change.
      reconcile: async (key) => {
        const created = Date.parse(this.#inForce.get(key)?.metadata.creationTimestamp ?? "");
        if ((await servedSince(client, overrideKind(key))) <= created && !this.cacheOf(key).get(key))
          this.#set(key, undefined);
      },
    });
    for (const cache of [this.#namespaced, this.#clusterWide])
      cache.onChange((change) => this.#changed(change));
  }

  async synced(): Promise<void> {
    await Promise.all([this.#namespaced.ready, this.#clusterWide.ready]);
  }

  get isBehind(): boolean {
    return [this.#namespaced, this.#clusterWide].some(({ behindSince }) => behindSince);
  }

  cacheOf(key: string): WatchCache<Override> {
    return key.includes("/") ? this.#namespaced : this.#clusterWide;
  }

  placements(): MapIterator<string> {
    return this.#keysFor.keys();
  }

  of(placement: string): Override[] {
    return [...this.#keysFor.get(placement)].flatMap((key) => this.#inForce.get(key) ?? []);
  }

  onChange(listener: (placement: string) => void): void {
    this.#listeners.push(listener);
  }

  #changed({ key, after }: Change<Override>): void {
    const facets = (override: Override | undefined): unknown => [
      override?.metadata.uid,
      override?.metadata.generation,
      override?.metadata.annotations,
    ];
    if (!after) this.#deletions.add(key);
    else if (!sameJson(facets(after), facets(this.#inForce.get(key)))) this.#set(key, after);
  }

  #set(key: string, after: Override | undefined): void {
    const [was, is] = [this.#inForce.get(key), after].map(
      (override) => override && placementKeyOfOverride(override),
    );
    if (after) this.#inForce.set(key, after);
    else this.#inForce.delete(key);
    if (was) this.#keysFor.set(was, key, false);
    if (is) this.#keysFor.set(is, key, true);
    for (const placement of new Set([was, is]))
      if (placement) for (const listener of this.#listeners) listener(placement);
  }
}
