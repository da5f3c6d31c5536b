// What a binding's status remembers of its member's health, to tell a failing member from a failing revision.
import { REASON } from "@fleetward/shared/api/names";
import type { BindingStatus } from "@fleetward/shared/api/resource-binding";
import type { DeliveryState } from "../removal/delivery-state.ts";

type HealthRecord = Pick<BindingStatus, "healthyDigest" | "failing">;

/** It changes only along with the conditions, so it costs no write of its own. */
export function healthRecord(
  { report, target, isHeard, waitsFor }: Pick<DeliveryState, "report" | "target" | "isHeard" | "waitsFor">,
  last: HealthRecord | undefined,
  now: number,
): HealthRecord {
  const { healthyDigest, failing } = last ?? {};
  if (!isHeard || waitsFor || !report || !target || target.blocked || report.digest !== target.digest)
    return { healthyDigest, failing: undefined };
  const digest = target.contentDigest;
  const { pending, failed, healthy, objects, unhealthy } = report;
  // A copy that a person has repaired by hand says nothing for what the hub sent.
  const isByHand = report.unlocks?.some(({ phase }) => phase !== "Ended");
  if (pending + failed === 0 && healthy === objects)
    return { healthyDigest: isByHand ? healthyDigest : digest, failing: undefined };
  // Pods that crash are Progressing between crashes, which must not start the time over.
  if (failing?.digest === digest)
    return { healthyDigest, failing: { digest, since: Math.min(failing.since, now) } };
  const hasFailed = failed > 0 || unhealthy.some(({ reason }) => reason !== REASON.progressing);
  return { healthyDigest, failing: hasFailed ? { digest, since: now } : undefined };
}
