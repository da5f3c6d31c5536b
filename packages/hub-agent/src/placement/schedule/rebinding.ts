import { policyOf } from "@fleetward/shared/api/policy";
import {
  firstBound,
  RESOURCE_BINDINGS,
  sentRecord,
  type BindingSpec,
} from "@fleetward/shared/api/resource-binding";
import { unless } from "@fleetward/shared/kube/api-error";
import { writeBinding, type HubApi } from "./binding-writes.ts";
import { writeRecord } from "./placement-writes.ts";

// A withdrawn binding is already deleted, so a member that is picked again needs a new one of the same name. Between
// the two, only the placement's `status.rebinding` says that the member still has objects, and which were sent.

/** Call it before the withdrawn bindings of picked members are dropped. */
export async function noteRebinding(hub: HubApi, key: string, picked: readonly string[]): Promise<void> {
  const added = picked.flatMap((member) => {
    const binding = hub.bindings.get(key, member);
    const isWithdrawn = binding?.spec.withdraw && binding.metadata.deletionTimestamp;
    return isWithdrawn ? { member, sentThrough: sentRecord(binding), firstBound: firstBound(binding) } : [];
  });
  if (added.length === 0) return;
  const others = (hub.placements.get(key)?.status?.rebinding ?? []).filter(
    ({ member }) => !added.some((one) => one.member === member),
  );
  await writeRecord(hub, key, { rebinding: [...others, ...added] });
}

/** What a member's next binding takes over. */
export function inherited(
  hub: HubApi,
  key: string,
  member: string,
): Pick<BindingSpec, "sentEarlier" | "firstBound"> {
  const entry = hub.placements.get(key)?.status?.rebinding?.find((one) => one.member === member);
  return { sentEarlier: entry?.sentThrough, firstBound: entry?.firstBound };
}

/**
 * Call it once the picked members are bound. A noted member that is no longer picked has its withdrawn binding put back.
 * Gives false while the cache shows a binding that is gone, whose event brings another pass.
 */
export async function finishRebinding(hub: HubApi, key: string, picked: readonly string[]): Promise<boolean> {
  const placement = hub.placements.get(key);
  if (!placement?.status?.rebinding) return true;
  const open: typeof placement.status.rebinding = [];
  let isCurrent = true;
  for (const entry of placement.status.rebinding) {
    const binding = hub.bindings.get(key, entry.member);
    if (binding?.metadata.deletionTimestamp) {
      open.push(entry);
      if (!(await hub.kube.get(RESOURCE_BINDINGS, binding.metadata))) isCurrent = false;
    } else if (!binding && picked.includes(entry.member)) open.push(entry);
    else if (!binding && hub.members.get(entry.member)) {
      const [{ onRemove }, policy] = [placement.spec, policyOf(placement.spec)];
      const choice = { onRemove, held: false, withdraw: true, policy, ...inherited(hub, key, entry.member) };
      const write = writeBinding(hub, key, entry.member, choice);
      // A namespace that is being deleted takes no new object.
      await unless(placement.metadata.deletionTimestamp ? [403] : [], write);
    }
  }
  await writeRecord(hub, key, { rebinding: open });
  return isCurrent;
}
