import { LABEL } from "@fleetward/shared/api/names";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { namespace, withMetadata } from "./objects.ts";

/** A namespace of a member's own, which its admin has opened to Placements. */
export function openNamespace(name: string): KubeObject {
  return withMetadata(namespace(name), { labels: { [LABEL.allowPlacements]: "true" } });
}
