import { claimedBy, mayBeNeeded, selectsByLabel, withContainers } from "@fleetward/engine/removal/claims";
import { ENVELOPE_KINDS } from "@fleetward/engine/select/eligibility";
import { isEligible } from "@fleetward/engine/select/member-eligibility";
import type { Source } from "@fleetward/engine/select/source";
import { kindKey, kindOfKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import type { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import type { Delivery } from "../../tables/deliveries.ts";
import type { Reads } from "../../tables/reads.ts";

export type RemoveReads = Reads<"selections" | "schedules" | "deliveries">;

/** Those of the objects that another placement may claim on this member, and has yet to send there. */
function claimed(tables: RemoveReads, { placement, member }: Delivery, leaving: readonly string[]): string[] {
  const { catalog, placements, bindings, members, selections, schedules, deliveries } = tables;
  const [unread, undecided] = [selections.unsettled(), schedules.undecided()];
  return [...undecided.union(bindings.placementsOn(member))].flatMap((name) => {
    const other = placements.get(name);
    if (name === placement || !other || other.metadata.deletionTimestamp) return [];
    const delivery = bindings.get(name, member)?.spec.withdraw ? undefined : deliveries.get(name, member);
    if (!(delivery ?? undecided.has(name)) || !isEligible(other, members.get(member))) return [];
    const intended = unread.has(name) ? undefined : selections.current(name)?.intended;
    return claimedBy({ placement: other, intended, delivery }, catalog.current, leaving);
  });
}

function leavingOf({ bindings }: RemoveReads, { placement, member, memberObjects }: Delivery): string[] {
  return [
    ...(bindings.get(placement, member)?.spec.withdraw ? memberObjects.keys() : memberObjects.unwanted),
  ];
}

/** The watches that may have yet to bring a label by which another placement on the member selects a leaving object. */
export function contestedWatches(
  tables: RemoveReads,
  delivery: Delivery,
): { watch: WatchCache<Source>; namespace: string | undefined }[] {
  const others = [...tables.bindings.placementsOn(delivery.member)].flatMap((name) =>
    name === delivery.placement ? [] : (tables.placements.get(name) ?? []),
  );
  const groups = Map.groupBy(leavingOf(tables, delivery), (key) => key.slice(0, key.lastIndexOf("/")));
  return [...groups.values()].flatMap(([key = ""]) => {
    const watch = tables.selections.watches
      .values()
      .find(({ resource }) => kindKey(resource) === kindOfKey(key));
    // A kind that stays down is passed over, so that one dead API does not hold up every removal.
    if (!watch || watch.failure || !others.some((other) => selectsByLabel(other, key))) return [];
    return { watch, namespace: parseObjectKey(key).namespace || undefined };
  });
}

/** The objects that are to leave and may not yet. Undefined while that cannot be told, so that none may. */
export function awaitedObjects(tables: RemoveReads, delivery: Delivery): Set<string> | undefined {
  const { placements, bindings, members, selections, schedules, overrides } = tables;
  const { placement, link, member, memberObjects } = delivery;
  if (!link?.drained || selections.unsettled().has(placement) || schedules.isDue(placement)) return undefined;
  // Each kind has a watch of its own, so one that is down may hide the claim that was made first.
  const behind = selections.catchingUp();
  if (members.cache.behindSince || placements.isBehind || overrides.watched.isBehind) return undefined;
  if (ENVELOPE_KINDS.some((kind) => behind.has(kind))) return undefined;
  const withdrawn = bindings.get(placement, member)?.spec.withdraw;
  const leaving = leavingOf(tables, delivery);
  const unwatched = leaving.filter((key) => behind.has(kindOfKey(key)));
  const waiting = [...unwatched, ...claimed(tables, delivery, leaving)];
  const needed = withdrawn ? mayBeNeeded(waiting, memberObjects.entries()) : [];
  return withContainers(new Set([...waiting, ...needed]), leaving);
}
