// What a binding's status remembers of its member's health, to tell a failing member from a failing revision.
import { REASON } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import type { BindingStatus } from "@fleetward/shared/api/resource-binding";
import { parseDuration } from "@fleetward/shared/runtime/time";
import type { DeliveryState } from "../removal/delivery-state.ts";

type HealthRecord = Pick<BindingStatus, "healthyDigest" | "proving" | "failing">;

/** A container without a readiness probe is healthy between its crashes, so a moment's health proves little. */
export const SOAK_MS = 60_000;

/** How long content must stay healthy to be cleared. It takes a write, so only work that may move as unhealthy waits. */
export function proofMs(placement: Placement | undefined): number {
  return Math.min(parseDuration(placement?.spec.failover?.unhealthyFor ?? "") ?? 0, SOAK_MS);
}

/** Apart from the end of a proof, it changes only along with the conditions. */
export function healthRecord(
  { report, target, isHeard, waitsFor }: Pick<DeliveryState, "report" | "target" | "isHeard" | "waitsFor">,
  last: HealthRecord | undefined,
  now: number,
  provesInMs = 0,
): HealthRecord {
  const { healthyDigest, proving, failing } = last ?? {};
  const kept = { healthyDigest, proving: undefined, failing: undefined };
  if (!isHeard || waitsFor || !report || !target || target.blocked || report.digest !== target.digest)
    return kept;
  const digest = target.contentDigest;
  const { pending, failed, healthy, objects, unhealthy } = report;
  // A copy that a person has repaired by hand says nothing for what the hub sent.
  const isByHand = report.unlocks?.some(({ phase }) => phase !== "Ended");
  if (pending + failed === 0 && healthy === objects) {
    if (isByHand || healthyDigest === digest) return kept;
    const until = Math.min(now + provesInMs, proving?.digest === digest ? proving.until : Infinity);
    return until > now ? { ...kept, proving: { digest, until } } : { ...kept, healthyDigest: digest };
  }
  // Pods that crash are Progressing between crashes, which must not start the time over.
  if (failing?.digest === digest)
    return { ...kept, failing: { digest, since: Math.min(failing.since, now) } };
  const hasFailed = failed > 0 || unhealthy.some(({ reason }) => reason !== REASON.progressing);
  return { ...kept, failing: hasFailed ? { digest, since: now } : undefined };
}
