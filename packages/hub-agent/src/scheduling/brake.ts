import { approvedRemovals, heldToken } from "@fleetward/shared/api/approvals";
import { REASON } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { nameKey } from "@fleetward/shared/kube/resource";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import type { HubContext } from "../context.ts";
import { isDrastic, SETTLE_MS } from "../delivery/removal.ts";
import { dropBinding, markScheduled, writeBinding, WRITES_AT_ONCE } from "./binding-writes.ts";
import { withdraw } from "./withdrawal.ts";

const HELD =
  "the member stopped matching spec.clusters along with most or all of the others, and keeps its objects; correct the selector or its labels, or run `fleetward approve`";

/** Orders away the bindings of members that no longer match, unless that looks like a mistake. */
export class Brake {
  readonly #hub: HubContext;
  /** By placement: the members that have stopped matching, and since when that set has stood. */
  readonly #leaving = new Map<string, { members: string; since: number }>();

  constructor(hub: HubContext) {
    this.#hub = hub;
  }

  forget(key: string): void {
    this.#leaving.delete(key);
  }

  /** `left` is how many members are picked. Gives the time to ask again, if the set has yet to settle. */
  async release(placement: Placement, leaving: ResourceBinding[], left: number): Promise<number | undefined> {
    const [hub, key, { onRemove }] = [this.#hub, nameKey(placement.metadata), placement.spec];
    if (leaving.length === 0) return void this.#leaving.delete(key);
    const members = leaving
      .map(({ spec }) => spec.member)
      .sort()
      .join();
    if (this.#leaving.get(key)?.members !== members) this.#leaving.set(key, { members, since: Date.now() });
    const settledAt = (this.#leaving.get(key)?.since ?? 0) + SETTLE_MS;
    if (settledAt > Date.now()) return settledAt;
    const approvals = new Set<string | undefined>(approvedRemovals(placement));
    await inParallel(leaving, WRITES_AT_ONCE, async (binding) => {
      if (binding.metadata.deletionTimestamp) return dropBinding(hub, binding);
      // A hold outlasts the numbers that caused it, or relabelling the members one by one would release the rest.
      if (binding.spec.held ? approvals.has(heldToken(binding)) : !isDrastic(left, leaving.length))
        return withdraw(hub, binding, onRemove);
      const held = await writeBinding(hub, key, binding.spec.member, {
        onRemove,
        held: true,
        withdraw: false,
      });
      return markScheduled(hub, held, { holds: false, reason: REASON.removalHeld, message: HELD });
    });
    return undefined;
  }
}
