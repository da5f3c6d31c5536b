// Keeps one binding for each member that a placement picks, and withdraws the others.
import type { Manifest } from "@fleetward/engine/objects/manifest-set";
import { isMoving } from "@fleetward/engine/schedule/binding-specs";
import {
  affectedBy,
  dependingOnReachability,
  nextOutage,
  type Outage,
} from "@fleetward/engine/schedule/fleet";
import { restoreWait } from "@fleetward/engine/schedule/input";
import { placementKeys } from "@fleetward/engine/schedule/view";
import { followsHealth } from "@fleetward/engine/schedule/work-condition";
import { isReachable } from "@fleetward/engine/status/up-to-date";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { findCondition } from "@fleetward/shared/api/conditions";
import { CONDITION, FINALIZER } from "@fleetward/shared/api/names";
import { placementKind } from "@fleetward/shared/api/placement";
import { isDivided } from "@fleetward/shared/api/replicas";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { placementOverLimit } from "@fleetward/shared/api/selector-cost";
import { isReservedNamespace } from "@fleetward/shared/api/tenancy";
import { Index } from "@fleetward/shared/data/index";
import { messageOf } from "@fleetward/shared/errors";
import { controller, reads as on } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import type { Change } from "@fleetward/shared/runtime/table";
import { nextTurn } from "@fleetward/shared/runtime/wait";
import { bindingId, parseBindingId, type BindingChange } from "../../tables/bindings.ts";
import {
  approvalsChanged,
  reachabilityChanged,
  rolloutPhaseChanged,
  specChanged,
} from "../../tables/changes.ts";
import { healthOf, type Reads, type Settings } from "../../tables/reads.ts";
import type { WritableSchedules } from "../../tables/schedules.ts";
import { AssignedShares } from "./assigned-shares.ts";
import { assigner } from "./assigner.ts";
import { AS_SCHEDULER, dropBinding, writeEach } from "./binding-writes.ts";
import { KnownObjects } from "./known-objects.ts";
import { finishRebinding } from "./rebinding.ts";
import { endPlacement, followNamespace, markOrphans } from "./withdrawal.ts";

/** Gathers a burst of status changes into one pass. */
const RECHECK_MS = 100;
const PASSES_AT_ONCE = 8;

type ScheduleReads = Reads<"selections" | "omissions" | "shareBases" | "revisions" | "rollouts" | "targets"> &
  Reads<"confirmations" | "withdrawn" | "memberPlacements"> &
  Settings & {
    /** How long members have to dial a new leader. */
    startGraceMs: number;
  };

export function startSchedule(
  ports: Ports,
  reads: ScheduleReads,
  { schedules }: { schedules: WritableSchedules },
): void {
  const { kube, clock, signal } = ports;
  const { placements, bindings, members, targets, confirmations, withdrawn, namespace } = reads;
  const { rows, due, unsure, failures, orphans, unmarked } = schedules;
  const graceEnds = clock.now() + reads.startGraceMs;
  const known = new KnownObjects(clock, reads, graceEnds);
  const hub = {
    ...ports,
    ...reads,
    unmarked,
    claimsMemo: new WeakMap<Manifest, string[]>(),
    hasDaemonSet: (key: string) => known.hasDaemonSet(key),
    healthOf: (binding: ResourceBinding) => healthOf(reads, binding),
  };
  const shares = new AssignedShares(hub, (keys) => sharesChanged(...keys).forEach((key) => queue.add(key)));
  const assign = assigner(hub, schedules, known, shares);
  /** The members that are `away` or `tainted`, so that a change to one member need not visit them all. */
  const marked = new Index<string>();
  for (const member of members.values()) mark(member.metadata.name, member);
  /** By placement: the members that have a part in a move. */
  const moving = new Index<string>();
  for (const key of bindings.placements())
    for (const binding of bindings.of(key)) moving.set(key, binding.spec.member, isMoving(binding));
  // The time without a leader is not the members' fault.
  schedules.outage = outageAfter({ mostAway: false, countFrom: graceEnds });

  const gather = (key: string): number => bindings.gatherMs(key, RECHECK_MS);
  const queue = controller(ports, {
    name: "scheduling",
    task: "write the placement's bindings",
    initial: markDue(...placementKeys(reads)),
    inputs: [
      on(placements, (change) => {
        known.placementChanged(change);
        shares.placementChanged(change);
        return specChanged(change) && markDue(change.key);
      }),
      // The approval of a move is taken off only once the status has recorded it.
      on(placements, (change) => approvalsChanged(change) && change.key),
      on(bindings, bindingChanged),
      on(members, memberChanged),
      on(reads.memberPlacements, ({ key, after }) => memberConnected(key, after ?? [])),
      on(withdrawn, ({ key, after }) => after !== undefined && markDue(parseBindingId(key).placement)),
      on(reads.selections, (key) => {
        known.selectionChanged(key);
        return rows.get(key)?.followsObjects && markDue(key);
      }),
      on(reads.rollouts, (key) => placements.get(key)?.metadata.deletionTimestamp !== undefined && key),
      ...[reads.selections, reads.overrides, reads.omissions, reads.shareBases].map((table) =>
        on(table, sharesChanged),
      ),
      on(reads.scalableKinds, () => sharesChanged(...placements.keys())),

      // What a move that is due or under way may be waiting for.
      on(confirmations, ifMoving, gather),
      on(targets, ifMoving, gather),
      on(bindings, (change) => !specChanged(change) && ifMoving(change.placement), gather),
      on(bindings, ({ placement }) => ifFollowsHealth(placement), gather),
      on(placements, (change) => rolloutPhaseChanged(change) && ifFollowsHealth(change.key), gather),
      on(bindings, ({ member, after }) => !after && movingOff(member), gather),
      on(placements, (change) => specChanged(change) && movingOffMembersOf(change.key), gather),
      on(members, (change) => reachabilityChanged(change) && concernedByReachability(), gather),
    ],
    concurrency: PASSES_AT_ONCE,
    reconcile: pass,
    onFailure: (key) => schedules.notify(key),
  });

  /** Marks placements at once, so that no removal overtakes their next pass. */
  function markDue(...keys: string[]): string[] {
    for (const key of keys) due.waiting.add(key);
    return keys;
  }

  function sharesChanged(...keys: string[]): string[] {
    const divided = keys.filter((key) => isDivided(placements.get(key)?.spec ?? {}));
    for (const row of divided.flatMap((key) => rows.get(key) ?? [])) row.hasCurrentShares = false;
    return divided;
  }

  function ifMoving(key: string): string[] {
    return moving.get(key).size > 0 ? [key] : [];
  }

  function ifFollowsHealth(key: string): string[] {
    const placement = placements.get(key);
    return placement && followsHealth(placement) ? [key] : [];
  }

  /** What runs on every member waits for the rest to leave one that is being drained. */
  function movingOff(member: string): string[] {
    return marked.get("tainted").has(member) ? [...bindings.placementsOn(member)].flatMap(ifMoving) : [];
  }

  function movingOffMembersOf(key: string): string[] {
    return bindings.of(key).flatMap(({ spec }) => movingOff(spec.member));
  }

  function concernedByReachability(): string[] {
    return [...dependingOnReachability(reads, marked.get("tainted")), ...moving.keys()];
  }

  function bindingChanged(change: BindingChange): string[] {
    const { placement, member, before, after } = change;
    moving.set(placement, member, isMoving(after));
    if (!after || findCondition(after, CONDITION.scheduled)?.observedGeneration === after.metadata.generation)
      unmarked.set(bindingId(placement, member), undefined);
    orphans.set(placement, member, !after && !before?.spec.withdraw);
    return specChanged(change) ? markDue(placement) : [];
  }

  function mark(name: string, member: MemberCluster | undefined): void {
    marked.set("away", name, !isReachable(member));
    marked.set("tainted", name, Boolean(member?.spec.taints?.length));
  }

  function outageAfter(before: Outage): Outage {
    return nextOutage(before, marked.get("away").size, members.size, clock.now());
  }

  function memberChanged(change: Change<MemberCluster>): string[] {
    shares.memberChanged(change);
    mark(change.key, change.after);
    if (reachabilityChanged(change)) schedules.outage = outageAfter(schedules.outage);
    return specChanged(change) ? markDue(...affectedBy(reads, change)) : [];
  }

  /** Notes what a member says it runs, so that a placement restored ahead of its bindings goes back to where it was. */
  function memberConnected(member: string, running: readonly string[]): string[] {
    const earlier = [...orphans.keys()].filter((key) => orphans.get(key).has(member));
    for (const key of earlier) orphans.set(key, member, false);
    const unbound = running.filter((key) => !bindings.get(key, member));
    for (const key of unbound) orphans.set(key, member, true);
    return [...earlier, ...unbound].filter((key) => placements.get(key)).flatMap((key) => markDue(key));
  }

  async function pass(key: string): Promise<void> {
    // Many passes with nothing to write would otherwise keep the links and the Lease waiting.
    await nextTurn(clock);
    if (signal.aborted) return;
    if (due.waiting.delete(key)) due.running.add(key);
    try {
      await reconcile(key);
      failures.delete(key);
    } catch (error) {
      // Recorded here, so that there is no moment at which the placement is neither due nor failed.
      if (placements.get(key)) failures.set(key, messageOf(error));
      throw error;
    } finally {
      due.running.delete(key);
    }
    schedules.notify(key);
  }

  async function reconcile(key: string): Promise<void> {
    const placement = placements.get(key);
    const remaining = await sweep(key);
    if (!placement || placement.metadata.deletionTimestamp) {
      for (const kept of [rows, unsure]) kept.delete(key);
      if (!placement) return markOrphans(hub, key, remaining);
      if (await finishRebinding(hub, key, [])) await endPlacement(hub, placement, remaining);
      return;
    }
    if (await followNamespace(hub, placement, remaining)) return;
    const { name, namespace: own, uid, finalizers } = placement.metadata;
    if (own !== undefined && isReservedNamespace(own, namespace)) return;
    if (!finalizers?.includes(FINALIZER)) {
      const body = { metadata: { name, namespace: own, uid, finalizers: [FINALIZER] } };
      return placements.cacheOf(key).observe(await kube.apply(placementKind(key), body, AS_SCHEDULER));
    }
    if (placementOverLimit(placement)) return void unsure.add(key);
    const againAt = await assign(key, placement, remaining);
    if (againAt < Infinity) queue.addAfter(key, againAt - clock.now());
  }

  /** Drops the bindings that are done with or whose member is gone, and gives the rest. */
  async function sweep(key: string): Promise<ResourceBinding[]> {
    const remaining: ResourceBinding[] = [];
    await writeEach(bindings.of(key), async (binding) => {
      const { metadata, spec } = binding;
      if (spec.withdraw && withdrawn.get(bindingId(key, spec.member)) === metadata.uid)
        return dropBinding(hub, binding);
      if (members.get(spec.member)) return void remaining.push(binding);
      const wait = restoreWait(binding, placements.get(key), clock.now());
      return wait > 0 ? queue.addAfter(key, wait) : dropBinding(hub, binding);
    });
    return remaining;
  }
}
