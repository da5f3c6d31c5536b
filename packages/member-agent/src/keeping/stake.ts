import { objectKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { isEphemeral, ordinalOf, retentionOf } from "./claims.ts";
import type { Holding } from "./survey.ts";

/** What an object's deletion means for some data: it is `owned` and would go too, or it is a claim that is `left`. */
export function stakeIn({ object, ancestors }: Holding, doomed: KubeObject): "owned" | "left" | undefined {
  if (isEphemeral(object)) return undefined;
  if (ancestors.has(objectKey(doomed))) return "owned";
  if (ordinalOf(object, doomed) === undefined) return undefined;
  // Kubernetes may be about to give the claim its owner.
  return retentionOf(doomed, "whenDeleted") === "Delete" ? "owned" : "left";
}
