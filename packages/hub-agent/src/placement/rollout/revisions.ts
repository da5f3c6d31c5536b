import { burstEnd, isIncomplete, makeRevision, revisionsInUse } from "@fleetward/engine/rollout/capture";
import { undoTarget, type Saved } from "@fleetward/engine/rollout/retarget";
import { contentOf } from "@fleetward/engine/rollout/value-log";
import { ANNOTATION } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import { isDivided } from "@fleetward/shared/api/replicas";
import { messageOf } from "@fleetward/shared/errors";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import type { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import { specChanged } from "../../tables/changes.ts";
import type { Settings } from "../../tables/reads.ts";
import type { RevisionsRow } from "../../tables/revisions.ts";
import type { RolloutTables } from "./inputs.ts";
import { RevisionStore } from "./revision-store.ts";

/** How soon a capture is tried again, if the selection was in the middle of a change. */
const RETRY_MS = 250;
const TASK = "prepare a revision";

function versionOf(placement: Placement | undefined): string {
  return `${placement?.metadata.uid} ${placement?.metadata.generation}`;
}

/** Fills the table of revisions: it makes them of the live objects, stores them, and reads those that are in use. */
export class RevisionWriter {
  readonly #hub: RolloutTables & Settings & Ports;
  readonly #store: RevisionStore;
  readonly #captures: WorkQueue;
  /** Its keys are a placement and a content id. */
  readonly #loads: WorkQueue;

  constructor(ports: Ports, tables: RolloutTables, settings: Settings) {
    const { placements, bindings, selections, overrides, omissions, records } = tables;
    this.#hub = { ...tables, ...settings, ...ports };
    this.#store = new RevisionStore(ports, settings.namespace);
    this.#captures = controller(ports, {
      name: "revision-capture",
      task: TASK,
      inputs: [selections, overrides, omissions].map((table) => reads(table, (key) => this.noteChange(key))),
      reconcile: (key) => this.#capture(key),
    });
    this.#loads = controller(ports, {
      name: "revision-load",
      task: TASK,
      inputs: [
        reads(placements, (change) => specChanged(change) && this.#unreadInUse(change.key)),
        reads(records, (key) => this.#unreadInUse(key)),
        reads(bindings, ({ placement, after }) =>
          after?.spec.revision ? this.#unread(placement, [contentOf(after.spec.revision)]) : undefined,
        ),
      ],
      initial: placements.keys().flatMap((key) => this.#unreadInUse(key)),
      reconcile: (request) => this.#load(request),
    });
  }

  /** Starts or prolongs a burst of changes, during which there is no current revision. */
  noteChange(key: string): undefined {
    const { placements, revisions } = this.#hub;
    if (!placements.get(key)?.spec.rollout) return void revisions.rows.delete(key);
    const [row, now] = [this.#row(key), this.#hub.clock.now()];
    const began = !row.burst;
    row.burst = { first: row.burst?.first ?? now, last: now };
    if (!began) return;
    this.#captures.addAfter(key, burstEnd(row.burst) - now);
    revisions.notify(key);
  }

  /** Looks again for revisions that are in use and were missing, since a restore may have brought them. */
  loadMissing(key: string): void {
    for (const request of this.#unreadInUse(key)) this.#loads.add(request);
  }

  /** Reads the revision that the next step rolls out. Until then, every member would count as changed by it. */
  async loadTarget(key: string): Promise<void> {
    const record = this.#hub.records.peek(key);
    if (!record) return;
    const undo = this.#hub.placements.get(key)?.metadata.annotations?.[ANNOTATION.undo];
    const asked = undo && undo !== record.undo ? undoTarget(record, undo) : undefined;
    const target = asked ?? (record.end ? undefined : record.target);
    for (const request of this.#unread(key, target ? [contentOf(target)] : []))
      await this.#load(request).catch(() => this.#loads.add(request));
  }

  /** Stores the current revision, or else the last one if no rollout has recorded it yet. */
  async save(key: string): Promise<Saved | undefined> {
    const { placements, revisions } = this.#hub;
    const { live, unrecorded, stored, unreadable } = this.#row(key);
    const isOwed = unrecorded === versionOf(placements.get(key));
    if (!live || (!isOwed && revisions.current(key) !== live.id)) return undefined;
    if (!stored.has(live.id)) {
      const earlier = await this.#store.read(key, live.id).catch(() => undefined);
      if (!earlier) await this.#store.write(key, live);
      stored.set(live.id, earlier ?? live);
      unreadable.delete(live.id);
      revisions.loads.notify(key);
    }
    return { id: live.id, objects: live.manifests.size - live.manifests.charts.size };
  }

  /** Says that a rollout has recorded what `save` gave. */
  recorded(key: string, id: string): void {
    const row = this.#hub.revisions.rows.get(key);
    if (row?.live?.id === id) row.unrecorded = undefined;
  }

  async deleteExcept(key: string, keep: ReadonlySet<string>): Promise<void> {
    const { stored } = this.#hub.revisions.rows.get(key) ?? {};
    for (const id of stored?.keys() ?? []) if (!keep.has(id)) stored?.delete(id);
    await this.#store.delete(key, (id) => !keep.has(id));
  }

  #row(key: string): RevisionsRow {
    const { rows } = this.#hub.revisions;
    const row = rows.get(key) ?? { stored: new Map(), unreadable: new Map() };
    rows.set(key, row);
    return row;
  }

  #isRollingOut(key: string): boolean {
    const placement = this.#hub.placements.get(key);
    return placement?.spec.rollout !== undefined && !placement.metadata.deletionTimestamp;
  }

  /** Leaves out an unreadable revision, which is already being retried with backoff. */
  #unread(key: string, ids: Iterable<string>): string[] {
    const row = this.#hub.revisions.rows.get(key);
    return [...ids]
      .filter((id) => !row?.stored.has(id) && !row?.unreadable.has(id))
      .map((id) => `${key} ${id}`);
  }

  #unreadInUse(key: string): string[] {
    const { bindings, records } = this.#hub;
    if (!this.#isRollingOut(key)) return [];
    const pins = bindings.of(key).map(({ spec }) => spec.revision);
    return this.#unread(key, revisionsInUse(records.peek(key), pins));
  }

  async #capture(key: string): Promise<void> {
    const { placements, selections, overrides, omissions, revisions, scalableKinds, clock } = this.#hub;
    const row = revisions.rows.get(key);
    if (!row?.burst) return;
    const wait = burstEnd(row.burst) - clock.now();
    if (wait > 0) return this.#captures.addAfter(key, wait);
    const [selection, placement] = [selections.current(key), placements.get(key)];
    // Keep the burst open while the selection is busy. A new burst could wait another whole minute.
    if (!selection && placement && !placement.metadata.deletionTimestamp)
      return this.#captures.addAfter(key, RETRY_MS);
    row.burst = row.live = undefined;
    const isWhole = selection && !selection.lacksHook && !isIncomplete(selection.problems());
    if (isWhole && omissions.holds(key).length === 0) {
      // The selection may move on from here, so the rest works on a copy.
      const objects = [...selection.manifests.values()];
      const divided = isDivided(selection.evaluated?.spec ?? {});
      const live = { objects, overrides: overrides.of(key), divided };
      row.live = await clock.slicer.run(makeRevision(live, scalableKinds, this.#hub.salt, clock.now()));
      row.unrecorded = versionOf(placement);
    }
    revisions.notify(key);
  }

  async #load(request: string): Promise<void> {
    const { revisions } = this.#hub;
    const [key = "", id = ""] = request.split(" ");
    // The retries end here, so a failure that stayed in the table would never be looked at again.
    if (!this.#isRollingOut(key)) return void revisions.rows.get(key)?.unreadable.delete(id);
    const { stored, unreadable } = this.#row(key);
    try {
      const pinned = revisions.isPinned(key, id);
      if (revisions.current(key) === id) await this.save(key);
      const revision = stored.get(id) ?? (await this.#store.read(key, id));
      if (!revision && pinned) throw new Error("its Secrets are missing");
      if (revision) stored.set(id, revision);
      if (unreadable.delete(id) || revision) revisions.loads.notify(key);
    } catch (error) {
      unreadable.set(id, messageOf(error));
      revisions.loads.notify(key);
      throw error;
    }
  }
}
