import { awaitedPrerequisite } from "@fleetward/engine/order/depends-on";
import { contentOf } from "@fleetward/engine/rollout/value-log";
import type { Problem } from "@fleetward/shared/api/conditions";
import type { Reads } from "../../tables/reads.ts";

/** Whether a placement's rollout, if it has one, has a revision for a member that the member has yet to be given. */
function awaitsRollout(
  { placements, bindings, revisions, records }: Reads<"revisions" | "records">,
  placement: string,
  member: string,
): boolean {
  if (!placements.get(placement)?.spec.rollout) return false;
  const record = records.peek(placement);
  if (!record || contentOf(record.source) !== revisions.current(placement)) return true;
  return contentOf(bindings.get(placement, member)?.spec.revision ?? "") !== contentOf(record.target);
}

/** What keeps a placement's changes from being sent to a member, by its `spec.dependsOn`. */
export function prerequisiteOf(
  tables: Reads<"selections" | "revisions" | "records" | "deliveries">,
  placement: string,
  member: string,
): Problem | undefined {
  const { placements, bindings, selections, deliveries } = tables;
  if (!placements.get(placement)?.spec.dependsOn) return undefined;
  return awaitedPrerequisite(
    placement,
    (key) => placements.get(key)?.spec.dependsOn,
    (key) => ({
      exists: placements.get(key) !== undefined,
      delivery: bindings.get(key, member)?.spec.withdraw ? undefined : deliveries.get(key, member),
      isSelected: !selections.unsettled().has(key) && selections.current(key)?.problems().length === 0,
      awaitsRollout: awaitsRollout(tables, key, member),
    }),
  );
}
