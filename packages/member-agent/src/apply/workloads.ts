import { appliedBindingName } from "@fleetward/shared/api/applied-binding";
import { messageOf } from "@fleetward/shared/errors";
import { ANNOTATION, MANAGER } from "@fleetward/shared/api/names";
import type { Lifts } from "@fleetward/shared/guard/unlocked";
import { LiveCatalog } from "@fleetward/shared/runtime/live-catalog";
import { kindOfKey, objectKey } from "@fleetward/shared/kube/object-key";
import { ProgressNotes } from "@fleetward/shared/runtime/progress-notes";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import { Records, type RecordsOptions } from "../bindings/records.ts";
import type { Binding } from "../bindings/state.ts";
import { isStarting } from "../bindings/status.ts";
import { BindingStore } from "../bindings/store.ts";
import { StoredCopies } from "../copies/stored-copies.ts";
import { findDenials } from "../diagnosis/denials.ts";
import { startDiagnoses } from "../diagnosis/diagnoses.ts";
import { Namespaces } from "../namespaces/namespaces.ts";
import { LiveObjects } from "../objects/live-objects.ts";
import { ObjectWriter } from "../objects/writer.ts";
import { DataProtector } from "../retention/protector.ts";
import { Unlocks } from "../unlock/unlocks.ts";
import { startApplier } from "./applier.ts";
import { Autoscalers } from "./autoscalers.ts";
import { startReleases } from "./releases.ts";

const RECORD_MS = 1000;

/** Everything that is placed on this member. It keeps running while the link is down. */
export interface Workloads {
  store: BindingStore;
  catalog: LiveCatalog;
  live: LiveObjects;
}

/** Joins the parts that keep placed objects, and loads what an earlier run stored. Nothing is applied before `guarded`. */
export async function startWorkloads(
  options: RecordsOptions,
  guarded: Promise<void>,
  onLifts: (lifts: Lifts) => void,
): Promise<Workloads> {
  const { kube, clock, hub, log, signal } = options;
  const catalog = await LiveCatalog.start(options, ANNOTATION.origin);
  const store = new BindingStore(options.namespace);
  const records = new Records(options, store);
  const observeDenials = findDenials({ ...options, catalog, store });
  const queueObject = (key: string): void => objects.add(key);
  const live = new LiveObjects({
    ...options,
    catalog,
    rulesOf: (placement) => store.bindings.get(placement)?.policy?.health ?? [],
    onObject: (key, observation, deleted) => {
      if (deleted) store.sawDeleted(key);
      if (observation) store.observe(key, observation);
      store.setFacts(key, { replicas: observation?.replicas });
      observeSymptom(key, observation?.symptom);
      observeDenials(key, observation?.denials);
      unlocks.observe(key);
      queueObject(key);
    },
    onRestored: (object) => {
      const tracked = store.objects.get(objectKey(object));
      // Working on the key reads the object, which shows it here again.
      if (!tracked || tracked.restoredVersion === object.metadata.resourceVersion) return;
      tracked.restoredVersion = object.metadata.resourceVersion;
      queueObject(tracked.key);
    },
    onKind: (kind) => {
      copies.restorer.resume();
      for (const key of store.objects.keys()) if (kindOfKey(key) === kind) queueObject(key);
      for (const binding of store.bindings.values()) if (binding.kinds.has(kind)) queueRecord(binding);
      store.emit("listed");
    },
  });
  const state = { store, live, records };
  const copies: StoredCopies = new StoredCopies({ ...options, ...state });
  const autoscalers = new Autoscalers({ ...options, catalog, store, onTarget: queueObject });
  const namespaces = new Namespaces({ ...options, ...state, onObject: queueObject });
  const writer = new ObjectWriter(options, catalog);
  const unlocks: Unlocks = new Unlocks({ ...options, ...state, writer, onLifts });
  const observeSymptom = startDiagnoses({
    ...options,
    read: (key) => writer.read(key),
    isPlaced: (key) => store.objects.has(key),
    onDiagnosis: (key, diagnosis) => store.setFacts(key, { diagnosis }),
  });
  const protector = new DataProtector({ kube, catalog: () => catalog.current, manager: MANAGER.member });
  const context = { ...state, hub, clock, autoscalers, catalog, copies, protector, namespaces, writer };
  const objects: WorkQueue = startApplier({ ...options, context, guarded });
  startReleases(options, context);
  const progress = new ProgressNotes(clock);
  const placements = new WorkQueue({
    clock,
    signal,
    concurrency: 4,
    maxBackoffMs: 10_000,
    reconcile: record,
    onError: (placement, error) =>
      log.warn({ placement }, `cannot write the AppliedBinding: ${messageOf(error)}`),
  });

  function isWithdrawn(binding: Binding): boolean {
    if (!binding.withdrawal || binding.assignments.size > 0) return false;
    return !live.hasKind(binding, "listing") && !live.hasKind(binding, "failing");
  }

  function queueRecord(binding: Binding): void {
    if (isWithdrawn(binding)) placements.add(binding.placement);
    else placements.addAfter(binding.placement, RECORD_MS);
  }

  async function record(placement: string): Promise<void> {
    const binding = store.bindings.get(placement);
    if (!binding || (!binding.policy && binding.assignments.size === 0)) return;
    if (!(await records.isInCharge(binding))) return;
    if (!isWithdrawn(binding)) {
      await records.writeSpec(binding);
      if (live.hasKind(binding, "listing")) return;
      const waitMs = isStarting(binding, records.cache.get(appliedBindingName(placement)))
        ? progress.waitMs(placement)
        : 0;
      if (waitMs > 0) return placements.addAfter(placement, waitMs);
      progress.forget(placement);
      return records.writeStatus(binding);
    }
    await records.delete(binding);
    // The hub may have opened it again meanwhile. The record's deletion then brings this key back.
    if (!isWithdrawn(binding)) return;
    store.endWithdrawal(binding);
    progress.forget(placement);
    live.retain(new Set(store.bindings.values().flatMap(({ kinds }) => kinds.keys())));
  }

  store.on("object", queueObject);
  store.on("kind", (kind) => live.watch(kind));
  store.on("binding", queueRecord);
  // A restart repairs by the recorded settings, so these do not wait.
  store.on("settings", ({ placement }) => placements.add(placement));
  records.cache.onChange(({ before, after }) => {
    if (before) placements.addAfter(before.spec.placement, after ? RECORD_MS : 0);
  });
  await namespaces.cache.ready;
  await records.load();
  unlocks.start();
  await copies.start();
  return { store, catalog, live };
}
