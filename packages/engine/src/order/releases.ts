import { digestJson, SetDigest } from "@fleetward/shared/data/digest";
import { sortedBy } from "@fleetward/shared/data/order";
import type { Release } from "@fleetward/shared/link/protocol";
import { DEPENDENCY, objectOf, type Manifest, type ManifestSet } from "../objects/manifest-set.ts";
import { deleteCount, replicaPath, type HubKinds } from "../objects/scalable.ts";
import { autoscalerIn } from "../render/bounds.ts";
import type { Target } from "../render/target.ts";

/** Members that run the same share a set, and so the work of going through it. */
const known = new WeakMap<ManifestSet, { version: number; releases: Release[] }>();
const withoutShares = new WeakMap<Manifest, string>();

/** A digest that stays the same when the scheduler gives the member another share of a workload, or of its bounds. */
function digestWithoutShare(manifest: Manifest, source: ManifestSet, hubKinds: HubKinds): string {
  const countPath = replicaPath(manifest, source, hubKinds);
  const bounds = countPath ? undefined : autoscalerIn(manifest)?.fields;
  const paths = countPath ? [countPath] : Object.values(bounds ?? {}).map((field) => ["spec", field]);
  if (paths.length === 0) return manifest.digest;
  const object = objectOf(manifest);
  for (const path of paths) deleteCount(object, path);
  return digestJson(object);
}

function describeReleases({ manifests, source, rendering }: Target, hubKinds: HubKinds): Release[] {
  const found = new Map<string, { sum: SetDigest; hooks: string[] }>();
  for (const key of manifests.ordered) {
    const { order, origin = "" } = manifests.get(key) ?? {};
    if (order !== "hook" || origin === DEPENDENCY) continue;
    const release = found.get(origin) ?? { sum: new SetDigest(), hooks: [] };
    found.set(origin, release);
    release.hooks.push(key);
  }
  if (found.size === 0) return [];
  for (const manifest of manifests.values()) {
    const sum = found.get(manifest.origin ?? "")?.sum;
    if (sum && rendering.renderInputs.divided) {
      const digest = withoutShares.get(manifest) ?? digestWithoutShare(manifest, source, hubKinds);
      withoutShares.set(manifest, digest);
      sum.replace(undefined, digest);
    } else sum?.replace(undefined, manifest.digest);
  }
  return sortedBy(found, ([origin]) => origin).map(([origin, { sum, hooks }]) => ({
    origin,
    revision: sum.toString(),
    hooks: hooks.sort(),
  }));
}

/**
 * The releases with hooks among what a member should run. Undefined while a workload waits for its share: it would
 * make a second revision when it came.
 */
export function releasesOf(target: Target, hubKinds: HubKinds): Release[] | undefined {
  const { manifests, rendering } = target;
  if (rendering.awaitingShare.size > 0) return undefined;
  const last = known.get(manifests);
  if (last?.version === manifests.version) return last.releases;
  const releases = describeReleases(target, hubKinds);
  known.set(manifests, { version: manifests.version, releases });
  return releases;
}
