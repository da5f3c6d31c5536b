// What `spec.dependsOn` makes a placement wait for on one member.
import type { Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import { describePlacement } from "@fleetward/shared/api/placement";
import { isStandstill } from "@fleetward/shared/api/standstill";
import { firstFew } from "@fleetward/shared/data/plural";
import { nameKey, parseNameKey } from "@fleetward/shared/kube/resource";
import type { DeliveryState } from "../removal/delivery-state.ts";

/** The names in a placement's `dependsOn`, by its key. */
export type DependsOn = (placement: string) => readonly string[] | undefined;

/** A name stays within its placement's namespace, so a tenant can neither watch nor hold up anyone else's. */
export function prerequisitesOf(placement: string, dependsOn: DependsOn): string[] {
  const { namespace } = parseNameKey(placement);
  return (dependsOn(placement) ?? []).map((name) => nameKey({ namespace, name }));
}

/** The shortest chain of `dependsOn` from one placement to another, with both ends. */
function chain(from: string, to: string, dependsOn: DependsOn): string[] | undefined {
  const reachedFrom = new Map<string, string | undefined>([[from, undefined]]);
  for (const key of reachedFrom.keys()) {
    for (const next of prerequisitesOf(key, dependsOn)) {
      if (next === to) {
        const path = [to];
        for (let at: string | undefined = key; at !== undefined; at = reachedFrom.get(at)) path.push(at);
        return path.reverse();
      }
      if (!reachedFrom.has(next)) reachedFrom.set(next, key);
    }
  }
  return undefined;
}

export function cycleProblem(placement: string, dependsOn: DependsOn): Problem | undefined {
  const names = chain(placement, placement, dependsOn)?.map((key) => parseNameKey(key).name);
  if (!names) return undefined;
  const through = names.length > 2 ? `, through ${firstFew(names.slice(1, -1), 3)}` : "";
  const message = `no change is sent, because the placement depends on itself${through}; take one of them out of spec.dependsOn`;
  return { reason: REASON.dependsOnCycle, message };
}

/** What is known of a prerequisite on one member. */
export interface Prerequisite {
  exists: boolean;
  /** Absent unless the member is picked for it. */
  delivery: Pick<DeliveryState, "target" | "report" | "isHeard" | "isStale" | "waitsFor"> | undefined;
  /** Whether the hub has read all of its objects. */
  isSelected: boolean;
  /** Whether its rollout has yet to bring the member a change. */
  awaitsRollout: boolean;
}

function whyNotReady({ exists, delivery, isSelected, awaitsRollout }: Prerequisite): string | undefined {
  if (!exists) return "does not exist; create it, or correct spec.dependsOn";
  if (!delivery) return "is not placed on this member; have its spec.clusters pick the member";
  const { target, report, isHeard, isStale, waitsFor } = delivery;
  if (isStandstill(waitsFor?.reason))
    return "is held still on this member with a change to come; see its status";
  const isKnown = isSelected && !isStale && target && !target.blocked && target.manifests.size > 0;
  const isAllSent = isKnown && !awaitsRollout && target.rendering.awaitingShare.size === 0;
  const isCurrent = isAllSent && isHeard && report?.digest === target.digest;
  const isHealthy = isCurrent && report.pending + report.failed === 0 && report.healthy === report.objects;
  return isHealthy ? undefined : "is not up to date and healthy on this member; see its status";
}

/** Why a member is not sent a placement's changes yet. */
export function awaitedPrerequisite(
  placement: string,
  dependsOn: DependsOn,
  lookUp: (prerequisite: string) => Prerequisite,
): Problem | undefined {
  const cycle = cycleProblem(placement, dependsOn);
  if (cycle) return cycle;
  for (const key of prerequisitesOf(placement, dependsOn)) {
    const why = whyNotReady(lookUp(key));
    if (why)
      return { reason: REASON.waiting, message: `changes wait for ${describePlacement(key)}, which ${why}` };
  }
  return undefined;
}

/** Why a placement cannot leave a member yet, on which the `present` placements have objects. A cycle holds up nothing. */
export function awaitedDependent(
  placement: string,
  dependsOn: DependsOn,
  present: readonly string[],
): Problem | undefined {
  const dependent = present.find(
    (key) => prerequisitesOf(key, dependsOn).includes(placement) && !chain(placement, key, dependsOn),
  );
  if (dependent === undefined) return undefined;
  const message = `the removal waits until ${describePlacement(dependent)} has left this member; delete that too, or change its spec.dependsOn`;
  return { reason: REASON.waiting, message };
}
