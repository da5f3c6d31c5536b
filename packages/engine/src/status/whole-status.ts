// A binding's status is stored in one write, under one field manager, so that a change costs the API server one request.
import { findCondition, toConditions, type Finding } from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import type { BindingStatus, ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { StatusPart } from "@fleetward/shared/api/status-writer";

/** What one source knows of a binding. It names every field that it speaks for; undefined drops one. */
export type BindingPart = Omit<StatusPart<BindingStatus>, "manager">;

/** Any other condition is someone else's, and is left to its own manager. */
const OWN_CONDITIONS: string[] = [
  CONDITION.scheduled,
  CONDITION.rendered,
  CONDITION.applied,
  CONDITION.healthy,
  CONDITION.unlocked,
];

export function pickedFinding(member: string): Finding {
  const message = `${member} matches spec.clusters`;
  return { type: CONDITION.scheduled, holds: true, reason: REASON.scheduled, message };
}

/** The stored status with these parts laid over it. An apply drops what it leaves out, so the rest is said again. */
export function wholeStatus(
  binding: ResourceBinding,
  parts: readonly BindingPart[],
  now: number,
): BindingStatus {
  const findings = parts.flatMap((part) => part.findings);
  const said = toConditions(findings, binding, now);
  const status: BindingStatus = { ...binding.status };
  for (const { fields } of parts) Object.assign(status, fields);
  const types = OWN_CONDITIONS.filter((type) => type !== CONDITION.unlocked || status.unlocks?.length);
  const conditions = types.flatMap(
    (type) => said.find((one) => one.type === type) ?? findCondition(binding, type) ?? [],
  );
  return { ...status, conditions };
}
