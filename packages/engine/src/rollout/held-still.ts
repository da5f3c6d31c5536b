// A member that is held still proves nothing about a revision that it has not been sent, for or against.
import type { Problem } from "@fleetward/shared/api/conditions";
import { nameMembers } from "../schedule/reasons.ts";
import type { Participant } from "./stages.ts";

/** Whether a member has yet to be sent the target, and cannot be now. */
export function awaitsStandstill({ standstill, pin, isUnsent }: Participant, target: string): boolean {
  return standstill !== undefined && (pin !== target || isUnsent === true);
}

/** What a rollout waits for, if one of the members that it waits for is held still, and none is failing on the target. */
export function standstillAmong(behind: readonly Participant[], target: string): Problem | undefined {
  const { held = [], others = [] } = Object.groupBy(behind, (member) =>
    awaitsStandstill(member, target) ? "held" : "others",
  );
  const standstill = held[0]?.standstill;
  if (!standstill || others.some(({ pin }) => pin === target)) return undefined;
  return { reason: standstill.reason, message: `held still: ${nameMembers(held)}; ${standstill.message}` };
}
