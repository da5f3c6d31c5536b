import { OverrideMemory } from "@fleetward/engine/render/override-memory";
import { overLimit } from "@fleetward/engine/render/overrides/holds";
import { isEligible } from "@fleetward/engine/select/member-eligibility";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { ANNOTATION, MANAGER } from "@fleetward/shared/api/names";
import { readOverrideRecord } from "@fleetward/shared/api/override-record";
import { placementKind } from "@fleetward/shared/api/placement";
import { sentRecord } from "@fleetward/shared/api/resource-binding";
import { sameJson } from "@fleetward/shared/data/json";
import { messageOf } from "@fleetward/shared/errors";
import { unless } from "@fleetward/shared/kube/api-error";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { writeFenced } from "../../tables/fenced-write.ts";
import { specChanged } from "../../tables/changes.ts";
import type { OmissionTable, WithheldApproval } from "../../tables/omissions.ts";
import type { Reads } from "../../tables/reads.ts";

/** Gathers a burst of new objects or members into one write. */
const GATHER_MS = 100;

/**
 * Remembers each placement's Overrides and what they omit. Every input updates the table at once, so that it is in
 * force before anything is rendered. Only reading the Overrides and writing the placement's annotation are queued.
 */
export function keepOmissions(
  ports: Ports,
  tables: Reads<"selections" | "withheldApprovals">,
  table: OmissionTable,
): void {
  const { placements, bindings, members, overrides, selections, withheldApprovals } = tables;
  const { rows } = table;
  const isOverLimit = (key: string): boolean =>
    overLimit(placements.get(key), overrides.of(key)) !== undefined;
  const mayGet = (key: string, member: MemberCluster): boolean =>
    isEligible(placements.get(key), member) || Boolean(bindings.get(key, member.metadata.name));

  let batchStart: number | undefined;
  /** The same for all that changes in one synchronous run, such as the contents of an envelope. */
  function batchTime(): number {
    if (batchStart === undefined) queueMicrotask(() => (batchStart = undefined));
    return (batchStart ??= ports.clock.now());
  }

  /** Gives a placement a row, unless its annotation is damaged. */
  function track(key: string, readFor?: number): string {
    const placement = placements.get(key);
    if (rows.get(key)?.uid !== placement?.metadata.uid) {
      rows.get(key)?.memory.follow(undefined);
      rows.delete(key);
    }
    const record = placement && !rows.has(key) && readOverrideRecord(placement);
    if (record) {
      const memory = new OverrideMemory(record, batchTime, (urgent) =>
        urgent ? announce(key) : writes.addAfter(key, GATHER_MS),
      );
      rows.set(key, { uid: placement.metadata.uid, memory, readFor });
    }
    takeOverrides(key);
    return key;
  }

  function takeOverrides(key: string, lost = table.lost(key)): undefined {
    if (isOverLimit(key)) return announce(key);
    const [row, inForce] = [rows.get(key), overrides.of(key)];
    const reached = inForce.length > 0 ? [...members.values()].filter((member) => mayGet(key, member)) : [];
    row?.memory.takeOverrides(inForce, lost, reached, row.uid);
    followSelection(key);
    announce(key);
  }

  function takeMember(member: MemberCluster): undefined {
    for (const key of overrides.placements()) {
      if (!isOverLimit(key) && mayGet(key, member))
        rows.get(key)?.memory.takeMember(overrides.of(key), member);
      writes.addAfter(key, GATHER_MS);
    }
  }

  function followSelection(key: string): undefined {
    const [row, selection] = [rows.get(key), selections.current(key)];
    if (!row || !selection || row.memory.follows(selection.manifests) || isOverLimit(key)) return;
    row.memory.follow(selection.manifests, Math.max(0, ...bindings.of(key).map(sentRecord)));
    announce(key);
  }

  /** Forgets the lost Overrides, and lifts the omissions that withhold the approved objects. */
  function approve({ placement, approved }: WithheldApproval): undefined {
    takeOverrides(placement, []);
    rows.get(placement)?.memory.approve(approved);
    announce(placement);
  }

  /** Tells the table's readers, if the record or the holds have changed. */
  function announce(key: string): undefined {
    const row = rows.get(key);
    if (!row) return;
    const [before, now] = [row.announced, { record: row.memory.record, holds: table.holds(key) }];
    row.announced = now;
    writes.addAfter(key, GATHER_MS);
    if (before?.record !== now.record || !sameJson(before.holds, now.holds)) table.notify(key);
  }

  /** An Override that was written just before its placement may not have come down its watch yet. */
  async function read(key: string): Promise<void> {
    const [placement, row] = [placements.get(key), rows.get(key)];
    if (!placement || !row || row.readFor === placement.metadata.generation) return;
    await overrides.catchUp(placement.metadata.namespace);
    row.readFor = placement.metadata.generation;
    row.readFailure = undefined;
    announce(key);
  }

  async function write(key: string): Promise<void> {
    const [placement, row] = [placements.get(key), rows.get(key)];
    if (!placement || !row) return;
    if (row.announced?.record !== row.memory.record) announce(key);
    const unwritten = table.unwritten(key);
    if (unwritten === undefined) return;
    const annotations = { [ANNOTATION.overrideRecord]: unwritten };
    const request = writeFenced(ports.kube, placements.cacheOf(key), placement, ({ resourceVersion }) => {
      const patch = { metadata: { uid: row.uid, resourceVersion, annotations } };
      return ports.kube.patch(placementKind(key), placement.metadata, patch, { manager: MANAGER.renderer });
    });
    await unless([404], request);
    row.writeFailure = undefined;
  }

  function noteAs(failure: "readFailure" | "writeFailure") {
    return (key: string, error: unknown): void => {
      const row = rows.get(key);
      if (row) row[failure] = messageOf(error);
      table.notify(key);
    };
  }

  const common = { task: "keep track of the Overrides", concurrency: 8, maxBackoffMs: 5000 };
  const writes = controller(ports, {
    ...common,
    name: "omission-write",
    inputs: [],
    reconcile: write,
    onFailure: noteAs("writeFailure"),
  });
  controller(ports, {
    ...common,
    name: "omission",
    inputs: [
      reads(placements, (change) => specChanged(change) && track(change.key)),
      reads(members, (change) => change.after && specChanged(change) && takeMember(change.after)),
      reads(overrides, (key) => takeOverrides(key)),
      reads(overrides.watchStates, (): undefined => {
        for (const key of rows.keys()) announce(key);
      }),
      reads(selections, followSelection),
      reads(withheldApprovals, approve),
    ],
    // The Overrides were listed at the start, so the placements that were there then need no further read.
    initial: placements.keys().map((key) => track(key, placements.get(key)?.metadata.generation)),
    reconcile: read,
    onFailure: noteAs("readFailure"),
  });
}
