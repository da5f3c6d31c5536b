// A failover overrides no standstill. Work that is down for that reason is a fault, and no planned wait.
import { conditionHolds, type Problem } from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";

/** Whether a member is to take work over, and does not run it yet. */
function lacksItsPart(binding: ResourceBinding): boolean {
  const { spec, status } = binding;
  if (conditionHolds(binding, CONDITION.applied)) return false;
  return Boolean(spec.standIn && !status?.applied) || (spec.shares ?? []).some(({ rose }) => rose);
}

/** What keeps the picked members from taking a lost member's work, if only a person or a window can end that. */
export function blockedFailover(
  lost: string,
  picked: readonly ResourceBinding[],
  standstillOn: (member: string) => Problem | undefined,
): Problem | undefined {
  const covers = ({ spec }: ResourceBinding): boolean =>
    !standstillOn(spec.member) && (spec.shares ?? []).some(({ fallsTo }) => fallsTo !== undefined);
  if (picked.some(covers)) return undefined;
  for (const { spec } of picked.filter(lacksItsPart)) {
    const standstill = standstillOn(spec.member);
    if (!standstill) continue;
    const message = `${lost} is unreachable, and ${spec.member} cannot take its work over, since ${standstill.message}`;
    return { reason: REASON.failoverBlocked, message };
  }
  return undefined;
}
