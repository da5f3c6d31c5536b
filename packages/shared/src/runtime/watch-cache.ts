import { CUT_DEPTH, cutValue, isDeeperThan } from "../data/depth.ts";
import { messageOf } from "../errors.ts";
import type { Log } from "./log.ts";
import { Rows, type Change as RowChange } from "./table.ts";
import { whenAborted } from "./time.ts";
import type { KubeClient } from "../kube/client.ts";
import { isOlder, nameKey, type KubeObject, type Resource } from "../kube/resource.ts";
import { listAndWatch, type WatchOptions } from "./watch.ts";

/** The key is `namespace/name`, or `name`. */
export interface Change<T> extends RowChange<T> {
  /** Set when the watch reported a deletion. An object that is only missing from a list has none. */
  deleted?: KubeObject;
}

export interface CacheOptions<T> extends WatchOptions {
  log: Log;
  /** What to hold of an object; undefined holds nothing. The default drops `managedFields`. */
  keep?: (object: T) => T | undefined;
  /** Told when `synced` or `failure` changes. */
  onState?: () => void;
}

/** How many recent deletions are remembered, so that a slow answer does not bring an object back. */
const TOMBSTONES = 2000;

function withoutManagedFields<T extends KubeObject>(object: T): T {
  return { ...object, metadata: { ...object.metadata, managedFields: undefined } };
}

/** The objects of one resource, kept current by a watch. A failed list or watch removes nothing. */
export class WatchCache<T extends KubeObject = KubeObject> extends Rows<T, Change<T>> {
  readonly resource: Resource<T>;
  /** Resolves after the first complete list, or when the cache is stopped. */
  readonly ready: Promise<void>;
  /** Whether a complete list has been read. */
  synced = false;
  /** What the list or the watch fails with at present. */
  failure: unknown;
  /** Since when no watch has been open, so that changes may be missing. */
  behindSince: number | undefined;
  /** The last period without a watch. Changes from that period may still be arriving just after it ends. */
  lastGap = { from: 0, to: 0 };

  readonly #tombstones = new Map<string, string | undefined>();
  readonly #keep: (object: T) => T | undefined;
  /** During a list: the keys that were held before it and have not been seen since. */
  #unseen = new Set<string>();

  constructor(client: KubeClient, resource: Resource<T>, options: CacheOptions<T>) {
    super(options.log);
    const { clock } = options;
    this.resource = resource;
    this.behindSince = clock.now();
    this.#keep = options.keep ?? withoutManagedFields;
    const first = Promise.withResolvers<void>();
    this.ready = Promise.race([first.promise, whenAborted(options.signal)]);
    const listed = new Set<string>();
    void listAndWatch(client, resource, options, {
      listing: () => {
        listed.clear();
        this.#unseen = new Set(this.rows.keys());
        this.#tombstones.clear();
      },
      // A list outranks what was held before it, even with a lower version: the server may have been restored.
      listed: (object) => {
        const key = nameKey(object.metadata);
        listed.add(key);
        this.#put(object, this.#unseen.has(key));
      },
      synced: (listedAt) => {
        // An answer may have shown an object that was deleted before the list was served. No event will say so.
        for (const [key, { metadata }] of this.rows)
          if (!listed.has(key) && isOlder(metadata.resourceVersion, listedAt)) this.#unseen.add(key);
        listed.clear();
        for (const key of this.#unseen) this.#set(key, undefined);
        this.#unseen.clear();
        this.synced = true;
        this.failure = undefined;
        first.resolve();
        options.onState?.();
      },
      changed: (object) => this.#put(object, false),
      deleted: (object) => this.#delete(object),
      following: (live) => {
        if (live && this.behindSince) this.lastGap = { from: this.behindSince, to: clock.now() };
        this.behindSince = live ? undefined : (this.behindSince ?? clock.now());
      },
      failed: (error) => {
        if (error !== undefined && messageOf(error) !== messageOf(this.failure)) {
          options.log.warn(
            { resource: resource.plural },
            `cannot watch ${resource.plural}: ${messageOf(error)}`,
          );
        }
        this.failure = error;
        options.onState?.();
      },
    });
  }

  /** Takes in the answer to a read or write, so that the cache is not behind its owner's own requests. */
  observe(object: T | undefined): void {
    if (!object) return;
    const { deletionTimestamp, finalizers, resourceVersion } = object.metadata;
    const key = nameKey(object.metadata);
    if (this.#tombstones.has(key) && !isOlder(this.#tombstones.get(key), resourceVersion)) return;
    // The write that takes the last finalizer is answered with an object that no longer exists.
    if (deletionTimestamp && !finalizers?.length) return;
    // Cut deep nesting as lists and watches do, since the watch will not replace a version that is already cached.
    this.#put(isDeeperThan(object, CUT_DEPTH) ? (cutValue(object) as T) : object, false);
  }

  /** Holds another form of the same version of an object, without telling the listeners. */
  replace(object: T): void {
    const key = nameKey(object.metadata);
    if (this.rows.has(key)) this.rows.set(key, object);
  }

  #put(object: T, authoritative: boolean): void {
    const key = nameKey(object.metadata);
    const held = this.rows.get(key)?.metadata;
    const { resourceVersion, uid } = object.metadata;
    if (!authoritative && isOlder(resourceVersion, held?.resourceVersion)) return;
    this.#unseen.delete(key);
    if (held && held.resourceVersion === resourceVersion && held.uid === uid) return;
    this.#set(key, this.#keep(object));
  }

  #delete(object: T): void {
    const key = nameKey(object.metadata);
    const { resourceVersion } = object.metadata;
    if (isOlder(resourceVersion, this.rows.get(key)?.metadata.resourceVersion)) return;
    this.#tombstones.delete(key);
    this.#tombstones.set(key, resourceVersion);
    if (this.#tombstones.size > TOMBSTONES)
      this.#tombstones.delete(this.#tombstones.keys().next().value ?? "");
    this.#set(key, undefined, object);
  }

  #set(key: string, after: T | undefined, deleted?: T): void {
    const before = this.rows.get(key);
    if (after) this.rows.set(key, after);
    else if (!this.rows.delete(key)) return;
    this.notify({ key, before, after, deleted }, { resource: this.resource.plural, key });
  }
}
