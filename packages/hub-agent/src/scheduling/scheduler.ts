import { approvedRemovals, heldToken } from "@fleetward/shared/api/approvals";
import { findCondition } from "@fleetward/shared/api/conditions";
import { CONDITION, FINALIZER, MANAGER, REASON } from "@fleetward/shared/api/names";
import { describePlacement, placementKind, type Placement } from "@fleetward/shared/api/placement";
import type { OnRemove } from "@fleetward/shared/api/policy";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { isReservedNamespace } from "@fleetward/shared/api/tenancy";
import { messageOf } from "@fleetward/shared/errors";
import { NAMESPACES, parseNameKey } from "@fleetward/shared/kube/resource";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import { specChanged, type HubContext } from "../context.ts";
import { servedSince } from "../delivery/kind-history.ts";
import { isDrastic, SETTLE_MS } from "../delivery/removal.ts";
import { deleteBinding, dropBinding, dropFinalizer, markScheduled, writeBinding } from "./binding-writes.ts";
import { pickMembers } from "./pick.ts";

/** How long a restored binding waits for its MemberCluster to be restored too. */
const RESTORE_MS = 600_000;
const WRITES_AT_ONCE = 8;

/** Keeps one binding for each member that a placement picks, and orders the others away. */
export class Scheduler {
  readonly #hub: HubContext;
  readonly #queue: WorkQueue;
  /** By placement: the members that have stopped matching, and since when that set has stood. */
  readonly #leaving = new Map<string, { members: string; since: number }>();
  /** The UIDs of bindings whose members have confirmed their withdrawal. */
  readonly #confirmed = new Set<string | undefined>();
  /** Why a placement's bindings could not be written. */
  readonly failures = new Map<string, string>();
  readonly #listeners: ((placement: string) => void)[] = [];

  constructor(hub: HubContext) {
    this.#hub = hub;
    this.#queue = new WorkQueue({
      name: "scheduling",
      signal: hub.signal,
      concurrency: 4,
      maxBackoffMs: 10_000,
      reconcile: async (key) => {
        await this.#reconcile(key);
        this.failures.delete(key);
        this.#notify(key);
      },
      onError: (key, error) => {
        hub.log.warn({ placement: key }, `cannot write the placement's bindings: ${messageOf(error)}`);
        if (hub.placement(key)) this.failures.set(key, messageOf(error));
        this.#notify(key);
      },
    });
    const scheduleAll = (): void => hub.placementKeys().forEach((key) => this.#queue.add(key));
    hub.onPlacement((change) => specChanged(change) && this.#queue.add(change.key));
    hub.onBinding((placement, _member, change) => {
      if (!change.after) this.#confirmed.delete(change.before?.metadata.uid);
      if (specChanged(change)) this.#queue.add(placement);
    });
    hub.members.onChange((change) => specChanged(change) && scheduleAll());
    scheduleAll();
  }

  /** Whether no placement is waiting for its bindings. */
  get settled(): boolean {
    return this.#queue.depth === 0;
  }

  onChange(listener: (placement: string) => void): void {
    this.#listeners.push(listener);
  }

  confirmWithdrawn(placement: string, member: string): void {
    this.#confirmed.add(this.#hub.binding(placement, member)?.metadata.uid);
    this.#queue.add(placement);
  }

  #notify(key: string): void {
    for (const listener of this.#listeners) listener(key);
  }

  async #reconcile(key: string): Promise<void> {
    const placement = this.#hub.placement(key);
    const bindings = await this.#sweep(key);
    if (!placement || placement.metadata.deletionTimestamp) this.#leaving.delete(key);
    if (placement?.metadata.deletionTimestamp) return this.#end(key, placement, bindings);
    if (placement && (await this.#followNamespace(key, placement, bindings))) return;
    if (placement) return this.#schedule(key, placement, bindings);
    // A placement that is simply absent, as in the middle of a restore, has ordered nothing.
    const message = `${describePlacement(key)} is gone but was not seen to be deleted; restore it, or create and then delete it to remove its objects`;
    await inParallel(bindings, WRITES_AT_ONCE, (binding) => {
      if (binding.spec.withdraw) return this.#withdraw(key, binding, binding.spec.onRemove);
      if (binding.metadata.deletionTimestamp) return dropBinding(this.#hub, binding);
      return markScheduled(this.#hub, binding, { holds: false, reason: REASON.orphaned, message });
    });
  }

  /** Drops the bindings that are done with or whose member is gone, and gives the rest. */
  async #sweep(key: string): Promise<ResourceBinding[]> {
    const remaining: ResourceBinding[] = [];
    await inParallel(this.#hub.bindingsOf(key), WRITES_AT_ONCE, async (binding) => {
      const { metadata, spec } = binding;
      if (spec.withdraw && this.#confirmed.has(metadata.uid)) return dropBinding(this.#hub, binding);
      if (this.#hub.members.get(spec.member)) return void remaining.push(binding);
      // A backup drops status, so a binding without any may have been restored ahead of its member.
      const wait = Date.parse(metadata.creationTimestamp ?? "") + RESTORE_MS - Date.now();
      const restored =
        !findCondition(binding, CONDITION.scheduled) && !metadata.deletionTimestamp && wait > 0;
      return restored ? this.#queue.addAfter(key, wait) : dropBinding(this.#hub, binding);
    });
    return remaining;
  }

  /** Deleting a placement is an order, unless it only goes because its CRD does. */
  async #end(key: string, placement: Placement, bindings: ResourceBinding[]): Promise<void> {
    const kind = placementKind(key);
    const ordered =
      (await servedSince(this.#hub.client, kind)) <= Date.parse(placement.metadata.deletionTimestamp ?? "");
    await inParallel(bindings, WRITES_AT_ONCE, (binding) =>
      ordered ? this.#withdraw(key, binding, placement.spec.onRemove) : dropBinding(this.#hub, binding),
    );
    await dropFinalizer(this.#hub.client, kind, placement);
  }

  /** Deleting a namespace is an order too, and may reach the bindings before the placement. Gives whether it has. */
  async #followNamespace(key: string, placement: Placement, bindings: ResourceBinding[]): Promise<boolean> {
    const { namespace } = parseNameKey(key);
    if (namespace === undefined || !bindings.some(({ metadata }) => metadata.deletionTimestamp)) return false;
    if (!(await this.#hub.client.get(NAMESPACES, { name: namespace }))?.metadata.deletionTimestamp)
      return false;
    await inParallel(bindings, WRITES_AT_ONCE, (binding) =>
      this.#withdraw(key, binding, placement.spec.onRemove),
    );
    return true;
  }

  async #schedule(key: string, placement: Placement, bindings: ResourceBinding[]): Promise<void> {
    const hub = this.#hub;
    const { name, namespace, uid, finalizers } = placement.metadata;
    if (namespace !== undefined && isReservedNamespace(namespace, hub.namespace)) return;
    if (!finalizers?.includes(FINALIZER)) {
      const body = { metadata: { name, namespace, uid, finalizers: [FINALIZER] } };
      return hub
        .placementCache(key)
        .observe(await hub.client.apply(placementKind(key), body, { manager: MANAGER.scheduler }));
    }
    const { onRemove } = placement.spec;
    const picked = new Set(pickMembers(placement, hub.members.values()));
    await inParallel([...picked], WRITES_AT_ONCE, async (member) => {
      const existing = hub.binding(key, member);
      // A deleted binding cannot be revived. It goes without an order, and its successor claims the same objects.
      if (existing?.metadata.deletionTimestamp) return dropBinding(hub, existing);
      const binding = await writeBinding(hub, key, member, { onRemove, held: false, withdraw: false });
      await markScheduled(hub, binding, {
        holds: true,
        reason: REASON.scheduled,
        message: `${member} matches spec.clusters`,
      });
    });
    await this.#release(
      key,
      placement,
      bindings.filter(({ spec }) => !picked.has(spec.member)),
      picked.size,
    );
  }

  /** Orders away the bindings of members that are no longer picked, unless that looks like a mistake. */
  async #release(
    key: string,
    placement: Placement,
    unpicked: ResourceBinding[],
    left: number,
  ): Promise<void> {
    const { onRemove } = placement.spec;
    const approvals = new Set<string | undefined>(approvedRemovals(placement));
    const [ordered, leaving] = [
      unpicked.filter(({ spec }) => spec.withdraw),
      unpicked.filter(({ spec }) => !spec.withdraw),
    ];
    await inParallel(ordered, WRITES_AT_ONCE, (binding) => this.#withdraw(key, binding, onRemove));
    if (leaving.length === 0) return void this.#leaving.delete(key);
    const members = leaving
      .map(({ spec }) => spec.member)
      .sort()
      .join();
    if (this.#leaving.get(key)?.members !== members) this.#leaving.set(key, { members, since: Date.now() });
    const settling = (this.#leaving.get(key)?.since ?? 0) + SETTLE_MS - Date.now();
    if (settling > 0) return this.#queue.addAfter(key, settling);
    const message =
      "the member stopped matching spec.clusters along with most or all of the others, and keeps its objects; correct the selector or its labels, or run `fleetward approve`";
    await inParallel(leaving, WRITES_AT_ONCE, async (binding) => {
      if (binding.metadata.deletionTimestamp) return dropBinding(this.#hub, binding);
      // A hold outlasts the numbers that caused it, or relabelling the members one by one would release the rest.
      if (binding.spec.held ? approvals.has(heldToken(binding)) : !isDrastic(left, leaving.length))
        return this.#withdraw(key, binding, onRemove);
      const held = await writeBinding(this.#hub, key, binding.spec.member, {
        onRemove,
        held: true,
        withdraw: false,
      });
      return markScheduled(this.#hub, held, { holds: false, reason: REASON.removalHeld, message });
    });
  }

  /** The order is written into the spec first, so that a deleted binding without it is known to order nothing. */
  async #withdraw(key: string, existing: ResourceBinding, onRemove: OnRemove): Promise<void> {
    const hub = this.#hub;
    const { member } = existing.spec;
    if (hub.binding(key, member)?.metadata.uid !== existing.metadata.uid) return;
    const binding = await writeBinding(hub, key, member, { onRemove, held: false, withdraw: true });
    if (!binding) return;
    await deleteBinding(hub, binding);
    await markScheduled(hub, binding, {
      holds: false,
      reason: REASON.withdrawing,
      message: `waiting for ${member} to confirm the removal`,
    });
  }
}
