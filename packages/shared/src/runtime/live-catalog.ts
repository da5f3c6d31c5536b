import { stringAt } from "../data/json.ts";
import { messageOf } from "../errors.ts";
import type { Ports } from "./ports.ts";
import { Notifier } from "./table.ts";
import { WorkQueue } from "./work-queue.ts";
import { discover, type Catalog } from "../kube/discovery.ts";
import { API_SERVICES, CRDS, type Resource } from "../kube/resource.ts";
import { WatchCache } from "./watch-cache.ts";

/** Discovery trails a CRD or APIService by a moment, so it is read again at each of these delays. */
const REREADS_MS = [100, 1000, 4000];
/** An aggregated server can change its kinds without any object changing. */
const RESTING_MS = 60_000;

/** A cluster's kinds, read again whenever its CRDs or APIServices change. */
export class LiveCatalog extends Notifier<void> {
  current: Catalog;
  readonly #definitions: Notifier<string>;
  readonly #queue: WorkQueue;
  readonly #crds: WatchCache;
  #rereads: number[] = [];

  /** Of each CRD, it keeps the one `annotation` for `markOf`. */
  static async start(ports: Ports, annotation?: string): Promise<LiveCatalog> {
    return new LiveCatalog(ports, await discover(ports.kube), annotation);
  }

  private constructor({ kube, clock, log, signal }: Ports, first: Catalog, annotation?: string) {
    super(log);
    this.#definitions = new Notifier(log);
    this.current = first;
    this.#queue = new WorkQueue({
      clock,
      signal,
      maxBackoffMs: 5000,
      onError: (_key, error) => log.warn(`cannot discover the cluster's kinds: ${messageOf(error)}`),
      reconcile: async (key) => {
        const next = await discover(kube, this.current);
        this.#queue.addAfter(key, this.#rereads.shift() ?? RESTING_MS);
        if (JSON.stringify(next) === JSON.stringify(this.current)) return;
        this.current = next;
        this.notify();
      },
    });
    const follow = (resource: Resource): WatchCache => {
      const cache = new WatchCache(kube, resource, {
        clock,
        log,
        signal,
        metadataOnly: true,
        keep: ({ apiVersion, kind, metadata: { name, resourceVersion, annotations } }) => ({
          apiVersion,
          kind,
          metadata: { name, resourceVersion },
          mark: annotation && annotations?.[annotation],
        }),
      });
      cache.onChange(({ key }) => {
        this.refresh();
        this.#definitions.notify(key);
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

  /** Resolves when the CRDs have been listed. */
  get crdsListed(): Promise<unknown> {
    return this.#crds.ready;
  }

  markOf(crd: string): string | undefined {
    return stringAt(this.#crds.get(crd), "mark");
  }

  /** Tells the name of each CRD or APIService that changes, even if the served kinds stay the same. */
  onDefinition(listener: (name: string) => void, until?: AbortSignal): void {
    this.#definitions.onChange(listener, until);
  }

  /** Asks for discovery to be read again soon. */
  refresh(): void {
    const [first = 0, ...later] = REREADS_MS;
    this.#rereads = later;
    this.#queue.addAfter("discovery", first);
  }
}
