import type { Manifest } from "../objects/manifest-set.ts";
import type { DeliveryState } from "./delivery-state.ts";

type Side = Pick<DeliveryState, "target" | "memberObjects">;

/**
 * A placement that no longer matches a member is sent no change there, so its old version of an object would shut out
 * another placement's. If each waited for the other to be healthy elsewhere, neither would ever leave. This gives the
 * versions that `other` has sent and that `frozen` has no quarrel with: it has the same now, or no longer has the object.
 */
export function concessions(frozen: Side, other: Side): Manifest[] {
  const { target } = frozen;
  if (!target || target.blocked) return [];
  return [...frozen.memberObjects.entries()].flatMap(([key, { digest, origin }]) => {
    const [theirs, own] = [other.target?.manifests.get(key), target.manifests.get(key)];
    if (!theirs || theirs.digest === digest || other.memberObjects.get(key)?.digest !== theirs.digest)
      return [];
    return !own || own.digest === theirs.digest ? { ...theirs, origin } : [];
  });
}
