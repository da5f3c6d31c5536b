// What `fleetward member unlock` and `member lock` do on a member's cluster, with or without a running agent.
import {
  APPLIED_BINDINGS,
  appliedBindingName,
  type AppliedBinding,
} from "@fleetward/shared/api/applied-binding";
import { MANAGER } from "@fleetward/shared/api/names";
import { describePlacement } from "@fleetward/shared/api/placement";
import { UNLOCK_LIMITS, type UnlockRecord, type UnlockRequest } from "@fleetward/shared/api/unlock";
import { truncate, UserError } from "@fleetward/shared/errors";
import { MEMBER_GUARD } from "@fleetward/shared/guard/member-guard";
import { awaitLift, probeLifts, storeLift } from "@fleetward/shared/guard/probe";
import { liftsIn } from "@fleetward/shared/guard/unlocked";
import { hasStatus, unless } from "@fleetward/shared/kube/api-error";
import { ownUsername, serverTime } from "@fleetward/shared/kube/cluster-facts";
import { discover } from "@fleetward/shared/kube/discovery";
import { describeKey, kindKey, objectKey } from "@fleetward/shared/kube/object-key";
import { POLICIES, type KubeObject } from "@fleetward/shared/kube/resource";
import type { Kube, Ports } from "@fleetward/shared/runtime/ports";
import { timestamp } from "@fleetward/shared/runtime/time";
import { pollUntil } from "@fleetward/shared/runtime/wait";
import { isPlacedBy, MANAGED_SELECTOR, readMarks } from "../objects/marks.ts";
import { baselineOf } from "./by-hand.ts";
import { isRecordOf } from "./period.ts";

type Access = Pick<Ports, "kube" | "clock">;

/** An agent that has not answered by then is taken to be down. */
const ANSWER_MS = 5000;
const RESTORE_MS = 30_000;
const WRITES = 5;

export interface Unlocked {
  placement: string;
  by: string;
  until: string;
  /** Whether the member's agent has confirmed that it leaves the objects alone. */
  agentAnswered: boolean;
  /** The objects that stay guarded, each with the locked placements that share it. */
  stillGuarded: { object: string; placements: string[] }[];
}

export interface Locked {
  placement: string;
  /** Whether there was an unlock to end. */
  wasUnlocked: boolean;
  /** The agent's account of the unlock, once it has closed that. */
  record?: UnlockRecord | undefined;
}

function onlyAdmins(error: unknown): never {
  if (!hasStatus(error, 403)) throw error;
  throw new UserError(`only an admin of this cluster can unlock or lock a placement: ${error.message}`);
}

/** The placements on a member. Undefined for a cluster that has never been one. */
export async function placementsHere(
  kube: Kube,
): Promise<{ placement: string; isUnlocked: boolean }[] | undefined> {
  const records = await unless([404], kube.list(APPLIED_BINDINGS)).catch(onlyAdmins);
  return records?.map((record) => ({
    placement: record.spec.placement,
    isUnlocked: openRequest(record) !== undefined,
  }));
}

/** The request that the agent has yet to see to its end, if there is one. */
function openRequest({ spec: { unlock }, status }: AppliedBinding): UnlockRequest | undefined {
  const latest = status?.unlocks?.[0];
  return unlock && !(isRecordOf(latest, unlock) && latest?.phase === "Ended") ? unlock : undefined;
}

async function readRecord(kube: Kube, placement: string): Promise<AppliedBinding> {
  const record = await kube.get(APPLIED_BINDINGS, { name: appliedBindingName(placement) });
  if (!record) throw new UserError(`${describePlacement(placement)} has left this member`);
  return record;
}

async function objectsOf(kube: Kube, { spec }: AppliedBinding): Promise<KubeObject[]> {
  const catalog = await discover(kube);
  const lists = (spec.kinds ?? []).map(async (kind) => {
    const resource = catalog.preferred(kindKey(kind));
    // One kind that cannot be listed, as when its webhook is down, must not keep an engineer from the others.
    const options = { labelSelector: MANAGED_SELECTOR, metadataOnly: true };
    return (resource && (await unless([404, 500, 503], kube.list(resource, options)))) ?? [];
  });
  return (await Promise.all(lists)).flat().filter((object) => isPlacedBy(readMarks(object), spec.placement));
}

/** Stores the request that `next` makes of the open one, unless it gives none. */
async function amend(
  { kube }: Access,
  placement: string,
  next: (open: UnlockRequest | undefined, record: AppliedBinding) => UnlockRequest | undefined,
): Promise<UnlockRequest | undefined> {
  for (let writes = 1; ; writes++) {
    const record = await readRecord(kube, placement);
    const request = next(openRequest(record), record);
    if (!request) return undefined;
    const patch = {
      metadata: { resourceVersion: record.metadata.resourceVersion },
      spec: { unlock: { ...request, lockedAt: request.lockedAt ?? null } },
    };
    try {
      const stored = await kube.patch(APPLIED_BINDINGS, record.metadata, patch, { manager: MANAGER.cli });
      if (stored.spec.unlock) return stored.spec.unlock;
      throw new UserError("this member's AppliedBinding CRD lacks spec.unlock; upgrade it");
    } catch (error) {
      if (writes === WRITES || !hasStatus(error, 409)) onlyAdmins(error);
    }
  }
}

/** Waits for the agent's account of a request to pass a test. Gives undefined if it does not in time. */
async function awaitRecord(
  { kube, clock }: Access,
  placement: string,
  request: UnlockRequest,
  timeoutMs: number,
  passes: (record: UnlockRecord, secondsLeft: number | undefined) => boolean = () => true,
): Promise<UnlockRecord | undefined> {
  let found: UnlockRecord | undefined;
  const look = async (): Promise<boolean> => {
    const { status } = (await kube.get(APPLIED_BINDINGS, { name: appliedBindingName(placement) })) ?? {};
    const latest = status?.unlocks?.[0];
    found =
      latest && isRecordOf(latest, request) && passes(latest, status?.unlockSecondsLeft) ? latest : undefined;
    return found !== undefined;
  };
  await pollUntil(clock, look, timeoutMs);
  return found;
}

/** Waits for the guard to act on a change. Without an agent, the change is made here. */
async function settleGuard(
  access: Access,
  placement: string,
  until: string | undefined,
  hasAgent: boolean,
): Promise<void> {
  if (!hasAgent) await storeLift(access.kube, placement, until).catch(onlyAdmins);
  if (await awaitLift(access, placement, until)) return;
  const state = until ? "still denies edits" : "still lets edits through";
  throw new UserError(
    `the request is stored, but the guard ${MEMBER_GUARD} ${state}; read the member agent's log, and run this again`,
  );
}

/** Unlocks a placement for this long from now. If it is unlocked, only the end moves. */
export async function unlock(access: Access, placement: string, forMs: number): Promise<Unlocked> {
  const { kube, clock } = access;
  const policy = await kube.get(POLICIES, { name: MEMBER_GUARD }).catch(onlyAdmins);
  if (policy && !liftsIn(policy))
    throw new UserError(
      "this member's agent is too old to unlock; upgrade it, or set `apply.guard: Disabled` and `apply.drift: Report` on the hub",
    );
  await probeLifts(kube).catch(onlyAdmins);
  const objects = await objectsOf(kube, await readRecord(kube, placement)).catch(onlyAdmins);
  const by = truncate(await ownUsername(kube), UNLOCK_LIMITS.userLength);
  const now = await serverTime(kube, clock);
  const until = timestamp(now + forMs);
  const stored = await amend(access, placement, (open, { spec }) => {
    // An unlock is known by when it began, so no two may begin in the same second.
    const since = timestamp(spec.unlock?.since === timestamp(now) ? now - 1000 : now);
    return { ...(open ?? { ...baselineOf(objects), since }), by, until, lockedAt: undefined };
  });
  const agentAnswered =
    stored !== undefined && (await awaitRecord(access, placement, stored, ANSWER_MS)) !== undefined;
  await settleGuard(access, placement, until, agentAnswered);
  const lifts = await probeLifts(kube);
  const stillGuarded = objects.flatMap((object) => {
    const holders = readMarks(object)?.placedBy.map((mark) => mark.placement) ?? [];
    const placements = holders.filter((other) => lifts && !lifts.has(other));
    return placements.length > 0 ? { object: describeKey(objectKey(object)), placements } : [];
  });
  return { placement, by, until, agentAnswered, stillGuarded };
}

/** Ends a placement's unlock, and waits until the guard denies edits again. */
export async function lock(access: Access, placement: string): Promise<Locked> {
  const now = await serverTime(access.kube, access.clock);
  const request = await amend(
    access,
    placement,
    (open) => open && { lockedAt: timestamp(Math.min(now, Date.parse(open.until))), ...open },
  );
  if (!request) return { placement, wasUnlocked: false };
  const answer = await awaitRecord(
    access,
    placement,
    request,
    ANSWER_MS,
    (_record, secondsLeft) => !secondsLeft,
  );
  await settleGuard(access, placement, undefined, answer !== undefined);
  const closed =
    answer &&
    (await awaitRecord(access, placement, request, RESTORE_MS, ({ phase }) => phase !== "Unlocked"));
  return { placement, wasUnlocked: true, record: closed };
}
