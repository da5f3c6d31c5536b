import { valuesOf } from "@fleetward/engine/render/member-values";
import { overLimit } from "@fleetward/engine/render/overrides/holds";
import { revisionsToKeep } from "@fleetward/engine/rollout/capture";
import { approvalNews, START_MS, warningsOf } from "@fleetward/engine/rollout/report";
import type { Saved } from "@fleetward/engine/rollout/retarget";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { FINALIZER, MANAGER, REASON } from "@fleetward/shared/api/names";
import { placementKind } from "@fleetward/shared/api/placement";
import { RESOURCE_BINDINGS, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { isReservedNamespace } from "@fleetward/shared/api/tenancy";
import { sameJson } from "@fleetward/shared/data/json";
import { messageOf, UserError } from "@fleetward/shared/errors";
import { unless } from "@fleetward/shared/kube/api-error";
import { nameKey, type KubeObject } from "@fleetward/shared/kube/resource";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import type { Ports } from "@fleetward/shared/runtime/ports";
import type { Change } from "@fleetward/shared/runtime/table";
import { reachabilityChanged, specChanged } from "../../tables/changes.ts";
import { servedSince } from "@fleetward/shared/kube/served-since";
import { writeFenced } from "../../tables/fenced-write.ts";
import type { Settings } from "../../tables/reads.ts";
import type { RolloutReads, RolloutWrites } from "./inputs.ts";
import { Planner } from "./planner.ts";
import { RevisionWriter } from "./revisions.ts";

/** Reports that come together make one step. */
const GATHER_MS = 50;
/** How soon a step is planned again, if it read a target that is still being rendered. */
const RETRY_MS = 250;
const WRITES_AT_ONCE = 8;

/** Moves each placement's revisions through its stages: it plans a step, records it, and then writes the pins. */
export function startRollout(
  ports: Ports,
  tables: RolloutReads,
  writes: RolloutWrites,
  settings: Settings & { hadRevisions: (placement: string) => boolean },
): void {
  const { kube, clock, signal } = ports;
  const { placements, members, bindings, overrides, scalableKinds, targets, confirmations } = tables;
  const { revisions, records, rollouts, events } = writes;
  const hub = { ...tables, ...writes, ...settings, clock };
  const writer = new RevisionWriter(ports, hub, settings);
  const planners = new Map<string, Planner>();
  /** Placements that may have revisions or a record, even if no write of one was seen to succeed. */
  const stored = new Set(placements.keys().filter(settings.hadRevisions));
  const hasState = (key: string): boolean => stored.has(key) || records.has(key);
  const concerns = (key: string): boolean => Boolean(placements.get(key)?.spec.rollout) || hasState(key);
  const ifConcerned = (key: string): string | false => concerns(key) && key;
  const gather = (key: string): number => bindings.gatherMs(key, GATHER_MS);

  rollouts.termStart = clock.now();
  for (const key of placements.keys()) noteDeletion(key, placements.get(key), false);
  const queue = controller(ports, {
    name: "rollout",
    task: "advance the rollout",
    inputs: [
      reads(placements, ({ key, after, deleted }) => noteDeletion(key, after ?? deleted, !!deleted) && key),
      reads(placements, (change) => specChanged(change) && ifConcerned(change.key), gather),
      reads(bindings, ({ placement: key, after }) => (after?.spec.revision ? key : ifConcerned(key)), gather),
      reads(members, memberChanged, gather),
      reads(members.declared, (change) => specChanged(change) && memberChanged(change), gather),
      reads(targets, ifConcerned, gather),
      reads(confirmations, ifConcerned, gather),
      reads(records, ifConcerned, gather),
      reads(revisions, ifConcerned, gather),
      reads(scalableKinds, () => {
        for (const planner of planners.values()) planner.forgetRenderings();
      }),
    ],
    initial: [...placements.keys(), ...bindings.placements()].filter(
      (key) => concerns(key) || bindings.of(key).some(({ spec }) => spec.revision),
    ),
    async reconcile(key) {
      await reconcile(key);
      rollouts.failures.delete(key);
      rollouts.notify(key);
    },
    onFailure(key, error) {
      rollouts.failures.set(key, messageOf(error));
      rollouts.notify(key);
    },
  });

  /** Gives whether there is something to clear. */
  function noteDeletion(key: string, object: KubeObject | undefined, gone: boolean): boolean {
    const at = object?.metadata.deletionTimestamp;
    if (!(at || gone) || !hasState(key)) return false;
    rollouts.deletedAt.set(key, at ? Date.parse(at) : clock.now());
    return true;
  }

  function memberChanged(change: Change<MemberCluster>): string[] {
    const { key: member, before, after } = change;
    const placed = [...bindings.placementsOn(member)];
    if (!specChanged(change)) return reachabilityChanged(change) ? placed.filter(concerns) : [];
    for (const key of before && after ? placed : []) {
      const keys = records.peek(key)?.values?.keys ?? [];
      if (sameJson(valuesOf(before, keys), valuesOf(after, keys))) continue;
      // A changed value that Overrides or weights read joins the burst of changes that makes the next revision.
      const progress = rollouts.progress.get(key);
      if (progress) progress.edits.seen++;
      writer.noteChange(key);
    }
    // A stage that matches nothing waits for any MemberCluster, even one that its placement does not pick.
    const waiting = [...rollouts.progress].flatMap(([key, { plan }]) => (plan?.status.skip ? key : []));
    return [...placed, ...waiting].filter(concerns);
  }

  function wake(key: string, at: number | undefined): void {
    if (at !== undefined) queue.addAfter(key, Math.max(1, at - clock.now()));
  }

  function forget(key: string): void {
    planners.delete(key);
    rollouts.progress.delete(key);
  }

  async function reconcile(key: string): Promise<void> {
    const deletedAt = rollouts.deletedAt.get(key);
    if (deletedAt !== undefined) {
      // A placement that only goes because its CRD does may yet be restored.
      if ((await servedSince(kube, placementKind(key))) <= deletedAt) await clear(key);
      rollouts.deletedAt.delete(key);
    }
    const placement = placements.get(key);
    if (!placement || placement.metadata.deletionTimestamp) return forget(key);
    if (!placement.spec.rollout) return clear(key);
    const { namespace, finalizers } = placement.metadata;
    // Without its finalizer, a placement could go before what is stored for it is cleared.
    if (!finalizers?.includes(FINALIZER)) return;
    if (namespace !== undefined && isReservedNamespace(namespace, settings.namespace)) return;
    if (clock.now() < rollouts.termStart + START_MS) wake(key, rollouts.termStart + START_MS);
    stored.add(key);
    await writer.loadTarget(key);
    writer.loadMissing(key);
    // A change that cannot be stored must not hold up the rollout in flight, or its rollback.
    const saving = writer.save(key);
    await step(key, await saving.catch(() => undefined));
    await saving;
  }

  async function step(key: string, source: Saved | undefined): Promise<void> {
    const placement = placements.get(key);
    if (!placement?.spec.rollout || rollouts.isClearing(key)) return;
    const planner = planners.get(key) ?? new Planner(hub, key);
    const progress = rollouts.progress.get(key) ?? { edits: { seen: 0, planned: 0 } };
    planners.set(key, planner);
    rollouts.progress.set(key, progress);
    // Past a limit no member has a target, so all would look unhealthy.
    if (overLimit(placement, overrides.of(key))) return void (planner.attendedSince = undefined);
    planner.attendedSince ??= clock.now();
    // A member whose objects are still being rendered would look unhealthy. The targets tell when that ends.
    if (!targets.isFinished(key) || planner.isComparing) return;
    const bound = bindings
      .of(key)
      .filter(({ spec, metadata }) => !spec.withdraw && !metadata.deletionTimestamp);
    // A binding that is restored ahead of its member cannot be put in its stage yet.
    if (bound.some(({ spec }) => !members.get(spec.member))) return;
    const [before, edits] = [records.peek(key), progress.edits.seen];
    if (!before && records.has(key)) {
      throw new UserError(
        `the Secret ${nameKey(records.nameOf(key))} is not a rollout record; restore it, or delete it to start the rollout over`,
      );
    }
    const { plan, members: logged, wakeAt } = planner.plan(placement, placement.spec.rollout, bound, source);
    if (!targets.isFinished(key)) return wake(key, clock.now() + RETRY_MS);
    if (!planner.comparisons.isComplete) return void compare(key, planner);
    planner.comparisons.dropUnasked();
    if (!plan) return;
    await records.write(key, plan.record);
    if (source) writer.recorded(key, source.id);
    planner.known = logged;
    for (const { reason, message } of before ? warningsOf(before, plan) : [])
      events.record(placement, "Warning", reason, message);
    const news = approvalNews(before, plan);
    if (news) events.record(placement, "Normal", REASON.approved, news);
    await writePins(bound, ({ spec }) => plan.pins.get(spec.member) ?? spec.revision);
    progress.plan = plan;
    if (source) progress.edits.planned = edits;
    progress.sawSource ||= source !== undefined;
    wake(key, plan.wakeAt);
    wake(key, wakeAt);
    const pins = bindings.of(key).map(({ spec }) => spec.revision);
    const keep = revisionsToKeep(plan.record, [...pins, revisions.current(key)]);
    if (!keep) return;
    const kept = [...keep].sort().join();
    if (planner.kept !== kept) await writer.deleteExcept(key, keep);
    planner.kept = kept;
  }

  /** Runs outside the queue, so that a few large placements do not hold up the steps of all the others. */
  async function compare(key: string, planner: Planner): Promise<void> {
    planner.isComparing = true;
    await planner.comparisons.workOut(signal);
    planner.isComparing = false;
    queue.add(key);
  }

  /** Sets or drops pins. A patch does it, since after a restore an apply no longer owns the field. */
  function writePins(
    some: ResourceBinding[],
    pinOf: (binding: ResourceBinding) => string | undefined,
  ): Promise<void> {
    const changing = some.filter((binding) => pinOf(binding) !== binding.spec.revision);
    return inParallel(changing, WRITES_AT_ONCE, async (binding) => {
      const spec = { revision: pinOf(binding) ?? null };
      const write = writeFenced(kube, bindings.cache, binding, (metadata) =>
        kube.patch(RESOURCE_BINDINGS, binding.metadata, { metadata, spec }, { manager: MANAGER.rollout }),
      );
      await unless([404], write);
    });
  }

  /** The record goes last, so that a clearing that is cut short is taken up again. */
  async function clear(key: string): Promise<void> {
    await writePins(bindings.of(key), () => undefined);
    await writer.deleteExcept(key, new Set());
    await records.delete(key);
    stored.delete(key);
    forget(key);
  }
}
