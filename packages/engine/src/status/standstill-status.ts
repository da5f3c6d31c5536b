import { findCondition, type Finding } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION, MANAGER, REASON } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import type { StatusPart } from "@fleetward/shared/api/status-writer";
import { firstFew } from "@fleetward/shared/data/plural";
import { timestamp } from "@fleetward/shared/runtime/time";
import { describeSuspension, forcedAt } from "../standstill/standstill.ts";
import { windowState } from "../standstill/windows.ts";

/** The condition Suspended. What was never suspended has none. */
export function suspensionFindings(object: Placement | MemberCluster): Finding[] {
  const [type, { suspend }] = [CONDITION.suspended, object.spec];
  if (suspend) return [{ type, holds: true, reason: REASON.suspended, message: describeSuspension(suspend) }];
  const resumed = { type, holds: false, reason: REASON.resumed, message: "it is no longer suspended" };
  return findCondition(object, type) ? [resumed] : [];
}

/** The condition WindowOpen, for a member that has maintenance windows. */
export function windowFinding(member: MemberCluster, now: number): Finding | undefined {
  const [type, { maintenance }] = [CONDITION.windowOpen, member.spec];
  if (!maintenance) return undefined;
  const { isOpen, isInvalid, words } = windowState(maintenance, now);
  const message = `the maintenance window is ${words}${isInvalid ? "; correct spec.maintenance" : ""}`;
  if (isOpen) return { type, holds: true, reason: REASON.windowOpen, message };
  const forced = forcedAt(member, now).map(({ placement = "all", until }) => `${placement} until ${until}`);
  if (forced.length > 0)
    return {
      type,
      holds: false,
      reason: REASON.forced,
      message: `${message}; forced: ${firstFew(forced, 3)}`,
    };
  return { type, holds: false, reason: isInvalid ? REASON.invalidWindow : REASON.waitingForWindow, message };
}

/** What a member's status says of its suspension and its windows. It changes when a window opens or closes. */
export function memberStandstillPart(
  member: MemberCluster,
  now: number,
): StatusPart<NonNullable<MemberCluster["status"]>> {
  const { isOpen, until } = member.spec.maintenance ? windowState(member.spec.maintenance, now) : {};
  const maintenance =
    until === undefined ? undefined : { [isOpen ? "closesAt" : "opensAt"]: timestamp(until) };
  const type = CONDITION.windowOpen;
  const none = { type, holds: true, reason: REASON.windowOpen, message: "there are no maintenance windows" };
  const window = windowFinding(member, now) ?? (findCondition(member, type) && none);
  const findings = [...suspensionFindings(member), ...(window ? [window] : [])];
  return { manager: MANAGER.standstill, fields: { maintenance }, findings };
}
