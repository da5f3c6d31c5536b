import type { Problem } from "@fleetward/shared/api/conditions";
import { ANNOTATION, REASON } from "@fleetward/shared/api/names";
import { overrideKind, type Override } from "@fleetward/shared/api/override";
import { EMPTY_RECORD, type OverrideRecord } from "@fleetward/shared/api/override-record";
import { selectsPlacements } from "@fleetward/shared/api/override-scope";
import type { Placement } from "@fleetward/shared/api/placement";
import { overridesOverLimit, placementOverLimit } from "@fleetward/shared/api/selector-cost";
import { canonicalJson, sameJson } from "@fleetward/shared/data/json";

const BEING_READ: Problem = { reason: REASON.pending, message: "the placement's Overrides are being read" };
const DAMAGED_RECORD: Problem = {
  reason: REASON.overridesUnavailable,
  message: `no change is sent, because the annotation ${ANNOTATION.overrideRecord} is damaged; restore it, or remove it to forget what was omitted`,
};

/** Why nothing may be done for a placement, since matching or rendering for it would cost too much. */
export function overLimit(
  placement: Placement | undefined,
  overrides: readonly Override[],
): Problem | undefined {
  return placementOverLimit(placement) ?? overridesOverLimit(overrides);
}

/** The Overrides that a placement waits for. `present` are those that it has, and `lost` went with their CRD or a restore. */
function awaitedOverrides(
  { metadata, spec }: Placement,
  present: readonly Override[],
  lost: readonly string[],
): Problem[] {
  const kind = metadata.namespace ? "Override" : "ClusterOverride";
  // A rule for the whole fleet must not pass for a tenant's own Override that happens to have its name.
  const meant = present.filter((one) => !metadata.namespace || !selectsPlacements(one));
  const missing = (spec.overrides ?? []).filter((name) => !meant.some((one) => one.metadata.name === name));
  return [
    ...lost.map((key) => ({
      object: `${overrideKind(key).kind} ${key}`,
      reason: REASON.overrideMissing,
      message:
        "no change is sent, because it was lost with its CRD or has not been restored; create it again, or run `fleetward approve` to go on without it",
    })),
    ...missing.map((name) => ({
      object: `${kind} ${name}`,
      reason: REASON.overrideMissing,
      message: `no change is sent until it exists and its spec.placement names ${metadata.name}; create or correct it, or take it out of spec.overrides`,
    })),
  ];
}

/** What is known of a placement's Overrides. */
export interface OverrideFacts {
  placement: Placement | undefined;
  overrides: readonly Override[];
  lost: readonly string[];
  /** False if the placement's annotation is damaged. */
  hasRecord: boolean;
  /** Whether the Overrides were read since the placement's spec last changed. */
  isRead: boolean;
  /** Why they cannot be read or watched. */
  failure?: string | undefined;
}

/** Why a placement may have Overrides or omissions that are not known, or not followed. */
function doubtOf({ placement, overrides, hasRecord, isRead, failure }: OverrideFacts): Problem | undefined {
  if (!hasRecord) return placement ? DAMAGED_RECORD : BEING_READ;
  const refusal = overLimit(placement, overrides);
  if (refusal) return refusal;
  if (failure === undefined) return isRead ? undefined : BEING_READ;
  return {
    reason: REASON.overridesUnavailable,
    message: `no change is sent while the hub agent cannot read Overrides; run \`fleetward doctor\` to check its rights and CRDs: ${failure}`,
  };
}

/** Why a placement's live objects must not be sent, divided or made a revision. */
export function holdsOf(facts: OverrideFacts): Problem[] {
  const doubt = doubtOf(facts);
  if (doubt?.reason === REASON.pending) return [doubt];
  const awaited = facts.placement ? awaitedOverrides(facts.placement, facts.overrides, facts.lost) : [];
  return doubt ? [doubt, ...awaited] : awaited;
}

/** Whether nothing may be sent. A revision has its own Overrides, so a rollout waits only for what is omitted to be known. */
export function isFrozen(facts: OverrideFacts): boolean {
  return facts.placement?.spec.rollout ? doubtOf(facts) !== undefined : holdsOf(facts).length > 0;
}

/** What to patch into a placement's annotation to store a record. Null removes it, and undefined means that it is stored. */
export function annotationPatch(stored: string | null, record: OverrideRecord): string | null | undefined {
  const wanted = sameJson(record, EMPTY_RECORD) ? null : canonicalJson(record);
  return wanted === stored ? undefined : wanted;
}

export function notRecorded(failure: string | undefined): Problem {
  if (!failure) return { reason: REASON.pending, message: "the placement's Overrides are being recorded" };
  return {
    reason: REASON.overridesUnavailable,
    message: `the hub cannot write the annotation ${ANNOTATION.overrideRecord}, and keeps trying: ${failure}`,
  };
}
