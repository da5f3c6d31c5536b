import { hasStatus } from "@fleetward/shared/kube/api-error";
import type { KubeObject, ObjectMeta } from "@fleetward/shared/kube/resource";
import type { Kube } from "@fleetward/shared/runtime/ports";
import type { WatchCache } from "@fleetward/shared/runtime/watch-cache";

/** A write that depends on an object's version can lose to a status update, and to the next one. */
const TRIES = 4;

/**
 * Makes a write that lands only on the spec that was seen, and notes the answer. A request may arrive long after its
 * leader has stopped, and must not undo what the next leader has written.
 */
export async function writeFenced<T extends KubeObject, Written extends T | undefined>(
  kube: Kube,
  cache: WatchCache<T>,
  seen: T,
  write: (precondition: Pick<ObjectMeta, "uid" | "resourceVersion">) => Promise<Written>,
): Promise<Written> {
  const { uid, generation } = seen.metadata;
  let { resourceVersion } = seen.metadata;
  for (let tries = 1; ; tries++) {
    try {
      const written = await write({ uid, resourceVersion });
      cache.observe(written);
      return written;
    } catch (error) {
      if (tries === TRIES || !hasStatus(error, 409)) throw error;
      const live = await kube.get(cache.resource, seen.metadata);
      cache.observe(live);
      if (!live || live.metadata.uid !== uid || live.metadata.generation !== generation) throw error;
      ({ resourceVersion } = live.metadata);
    }
  }
}
