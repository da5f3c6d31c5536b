import { CLUSTER_OVERRIDES, OVERRIDES, overrideKind, type Override } from "@fleetward/shared/api/override";
import { overrideFor, placementNamedBy, selectsPlacements } from "@fleetward/shared/api/override-scope";
import type { Placement } from "@fleetward/shared/api/placement";
import { Index } from "@fleetward/shared/data/index";
import { sameJson } from "@fleetward/shared/data/json";
import { messageOf } from "@fleetward/shared/errors";
import { WatchCache, type Change } from "@fleetward/shared/runtime/watch-cache";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import type { Kube, Ports } from "@fleetward/shared/runtime/ports";
import { Notifier } from "@fleetward/shared/runtime/table";
import { servedSince } from "@fleetward/shared/kube/served-since";
import { ScopedCaches, type Placements } from "./placements.ts";

/**
 * The Overrides and ClusterOverrides in force, by placement. Written by their watches and by those on placements. It
 * hears of a placement before any stage does, so a new or relabelled one is never seen without its overrides.
 */
export class Overrides extends Notifier<string> {
  /** Tells when a watch fails, or works again. */
  readonly watchStates: Notifier<void>;
  /** As the API server has them. A deleted one stays in force for a moment longer. */
  readonly watched: ScopedCaches<Override>;
  readonly #inForce = new Map<string, Override>();
  /** Names an override when it changes, or gains or loses a placement. */
  readonly changes: Notifier<string>;
  /** Those in force that have `spec.placements`. */
  readonly #selecting = new Map<string, Override>();
  /** By placement and then by key, each as it holds for that placement. */
  readonly #byPlacement = new Map<string, Map<string, Override>>();
  readonly #placementsOf = new Index<string>();
  readonly #placements: Placements;
  readonly #kube: Kube;
  /** By kind, as it was at the start or at the last deletion. */
  readonly #servedSince = new Map<string, number>();

  constructor(ports: Ports, placements: Placements) {
    super(ports.log);
    this.changes = new Notifier(ports.log);
    this.#placements = placements;
    placements.onChange((change) => this.#followPlacement(change));
    this.watchStates = new Notifier(ports.log);
    const onState = (): void => this.watchStates.notify();
    this.#kube = ports.kube;
    this.watched = new ScopedCaches({ ...ports, onState }, OVERRIDES, CLUSTER_OVERRIDES);
    controller(ports, {
      name: "override-deletion",
      task: "confirm a deletion",
      maxBackoffMs: 5000,
      concurrency: 1,
      inputs: [reads(this.watched, (change) => this.#take(change))],
      // A deleted Override stays in force until it is known whether it only went because its CRD did.
      reconcile: async (key) => {
        await this.#askSince(overrideKind(key));
        if (!this.watched.get(key)) this.#set(key, undefined);
      },
    });
  }

  async synced(): Promise<void> {
    await this.watched.ready;
    await Promise.all([OVERRIDES, CLUSTER_OVERRIDES].map((resource) => this.#askSince(resource)));
  }

  /** Reads from the API server the Overrides that a placement of this namespace, or of none, can have. */
  async catchUp(namespace: string | undefined): Promise<void> {
    const lists = this.#cachesFor(namespace !== undefined).map(async (cache) => {
      const options = cache.resource.namespaced ? { namespace } : {};
      for (const override of await this.#kube.list(cache.resource, options)) cache.observe(override);
    });
    await Promise.all(lists);
  }

  /** Why a placement's Overrides cannot be followed at present. */
  failureFor(placement: string): string | undefined {
    const failing = this.#cachesFor(placement.includes("/")).find(({ failure }) => failure !== undefined);
    return failing && messageOf(failing.failure);
  }

  /** Whether an Override that was created at that time is gone because its CRD was deleted. */
  wentWithKind(key: string, created: number): boolean {
    return !this.#inForce.has(key) && (this.#servedSince.get(overrideKind(key).kind) ?? Infinity) > created;
  }

  placements(): MapIterator<string> {
    return this.#byPlacement.keys();
  }

  of(placement: string): Override[] {
    return [...(this.#byPlacement.get(placement)?.values() ?? [])];
  }

  /** The placements that an override holds for. The one in `spec.placement` counts even if it does not exist. */
  placementsOf(key: string): ReadonlySet<string> {
    return this.#placementsOf.get(key);
  }

  selecting(): Override[] {
    return [...this.#selecting.values()];
  }

  #cachesFor(isNamespaced: boolean): WatchCache<Override>[] {
    return isNamespaced ? [this.watched.namespaced, this.watched.clusterWide] : [this.watched.clusterWide];
  }

  async #askSince(resource: typeof OVERRIDES): Promise<void> {
    this.#servedSince.set(resource.kind, await servedSince(this.#kube, resource));
  }

  /** Puts a new or changed Override in force at once. Gives the key of a deleted one. */
  #take({ key, after }: Change<Override>): string | undefined {
    if (!after) return key;
    const [was, is] = [this.#inForce.get(key), after].map(
      (one) => one && [one.metadata.uid, one.metadata.generation, one.metadata.annotations],
    );
    if (!sameJson(was, is)) this.#set(key, after);
    return undefined;
  }

  #set(key: string, after: Override | undefined): void {
    if (after) this.#inForce.set(key, after);
    else this.#inForce.delete(key);
    if (after && selectsPlacements(after)) this.#selecting.set(key, after);
    else this.#selecting.delete(key);
    const held = after ? this.#reachOf(after) : new Map<string, Override>();
    const touched = new Set([...this.#placementsOf.get(key), ...held.keys()]);
    for (const placement of touched) this.#link(placement, key, held.get(placement));
    for (const placement of touched) this.notify(placement);
    this.changes.notify(key);
  }

  /** By each placement that an override holds for, how it holds there. */
  #reachOf(override: Override): Map<string, Override> {
    const named = placementNamedBy(override);
    if (named) return new Map([[named, override]]);
    const reach = new Map<string, Override>();
    for (const key of this.#placements.keys()) {
      const placement = this.#placements.get(key);
      const held = placement && overrideFor(placement.metadata, override);
      if (held) reach.set(key, held);
    }
    return reach;
  }

  #followPlacement({ key: placement, before, after }: Change<Placement>): void {
    if (before && after && sameJson(before.metadata.labels, after.metadata.labels)) return;
    const changed: string[] = [];
    for (const [key, override] of this.#selecting) {
      const held = after && overrideFor(after.metadata, override);
      if (this.#placementsOf.get(key).has(placement) === (held !== undefined)) continue;
      this.#link(placement, key, held);
      changed.push(key);
    }
    if (changed.length > 0) this.notify(placement);
    for (const key of changed) this.changes.notify(key);
  }

  #link(placement: string, key: string, held: Override | undefined): void {
    const row = this.#byPlacement.get(placement) ?? new Map<string, Override>();
    if (held) row.set(key, held);
    else row.delete(key);
    if (row.size > 0) this.#byPlacement.set(placement, row);
    else this.#byPlacement.delete(placement);
    this.#placementsOf.set(key, placement, held !== undefined);
  }
}
