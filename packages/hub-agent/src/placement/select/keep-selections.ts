import { recipientsOf } from "@fleetward/engine/select/recipients";
import type { HubRules } from "@fleetward/engine/objects/envelope-rules";
import { entriesByMember } from "@fleetward/engine/select/overridden-needs";
import { Selection, type SelectionHost } from "@fleetward/engine/select/selection";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { messageOf } from "@fleetward/shared/errors";
import { nameKey } from "@fleetward/shared/kube/resource";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { apisChanged, specChanged } from "../../tables/changes.ts";
import type { Reads } from "../../tables/reads.ts";
import type { SelectionTable } from "../../tables/selections.ts";
import { SourceKinds } from "./source-kinds.ts";
import { TemplatesLabels } from "./templates.ts";

const RETRY_MS = 5000;
/** How long a new selection waits for its charts, so that a restart usually changes no status. */
const CHARTS_PATIENCE_MS = 10_000;

/** Keeps a Selection for every placement. An edit to a selected object reaches it from the watch, past the queue. */
export function keepSelections(
  ports: Ports,
  tables: Reads<"charts"> & { rules: HubRules },
  table: SelectionTable,
): void {
  const { clock, log } = ports;
  const { placements, bindings, members, overrides, catalog, rules, charts } = tables;
  const sources = new SourceKinds(ports);
  table.watches = sources.kinds;
  const templates = new TemplatesLabels(ports, bindings);
  /** Placements whose selection threw, and is to start again. */
  const broken = new Set<string>();
  const host: SelectionHost = {
    ...rules,
    sources,
    slicer: clock.slicer,
    now: () => clock.now(),
    catalog: () => catalog.current,
    charts,
    recipients: (placement, member) =>
      recipientsOf(placement, overrides.of(nameKey(placement.metadata)), membersNamed(member)),
    reevaluate: (key) => queue.addAfter(key, 0),
    changed: (key) => table.changed(key),
    failed: (key, error) => {
      log.error({ placement: key }, `cannot select the placement's objects: ${messageOf(error)}`);
      broken.add(key);
      queue.addAfter(key, RETRY_MS);
      table.failed(key);
    },
  };

  /** A placement is unsettled from the moment that it is queued, so that no removal overtakes it. */
  function due(keys: string[]): string[] {
    for (const key of keys) table.due.add(key);
    return keys;
  }

  /** One member, or all. */
  function membersNamed(name: string | undefined): Iterable<MemberCluster> {
    return name ? [members.get(name) ?? []].flat() : members.values();
  }

  /** Tells a selection the override entries of one member, or of all. It does so at once, before anything is rendered with them. */
  function followEntries(key: string, member?: string): undefined {
    const [selection, placement] = [table.rows.get(key), placements.get(key)];
    if (!selection || !placement) return;
    const entries = entriesByMember(placement, overrides.of(key), membersNamed(member));
    selection.followEntries(entries, member ? [member] : undefined);
  }

  async function reconcile(key: string): Promise<void> {
    table.due.delete(key);
    const placement = placements.get(key);
    const isGone = !placement || placement.metadata.deletionTimestamp;
    if (broken.delete(key) || isGone) {
      table.rows.get(key)?.close();
      table.rows.delete(key);
    }
    if (isGone) {
      templates.forget(key);
      table.reading.delete(key);
      return table.changed(key);
    }
    const selection = table.rows.get(key) ?? new Selection(placement, host);
    table.rows.set(key, selection);
    table.reading.add(key);
    followEntries(key);
    const maySendWorkloads = await templates.maySendWorkloads(placement);
    if (selection.follow(placement)) {
      const { complete, againInMs } = await sources.load(selection.reads);
      if (againInMs !== undefined) queue.addAfter(key, againInMs);
      if (complete) selection.review(maySendWorkloads);
      if (complete && !selection.evaluated) patience.addAfter(key, CHARTS_PATIENCE_MS);
    }
    table.reading.delete(key);
  }

  const patience = controller(ports, {
    name: "selection-patience",
    task: "go on without the placement's charts",
    inputs: [],
    reconcile: (key) => table.rows.get(key)?.losePatience(),
  });
  const queue = controller(ports, {
    name: "selection",
    task: "read the placement's objects",
    inputs: [
      reads(placements, (change) => specChanged(change) && due([change.key])),
      reads(catalog, () => due([...table.rows.keys()])),
      reads(templates.namespaces, (change) => due(templates.releasedBy(change))),
      reads(overrides, (key): undefined => {
        followEntries(key);
        table.rows.get(key)?.followMembers();
      }),
      reads(members, (change): undefined => {
        if (specChanged(change)) for (const key of overrides.placements()) followEntries(key, change.key);
        if (specChanged(change) || apisChanged(change))
          for (const selection of table.rows.values()) selection.followMembers(change.key);
      }),
    ],
    initial: due([...placements.keys(), ...bindings.placements()]),
    reconcile,
    onFailure: (key) => table.failed(key),
  });
}
