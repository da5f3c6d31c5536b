import type { KubeClient } from "@fleetward/shared/kube/client";
import type { LiveCatalog } from "@fleetward/shared/kube/live-catalog";
import { kindKey, kindOfKey, objectKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import { nameKey, type KubeObject } from "@fleetward/shared/kube/resource";
import { WatchCache } from "@fleetward/shared/kube/watch-cache";
import type { Log } from "@fleetward/shared/runtime/log";
import { isLabelled, MANAGED_SELECTOR, readMarks } from "./marks.ts";
import { sight, type Sighting } from "./sighting.ts";

/** How much is known of a kind's placed objects. A kind that is not served has none, and so is `known`. */
export type Knowledge = "listing" | "failing" | "known";

export interface LiveOptions {
  client: KubeClient;
  catalog: LiveCatalog;
  hub: string;
  log: Log;
  signal: AbortSignal;
  onObject: (key: string, sighting: Sighting | undefined) => void;
  /** Told when what is known of a kind, or how it is served, changes. */
  onKind: (kind: string) => void;
}

interface Watched {
  /** The served versions, to tell when they change. */
  served: string;
  cache?: WatchCache;
  stop: AbortController;
}

/** This hub's objects on the cluster, with one label-selected watch for each kind in use. */
export class LiveObjects {
  readonly #options: LiveOptions;
  readonly #kinds = new Map<string, Watched>();

  constructor(options: LiveOptions) {
    this.#options = options;
    options.catalog.onChange(() => {
      for (const [kind, { served }] of this.#kinds) {
        if (served === this.#served(kind)) continue;
        this.#start(kind);
        options.onKind(kind);
      }
    });
  }

  watch(kind: string): void {
    if (!this.#kinds.has(kind)) this.#start(kind);
  }

  /** Ends the watches of all other kinds. */
  retain(kinds: ReadonlySet<string>): void {
    for (const [kind, { stop }] of this.#kinds) {
      if (kinds.has(kind)) continue;
      stop.abort();
      this.#kinds.delete(kind);
    }
  }

  knowledge(kind: string): Knowledge {
    const cache = this.#kinds.get(kind)?.cache;
    if (!cache)
      return this.#options.catalog.current.isBroken(parseObjectKey(kind).group) ? "failing" : "known";
    if (cache.synced) return "known";
    return cache.failure === undefined ? "listing" : "failing";
  }

  get(key: string): Sighting | undefined {
    return this.#kinds.get(kindOfKey(key))?.cache?.get(nameKey(parseObjectKey(key))) as Sighting | undefined;
  }

  observe(object: KubeObject): void {
    this.#kinds.get(kindKey(object))?.cache?.observe(object);
  }

  #served(kind: string): string {
    const { current } = this.#options.catalog;
    const versions = current.versions(kind).map(({ apiVersion, plural }) => `${apiVersion}/${plural}`);
    return `${versions.join()} ${current.isBroken(parseObjectKey(kind).group)}`;
  }

  #start(kind: string): void {
    const { client, catalog, hub, log, signal, onObject, onKind } = this.#options;
    this.#kinds.get(kind)?.stop.abort();
    const watched: Watched = { served: this.#served(kind), stop: new AbortController() };
    this.#kinds.set(kind, watched);
    const resource = catalog.current.preferred(kind);
    if (!resource) return;
    let told: Knowledge = "listing";
    watched.cache = new WatchCache(client, resource, {
      log,
      signal: AbortSignal.any([signal, watched.stop.signal]),
      labelSelector: MANAGED_SELECTOR,
      keep: (object) => {
        const marks = isLabelled(object) ? readMarks(object) : undefined;
        return marks?.hub === hub ? sight(object, marks) : undefined;
      },
      onState: () => {
        if (told === this.knowledge(kind)) return;
        told = this.knowledge(kind);
        onKind(kind);
      },
    });
    watched.cache.onChange(({ before, after }) => {
      const object = after ?? before;
      if (object) onObject(objectKey(object), after as Sighting | undefined);
    });
  }
}
