import type { Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import { describeKey } from "@fleetward/shared/kube/object-key";
import { DEPENDENCY, ManifestSet } from "../selection/manifest-set.ts";

const MESSAGE =
  "this member is the hub's own cluster, where the object is the source; add the member to spec.clusters.exclude";

/** What the hub's own cluster gets as a member: the contents of envelopes. Everything else is there already. */
export function envelopeContentsOf(source: ManifestSet): {
  manifests: ManifestSet;
  problems: () => Problem[];
  stop: () => void;
} {
  const manifests = new ManifestSet();
  const follow = (key: string, vanished: boolean): void => {
    const manifest = source.get(key);
    manifests.set(key, manifest?.origin && manifest.origin !== DEPENDENCY ? manifest : undefined, vanished);
  };
  for (const key of source.keys()) follow(key, false);
  source.listeners.add(follow);
  const problems = (): Problem[] =>
    [...source.keys()]
      .filter((key) => !source.get(key)?.origin)
      .map((key) => ({ object: describeKey(key), reason: REASON.sameCluster, message: MESSAGE }));
  return { manifests, problems, stop: () => source.listeners.delete(follow) };
}
