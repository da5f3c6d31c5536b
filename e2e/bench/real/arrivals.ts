import type { KubeClient } from "@fleetward/shared/kube/client";
import type { KubeObject, Resource } from "@fleetward/shared/kube/resource";
import { listAndWatch } from "@fleetward/shared/runtime/watch";
import { systemClock } from "@fleetward/shared/runtime/clock";

const PATIENCE_MS = 600_000;

type Awaited = (object: KubeObject, deleted: boolean) => boolean;

/** A watch on one namespace or on all, which tells when an awaited change shows there. */
export class Arrivals {
  readonly #waiting = new Map<Awaited, (at: number) => void>();

  static open(
    client: KubeClient,
    resource: Resource,
    namespace: string | undefined,
    signal: AbortSignal,
  ): Promise<Arrivals> {
    const arrivals = new Arrivals();
    return new Promise((resolve, reject) => {
      const handlers = {
        listing: () => undefined,
        listed: (object: KubeObject) => arrivals.#saw(object, false),
        synced: () => resolve(arrivals),
        changed: (object: KubeObject) => arrivals.#saw(object, false),
        deleted: (object: KubeObject) => arrivals.#saw(object, true),
        failed: reject,
      };
      void listAndWatch(client, resource, { clock: systemClock, namespace, signal }, handlers);
    });
  }

  /** Gives the `performance.now()` of the next event that passes the test. */
  next(test: Awaited): Promise<number> {
    return new Promise((resolve, reject) => {
      const deadline = setTimeout(() => reject(new Error("a change never reached a member")), PATIENCE_MS);
      deadline.unref();
      this.#waiting.set(test, (at) => {
        clearTimeout(deadline);
        resolve(at);
      });
    });
  }

  /** Gives the moment by which this many different objects have been written. */
  count(objects: number): Promise<number> {
    const names = new Set<string>();
    return this.next(({ metadata }, deleted) => !deleted && names.add(metadata.name).size === objects);
  }

  #saw(object: KubeObject, deleted: boolean): void {
    const at = performance.now();
    for (const [test, resolve] of this.#waiting) {
      if (!test(object, deleted)) continue;
      this.#waiting.delete(test);
      resolve(at);
    }
  }
}
