import { messageOf } from "../errors.ts";
import type { Log } from "../runtime/log.ts";
import { WorkQueue } from "../runtime/work-queue.ts";
import type { KubeClient } from "./client.ts";
import { discover, type Catalog } from "./discovery.ts";
import { API_SERVICES, CRDS } from "./resource.ts";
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
    for (const resource of [CRDS, API_SERVICES]) {
      new WatchCache(client, resource, {
        log,
        signal,
        metadataOnly: true,
        keep: ({ apiVersion, kind, metadata: { name, resourceVersion } }) => ({
          apiVersion,
          kind,
          metadata: { name, resourceVersion },
        }),
      }).onChange(({ key }) => {
        this.refresh();
        for (const listener of this.#definitionListeners) listener(key);
      });
    }
  }

  onChange(listener: () => void): void {
    this.#listeners.add(listener);
  }

  /** Tells the name of each CRD or APIService that changes, even if the served kinds stay the same. */
  onDefinition(listener: (name: string) => void): void {
    this.#definitionListeners.add(listener);
  }

  /** Asks for discovery to be read again soon. */
  refresh(): void {
    const [first = 0, ...later] = REREADS_MS;
    this.#rereads = later;
    this.#queue.addAfter("discovery", first);
  }
}
