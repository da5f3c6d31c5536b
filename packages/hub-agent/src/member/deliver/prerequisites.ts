import { awaitedPrerequisite } from "@fleetward/engine/order/depends-on";
import type { Problem } from "@fleetward/shared/api/conditions";
import type { Reads } from "../../tables/reads.ts";

/** What keeps a placement's changes from being sent to a member, by its `spec.dependsOn`. */
export function prerequisiteOf(
  { placements, bindings, selections, deliveries }: Reads<"selections" | "deliveries">,
  placement: string,
  member: string,
): Problem | undefined {
  if (!placements.get(placement)?.spec.dependsOn) return undefined;
  return awaitedPrerequisite(
    placement,
    (key) => placements.get(key)?.spec.dependsOn,
    (key) => ({
      exists: placements.get(key) !== undefined,
      delivery: bindings.get(key, member)?.spec.withdraw ? undefined : deliveries.get(key, member),
      isSelected: !selections.unsettled().has(key) && selections.current(key)?.problems().length === 0,
    }),
  );
}
