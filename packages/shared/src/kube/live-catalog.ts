import { messageOf } from "../errors.ts";
import type { Log } from "../runtime/log.ts";
import { WorkQueue } from "../runtime/work-queue.ts";
import type { KubeClient } from "./client.ts";
import { discover, type Catalog } from "./discovery.ts";
import { API_SERVICES, CRDS, type Resource } from "./resource.ts";
import { WatchCache } from "./watch-cache.ts";

/** Discovery trails a CRD or APIService by a moment, so it is read again at each of these delays. */
const REREADS_MS = [100, 1000, 4000];
/** An aggregated server can change its kinds without any object changing. */
const RESTING_MS = 60_000;

/** A cluster's kinds, read again whenever its CRDs or APIServices change. */
export class LiveCatalog {
  current: Catalog;
  readonly #listeners = new Set<() => void>();
  readonly #definitionListeners = new Set<(name: string) => void>();
  readonly #queue: WorkQueue;
  readonly #crds: WatchCache;
  #rereads: number[] = [];

  static async start(client: KubeClient, log: Log, signal: AbortSignal): Promise<LiveCatalog> {
    return new LiveCatalog(client, await discover(client), log, signal);
  }

  private constructor(client: KubeClient, first: Catalog, log: Log, signal: AbortSignal) {
    this.current = first;
    this.#queue = new WorkQueue({
      signal,
      maxBackoffMs: 5000,
      onError: (_key, error) => log.warn(`cannot discover the cluster's kinds: ${messageOf(error)}`),
      reconcile: async (key) => {
        const next = await discover(client, this.current);
        this.#queue.addAfter(key, this.#rereads.shift() ?? RESTING_MS);
        if (JSON.stringify(next) === JSON.stringify(this.current)) return;
        this.current = next;
        for (const listener of this.#listeners) listener();
      },
    });
    const follow = (resource: Resource): WatchCache => {
      const cache = new WatchCache(client, resource, {
        log,
        signal,
        metadataOnly: true,
        keep: ({ apiVersion, kind, metadata: { name, resourceVersion } }) => ({
          apiVersion,
          kind,
          metadata: { name, resourceVersion },
        }),
      });
      cache.onChange(({ key }) => {
        this.refresh();
        for (const listener of this.#definitionListeners) listener(key);
      });
      return cache;
    };
    this.#crds = follow(CRDS);
    follow(API_SERVICES);
  }

  /** The names of the cluster's CRDs, or undefined until they have been listed. */
  crdNames(): Set<string> | undefined {
    return this.#crds.synced ? new Set(this.#crds.values().map(({ metadata }) => metadata.name)) : undefined;
  }

  onChange(listener: () => void, until?: AbortSignal): void {
    this.#listeners.add(listener);
    until?.addEventListener("abort", () => this.#listeners.delete(listener), { once: true });
  }

  /** Tells the name of each CRD or APIService that changes, even if the served kinds stay the same. */
  onDefinition(listener: (name: string) => void, until?: AbortSignal): void {
    this.#definitionListeners.add(listener);
    until?.addEventListener("abort", () => this.#definitionListeners.delete(listener), { once: true });
  }

  /** Asks for discovery to be read again soon. */
  refresh(): void {
    const [first = 0, ...later] = REREADS_MS;
    this.#rereads = later;
    this.#queue.addAfter("discovery", first);
  }
}
