// When an unlock is over. It goes by the API server's clock, as the guard does, and never by the agent's time of day.
import type { AppliedBinding } from "@fleetward/shared/api/applied-binding";
import { UNLOCK_LIMITS, type UnlockRecord, type UnlockRequest } from "@fleetward/shared/api/unlock";
import type { Lifts } from "@fleetward/shared/guard/unlocked";
import { timestamp } from "@fleetward/shared/runtime/time";

/** The API servers of one cluster may disagree by this much. */
const SKEW_MS = 60_000;

export function isRecordOf(record: UnlockRecord | undefined, { since, until }: UnlockRequest): boolean {
  return record?.since === since && record.until === until;
}

/** The records with this request as the first. One that extends an unlock takes over its changes. */
export function withRequest(records: readonly UnlockRecord[], request: UnlockRequest): UnlockRecord[] {
  const [latest, ...older] = records;
  if (isRecordOf(latest, request)) return [...records];
  const { by, since, until } = request;
  const isSame = latest?.since === since;
  const record = {
    changedObjects: 0,
    ...(isSame && latest),
    by,
    since,
    until,
    phase: "Unlocked" as const,
    ended: undefined,
  };
  const ended = (isSame ? older : records).map((one) => ({ ...one, phase: "Ended" as const }));
  return [record, ...ended].slice(0, UNLOCK_LIMITS.records);
}

/**
 * How long an unlock has left. `countedMs` is what was left by counting time as it passed, so a clock that is set back
 * adds nothing to it.
 */
export function timeLeft(
  { since, until, lockedAt }: UnlockRequest,
  serverNow: number,
  countedMs: number = UNLOCK_LIMITS.ms,
): number {
  if (lockedAt !== undefined || !(serverNow > Date.parse(since) - SKEW_MS)) return 0;
  return Math.max(0, Math.min(Date.parse(until) - serverNow, countedMs) || 0);
}

/** The end of an unlock as the guard takes it. Undefined once it has been ended. */
export function liftOf(
  request: UnlockRequest | undefined,
  records: readonly UnlockRecord[],
): string | undefined {
  const until = Date.parse(request?.until ?? "");
  const isOpen = request && !request.lockedAt && withRequest(records, request)[0]?.phase === "Unlocked";
  return isOpen && !Number.isNaN(until) ? timestamp(until) : undefined;
}

/** What the guard is to let through, by what is stored. */
export function storedLifts(records: readonly AppliedBinding[], hub: string): Lifts {
  return new Map(
    records.flatMap(({ spec, status }) => {
      const until = spec.hub === hub ? liftOf(spec.unlock, status?.unlocks ?? []) : undefined;
      return until ? [[spec.placement, until] as const] : [];
    }),
  );
}
