import type { Rendering } from "@fleetward/engine/render/rendering";
import { overridePart } from "@fleetward/engine/status/override-status";
import { usageOf, versionOf, type Usage } from "@fleetward/engine/status/override-usage";
import { selectsPlacements } from "@fleetward/shared/api/override-scope";
import { writeStatus } from "@fleetward/shared/api/status-writer";
import { sameJson } from "@fleetward/shared/data/json";
import { nameKey } from "@fleetward/shared/kube/resource";
import { reads } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { statusController } from "@fleetward/shared/runtime/status-controller";
import { specChanged } from "../../tables/changes.ts";
import type { Reads } from "../../tables/reads.ts";

const DELAY_MS = 400;
/** Lets the placements that one change touches be looked at before their override's status is written. */
const GATHER_MS = 50;

/**
 * Keeps the status of every override. What became of it is worked out a placement at a time, and its status is put
 * together again only if that differs. So an edit in one placement costs nothing in the others that it covers.
 */
export function reportOnOverrides(ports: Ports, tables: Reads<"selections" | "targets">): void {
  const { placements, members, bindings, overrides, selections, targets } = tables;
  /** By placement, and then by override. */
  const usages = new Map<string, Map<string, Usage>>();
  // An override may cover every placement, so its changes are gathered for a further millisecond for each member.
  const delay = (): number => DELAY_MS + members.size;
  const afterUsages = (): number => delay() + GATHER_MS;
  const ifOverridden = (key: string): string[] => (overrides.of(key).length > 0 ? [key] : []);
  const exists = (key: string): boolean => {
    const placement = placements.get(key);
    return placement !== undefined && !placement.metadata.deletionTimestamp;
  };
  const overriddenOn = (member: string): string[] => [...bindings.placementsOn(member)].flatMap(ifOverridden);
  const studies = statusController(ports, {
    name: "override_usage",
    inputs: [
      reads(overrides, (key) => key, delay),
      reads(selections, ifOverridden, delay),
      reads(targets, ifOverridden, delay),
      reads(bindings, (change) => specChanged(change) && ifOverridden(change.placement), delay),
      reads(members, (change) => specChanged(change) && overriddenOn(change.key), delay),
    ],
    write: async (key) => {
      study(key);
      return false;
    },
  });
  const writes = statusController(ports, {
    name: "override_status",
    inputs: [reads(overrides.changes, (key) => key, afterUsages)],
    write,
  });
  for (const key of overrides.placements()) studies.addAfter(key, delay());
  for (const key of overrides.watched.keys()) writes.addAfter(key, afterUsages());

  function renderings(key: string): Map<string, Rendering> {
    const all = bindings.of(key).map((one) => [one.spec.member, targets.for(one)] as const);
    return new Map(all.flatMap(([member, target]) => (target ? [[member, target.rendering]] : [])));
  }

  function study(key: string): void {
    const inForce = exists(key) ? overrides.of(key) : [];
    if (inForce.length > 0 && !(selections.current(key) && targets.isFinished(key))) return;
    const [before, byMember] = [usages.get(key), renderings(key)];
    const after = new Map(inForce.map((one) => [nameKey(one.metadata), usageOf(one, byMember)]));
    if (after.size > 0) usages.set(key, after);
    else usages.delete(key);
    for (const override of new Set([...(before?.keys() ?? []), ...after.keys()]))
      if (!sameJson(before?.get(override), after.get(override))) writes.addAfter(override, GATHER_MS);
  }

  async function write(key: string): Promise<boolean> {
    const cache = overrides.watched.cacheOf(key);
    const live = cache.get(key);
    if (!live) return false;
    const byPlacement = new Map<string, Usage | undefined>();
    for (const placement of overrides.placementsOf(key)) {
      const usage = usages.get(placement)?.get(key);
      if (exists(placement))
        byPlacement.set(placement, usage?.version === versionOf(live) ? usage : undefined);
    }
    if (!selectsPlacements(live) && [...byPlacement.values()].includes(undefined)) return false;
    return writeStatus(ports, cache, live, overridePart(live, byPlacement));
  }
}
