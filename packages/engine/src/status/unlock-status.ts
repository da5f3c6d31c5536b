import type { Finding } from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import type { BindingPart } from "./whole-status.ts";

/** Adds the condition Unlocked to the member's part of a binding's status, if the member has ever been unlocked. */
export function withUnlockCondition(part: BindingPart): BindingPart {
  const latest = part.fields.unlocks?.[0];
  if (!latest) return part;
  const { by, until, ended = until, phase } = latest;
  const state: Omit<Finding, "type"> =
    phase === "Ended"
      ? { holds: false, reason: REASON.locked, message: `the unlock by ${by} ended at ${ended}` }
      : { holds: true, reason: REASON.unlocked, message: `unlocked by ${by} until ${ended}` };
  return { ...part, findings: [...part.findings, { type: CONDITION.unlocked, ...state }] };
}
