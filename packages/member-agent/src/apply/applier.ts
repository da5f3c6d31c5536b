import { REASON } from "@fleetward/shared/api/names";
import { Index } from "@fleetward/shared/data/index";
import { describeKey, kindOfKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import { counter } from "@fleetward/shared/runtime/metrics";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import type { Outcome } from "../bindings/outcomes.ts";
import { wantsObject } from "../bindings/plan.ts";
import { intentOf, isPending, type Assignment, type TrackedObject } from "../bindings/state.ts";
import { laneOf } from "../bindings/store.ts";
import { isHandsOff } from "../bindings/unlock.ts";
import { outdatesCopy } from "../copies/trust.ts";
import { isPlacedBy } from "../objects/marks.ts";
import { groupOfDefinition } from "../objects/writer.ts";
import { keepTurns } from "../order/waiting-room.ts";
import type { Context } from "./context.ts";
import { unlockedOutcome } from "./hands-off.ts";
import { holdBack, type Entry } from "./holds.ts";
import { isHook, reconcileHook } from "./hook.ts";
import { namespaceBlocker } from "./namespace-check.ts";
import { reconcileObject } from "./reconcile.ts";
import { failure, type Result } from "./result.ts";
import { INVALID_RETRY_MS, isInvalid, Retries } from "./retries.ts";
import { keepStageOrder } from "./stage-order.ts";

const CONCURRENCY = 16;
/** A request holds one of the API server's seats while a webhook keeps it waiting, so the total has a limit too. */
const LANES = { shared: 32, total: 128 };
const MAX_BACKOFF_MS = 120_000;

const applyErrors = counter("apply_errors", "Objects that began to fail, or to fail in another way.", [
  "reason",
]);

interface ApplierOptions extends Runtime {
  context: Context;
  /** Resolves once the guard has been seen in force. */
  guarded: Promise<void>;
}

/** Starts the queue that reconciles each object, and records the outcome for each of its placements. */
export function startApplier(options: ApplierOptions): WorkQueue {
  const { context, guarded, clock, log, signal } = options;
  const { catalog, store, live, records } = context;
  const holdsBack = keepStageOrder(store, (key) => queue.add(key));
  const holdOn = keepTurns(store);
  const retries = new Retries(clock, (key, afterMs) => queue.addAfter(key, afterMs));
  /** By group, the objects that have had unknown fields since its definitions last changed. */
  const incomplete = new Index<string>();
  catalog.onDefinition((name) => {
    retries.redefined(name);
    context.writer.redefined(name);
    const group = groupOfDefinition(name);
    for (const key of incomplete.get(group)) {
      incomplete.set(group, key, false);
      const { applied } = store.objects.get(key) ?? {};
      if (applied) applied.recheckAt = clock.now();
      queue.add(key);
    }
  });

  function settle(assignment: Assignment, outcome: ReturnType<Result["outcomeOf"]>): void {
    if (outcome === "ended") return store.end(assignment);
    if (outcome?.state === "applied" && assignment.delivered && isPending(assignment))
      retries.applied(assignment.delivered.manifest);
    if (!outcome || !store.settle(assignment, outcome) || outcome.state !== "failed") return;
    applyErrors.inc({ reason: outcome.reason });
    const { placement } = assignment.binding;
    log.warn({ placement, reason: outcome.reason }, `${describeKey(assignment.key)}: ${outcome.message}`);
  }

  /** Deals with the hooks among an object's entries. Gives the other entries, and the hooks that are free to be removed. */
  async function runHooks(
    tracked: TrackedObject,
    entries: readonly Entry[],
    blockers: Map<Assignment, Outcome>,
  ): Promise<Entry[]> {
    const others: Entry[] = [];
    for (const entry of entries) {
      const { assignment, intent } = entry;
      const hold = isHook(assignment) ? holdOn(assignment, tracked) : undefined;
      if (!isHook(assignment) || (intent.removal && !hold)) others.push(entry);
      else if (!blockers.has(assignment)) {
        const step = { ...context, tracked, intents: [] };
        const { outcome, againInMs } = await reconcileHook(step, assignment).catch((error: unknown) => {
          blockers.set(assignment, failure(tracked.key, error, false, assignment.hook.delivered.manifest));
          throw error;
        });
        const isOwn = outcome.state === "failed" || (outcome.state === "pending" && outcome.waitsFor);
        blockers.set(assignment, hold && (hold.state === "failed" || !isOwn) ? hold : outcome);
        if (againInMs !== undefined) queue.addAfter(tracked.key, againInMs);
      }
    }
    return others;
  }

  async function reconcile(key: string): Promise<void> {
    await guarded;
    const tracked = store.objects.get(key);
    const kind = kindOfKey(key);
    retries.forget(key);
    // The key is queued again when its kind has been listed, or the stages before its own are done.
    if (!tracked || live.syncState(kind) === "listing" || holdsBack(tracked)) return;
    const { revision } = tracked;
    const entries = [...tracked.assignments.values()].flatMap((assignment) => {
      const intent = intentOf(assignment);
      if (!assignment.brokenRule) return [{ assignment, intent }];
      const refusal = { state: "failed", reason: REASON.notAllowed, message: assignment.brokenRule } as const;
      settle(assignment, intent.removal ? "ended" : refusal);
      return [];
    });
    if (entries.length === 0) return;
    if (isHandsOff(tracked)) {
      const step = { ...context, tracked, intents: entries.map(({ intent }) => intent) };
      for (const entry of entries) store.settle(entry.assignment, unlockedOutcome(step, entry));
      return;
    }
    const blockers = new Map<Assignment, Outcome>();
    // Drop the result if an assignment changed meanwhile: that change has queued the key again.
    const deliver = ({ outcomeOf }: Result): void => {
      if (tracked.revision !== revision || signal.aborted) return;
      for (const { assignment, intent } of entries)
        settle(assignment, blockers.get(assignment) ?? outcomeOf(intent));
    };
    try {
      for (const { assignment, intent } of entries) {
        const blocker = intent.removal ? undefined : await namespaceBlocker(context, assignment);
        if (!blocker || !intent.delivered) continue;
        blockers.set(assignment, blocker);
        // Without a manifest, the placement stays on an object that it has placed, but writes no content.
        intent.delivered = undefined;
      }
      const ordinary = await runHooks(tracked, entries, blockers);
      const holds = new Map<Assignment, Outcome>();
      for (const { assignment } of ordinary) {
        const hold = holdOn(assignment, tracked);
        if (hold) holds.set(assignment, hold);
      }
      for (const [assignment, hold] of holdBack(tracked, ordinary, holds))
        if (!blockers.has(assignment)) blockers.set(assignment, hold);
      const isIdle = ordinary.every(({ intent }) => intent.former && !intent.delivered);
      if (isIdle) return deliver({ outcomeOf: () => undefined });
      for (const { assignment, intent } of ordinary)
        if (wantsObject(intent) && !isPlacedBy(tracked.seen?.marks, intent.placement))
          await records.cover(assignment.binding, kind);
      for (const { assignment, intent } of ordinary)
        if (outdatesCopy(intent, tracked.seen?.marks)) await context.copies.invalidated(assignment.binding);
      const intents = ordinary.map(({ intent }) => intent);
      const result = await reconcileObject({ ...context, tracked, intents });
      deliver(result);
      if (tracked.seen?.unknownFields) incomplete.set(parseObjectKey(key).group, key, true);
      if (result.againInMs !== undefined) queue.addAfter(key, result.againInMs);
    } catch (error) {
      const manifest = entries.find(({ assignment, intent }) => wantsObject(intent) && isPending(assignment))
        ?.intent.delivered?.manifest;
      if (manifest && retries.isPassing(key, manifest, error)) return;
      retries.failed(key, laneOf(store, key), error);
      const marks = live.get(key)?.marks;
      deliver({
        outcomeOf: ({ placement, removal, delivered }) => {
          const holdsNothing = (tracked.occupied || marks?.placedBy.length) && !isPlacedBy(marks, placement);
          return removal && holdsNothing
            ? "ended"
            : failure(key, error, removal !== undefined, delivered?.manifest);
        },
      });
      if (!isInvalid(error)) throw error;
      queue.addAfter(key, INVALID_RETRY_MS);
    }
  }

  const queue = new WorkQueue({
    clock,
    name: "apply",
    reconcile,
    signal,
    concurrency: CONCURRENCY,
    lanes: { ...LANES, of: (key) => laneOf(store, key) },
    maxBackoffMs: MAX_BACKOFF_MS,
    onError: (key) => log.debug(`${describeKey(key)} will be tried again`),
  });
  return queue;
}
