import { unless } from "@fleetward/shared/kube/api-error";
import { nameKey, parseNameKey, type KubeObject } from "@fleetward/shared/kube/resource";
import type { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import type { Kube, Ports } from "@fleetward/shared/runtime/ports";
import { specChanged } from "../../tables/changes.ts";
import type { Delivery } from "../../tables/deliveries.ts";
import { contestedWatches, type RemoveReads } from "./awaited.ts";

const READS_AT_ONCE = 8;

/** Learns of every placement, override, member and label that was written before `time`, and could claim a delivery's objects. */
type CatchUp = (delivery: Delivery, time: number) => Promise<unknown>;

/** Takes into a cache what the API server has and the watch has yet to bring. */
async function readAhead<T extends KubeObject>(
  kube: Kube,
  cache: WatchCache<T>,
  namespace: string | undefined,
): Promise<void> {
  const listed = await unless([404], kube.list(cache.resource, { namespace, metadataOnly: true }));
  const unseen = (listed ?? []).filter((after) =>
    specChanged({ before: cache.get(nameKey(after.metadata)), after }),
  );
  await inParallel(unseen, READS_AT_ONCE, async ({ metadata }) =>
    cache.observe(await kube.getByListing(cache.resource, metadata)),
  );
}

/**
 * An open watch may still be behind: it answers before it sends what was missed, and a proxy can stall it. Watches
 * also keep no order among themselves. So before a removal, the caches that could hold a claim are read ahead.
 */
export function catchUpOnClaims({ kube, clock }: Ports, tables: RemoveReads): CatchUp {
  const { members, placements, overrides } = tables;
  /** The last read of each resource and namespace. Removals that were due before it began share it. */
  const reads = new Map<string, { began: number; done: Promise<void> }>();

  async function to<T extends KubeObject>(
    time: number,
    cache: WatchCache<T>,
    namespace?: string,
  ): Promise<void> {
    const id = `${cache.resource.apiVersion} ${cache.resource.plural} ${namespace ?? ""}`;
    const earlier = reads.get(id);
    if (earlier && earlier.began > time) return earlier.done;
    await earlier?.done;
    const latest = reads.get(id);
    if (latest && latest.began > time) return latest.done;
    const began = clock.now();
    const done = readAhead(kube, cache, namespace).catch((error: unknown) => {
      reads.delete(id);
      throw error;
    });
    reads.set(id, { began, done });
    return done;
  }

  return (delivery, time) =>
    Promise.all([
      to(time, members.cache),
      to(time, placements.clusterWide),
      to(time, placements.namespaced, parseNameKey(delivery.placement).namespace),
      to(time, overrides.watched.clusterWide),
      to(time, overrides.watched.namespaced, parseNameKey(delivery.placement).namespace),
      ...contestedWatches(tables, delivery).map(({ watch, namespace }) => to(time, watch, namespace)),
    ]);
}
