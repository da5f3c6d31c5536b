// Which news of a binding may wait for the member's next report, to save a write.
import { conditionHolds } from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import type { BindingStatus, ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { sameJson, valueAt } from "@fleetward/shared/data/json";
import type { DeliveryState } from "../removal/delivery-state.ts";
import { isUpToDate } from "./up-to-date.ts";

/** What changes as a change makes its way. Any other field, such as a hold, is acted on and must be stored at once. */
const PROGRESS = new Set<string>([
  "desiredDigest",
  "contentDigest",
  "objects",
  "sentThrough",
  "appliedDigest",
  "applied",
  "healthy",
  "failed",
  "replicas",
  "problems",
  "conditions",
] satisfies (keyof BindingStatus)[]);

/** Whether the member is at work on a change, and nothing has gone wrong. */
function isUnderWay({ link, target, report, waitsFor }: DeliveryState, binding: ResourceBinding): boolean {
  if (!link || waitsFor) return false;
  if (!target) return binding.status === undefined;
  if (target.blocked || isUpToDate(binding, target.digest)) return false;
  if (!report) return true;
  const isAiling = report.unhealthy.some(({ reason }) => reason !== REASON.progressing);
  if (isAiling || report.failed > 0 || report.waiting || report.watchProblem !== undefined) return false;
  return report.digest !== target.digest || report.pending > 0 || report.healthy < report.objects;
}

/**
 * How long a new status may wait. It is `briefly` while the stored one would be taken for good news, and where a rollout
 * or a division of replicas goes by it.
 */
export function mayWait(
  delivery: DeliveryState,
  binding: ResourceBinding,
  status: BindingStatus,
): "no" | "briefly" | "yes" {
  const isOnlyProgress = Object.entries(status).every(
    ([name, value]) => PROGRESS.has(name) || sameJson(value, valueAt(binding.status, name)),
  );
  if (!isOnlyProgress || !isUnderWay(delivery, binding)) return "no";
  const { revision, shares } = binding.spec;
  return conditionHolds(binding, CONDITION.healthy) || (revision ?? shares) ? "briefly" : "yes";
}
