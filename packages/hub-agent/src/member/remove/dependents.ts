import { awaitedDependent } from "@fleetward/engine/order/depends-on";
import type { Problem } from "@fleetward/shared/api/conditions";
import type { Delivery } from "../../tables/deliveries.ts";
import type { RemoveReads } from "./awaited.ts";

/** What keeps a placement from being withdrawn from a member, by the `spec.dependsOn` of the others there. */
export function dependentOf(
  { placements, bindings, deliveries }: RemoveReads,
  { placement, member, memberObjects }: Delivery,
): Problem | undefined {
  const deletesNothing = bindings.get(placement, member)?.spec.onRemove === "Keep";
  if (deletesNothing || memberObjects.isEmpty) return undefined;
  const dependsOn = (key: string): string[] | undefined =>
    (placements.get(key) ?? bindings.get(key, member))?.spec.dependsOn;
  const present = [...bindings.placementsOn(member)].filter(
    (key) => dependsOn(key) && !deliveries.get(key, member)?.memberObjects.isEmpty,
  );
  return awaitedDependent(placement, dependsOn, present.sort());
}
