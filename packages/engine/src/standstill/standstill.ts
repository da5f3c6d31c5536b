// The one rule for holding still. Delivery, removal, withdrawal, scheduling and rollouts all ask it.
import type { Problem } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { REASON } from "@fleetward/shared/api/names";
import { placementArgument, type Placement } from "@fleetward/shared/api/placement";
import type { Forced, Suspension } from "@fleetward/shared/api/standstill";
import { nameKey } from "@fleetward/shared/kube/resource";
import { windowState } from "./windows.ts";

/** Timers do not follow the time of day, so a long wait is made of short ones. */
const RECHECK_MS = 60_000;

/** Why nothing new may be sent to a member or removed from it. The message names the cause, and then the remedy. */
export interface Standstill extends Problem {
  /** When it ends by itself, if it does. */
  until?: number | undefined;
}

export function describeSuspension({ by, at, reason }: Suspension): string {
  return `suspended by ${by} at ${at}${reason ? ` (${reason})` : ""}`;
}

/** What holds a placement still on every member. */
export function placementStandstill(placement: Placement | undefined): Standstill | undefined {
  if (!placement?.spec.suspend) return undefined;
  const command = `fleetward resume ${placementArgument(nameKey(placement.metadata))}`;
  const message = `the placement was ${describeSuspension(placement.spec.suspend)}; run \`${command}\``;
  return { reason: REASON.suspended, message };
}

/** The exceptions to a member's windows that have yet to end. */
export function forcedAt({ spec }: MemberCluster, now: number): Forced[] {
  return (spec.forced ?? []).filter(({ until }) => Date.parse(until) > now);
}

/** What holds a member still. Given a placement's key, an exception to the windows for that placement counts too. */
export function memberStandstill(
  member: MemberCluster | undefined,
  now: number,
  key?: string,
): Standstill | undefined {
  if (!member) return undefined;
  const [{ name }, { suspend, maintenance }] = [member.metadata, member.spec];
  if (suspend) {
    const message = `${name} was ${describeSuspension(suspend)}; run \`fleetward resume --member ${name}\``;
    return { reason: REASON.suspended, message };
  }
  if (!maintenance || forcedAt(member, now).some(({ placement = key }) => placement === key))
    return undefined;
  const { isOpen, isInvalid, until, words } = windowState(maintenance, now);
  if (isOpen) return undefined;
  const force = ["fleetward member force", name, key ? placementArgument(key) : "--all"].join(" ");
  const remedy = isInvalid
    ? "correct its spec.maintenance"
    : `to go ahead now, an admin can run \`${force}\``;
  const message = `the maintenance window of ${name} is ${words}; ${remedy}`;
  return { reason: isInvalid ? REASON.invalidWindow : REASON.waitingForWindow, message, until };
}

/** What holds a placement still on a member at a time. `key` is for a placement that is gone, and is being withdrawn. */
export function standstillOf(
  placement: Placement | undefined,
  member: MemberCluster | undefined,
  now: number,
  key = placement && nameKey(placement.metadata),
): Standstill | undefined {
  return placementStandstill(placement) ?? memberStandstill(member, now, key);
}

type Lookup<T> = Pick<ReadonlyMap<string, T>, "get">;

/** The same by names, as a status gives it. */
export function standstillProblem(
  { placements, members }: { placements: Lookup<Placement>; members: Lookup<MemberCluster> },
  key: string,
  member: string,
  now: number,
): Problem | undefined {
  const standstill = standstillOf(placements.get(key), members.get(member), now, key);
  return standstill && { reason: standstill.reason, message: `changes wait, since ${standstill.message}` };
}

/** When to ask about a member again, since time alone may have changed the answer. Undefined if it never does. */
export function standstillRecheck(member: MemberCluster | undefined, now: number): number | undefined {
  if (!member?.spec.maintenance) return undefined;
  const { until = Infinity } = windowState(member.spec.maintenance, now);
  return Math.min(now + RECHECK_MS, until, ...forcedAt(member, now).map((one) => Date.parse(one.until)));
}

/** The same for the first of several members. */
export function firstRecheck(members: Iterable<MemberCluster | undefined>, now: number): number | undefined {
  const times = [...members].flatMap((member) => standstillRecheck(member, now) ?? []);
  return times.length > 0 ? Math.min(...times) : undefined;
}
