import { CLUSTER_OVERRIDES, OVERRIDES, type Override } from "@fleetward/shared/api/override";
import { overrideFor, placementNamedBy } from "@fleetward/shared/api/override-scope";
import { CLUSTER_PLACEMENTS, PLACEMENTS, type Placement } from "@fleetward/shared/api/placement";
import { sortedBy } from "@fleetward/shared/data/order";
import { kindKey, objectKey } from "@fleetward/shared/kube/object-key";
import { nameKey, parseNameKey, type KubeObject } from "@fleetward/shared/kube/resource";
import { compare, type MemberChange } from "@fleetward/engine/preview/compare";
import { couldAffect, couldShareRemoved } from "@fleetward/engine/preview/affected";
import type { Plan } from "@fleetward/engine/preview/plan";
import { listOrNote, noteUnread, readPlan, type Snapshot } from "./snapshot.ts";

export interface Forecast {
  changes: { placement: Placement; live: Placement | undefined; members: MemberChange[] }[];
  /** The plans afterwards: of every placement that could be affected, or could share a removed object. */
  plans: Plan[];
  /** Placements that a proposed override names, and that would not exist. */
  missing: string[];
}

export function isOverride(object: KubeObject): object is Override {
  return [OVERRIDES, CLUSTER_OVERRIDES].some((resource) => kindKey(resource) === kindKey(object));
}

/** A caller who may not list every namespace's Placements gets those of `namespaces`. */
async function placementsOf(hub: Snapshot, namespaces: Set<string>): Promise<Map<string, Placement>> {
  const everywhere = await hub.list(PLACEMENTS);
  if (!everywhere) noteUnread(hub, kindKey(PLACEMENTS), "other namespaces");
  const lists = await Promise.all([
    listOrNote(hub, CLUSTER_PLACEMENTS),
    ...(everywhere ? [] : [...namespaces].map((namespace) => listOrNote(hub, PLACEMENTS, namespace))),
  ]);
  const all = sortedBy([...lists.flat(), ...(everywhere ?? [])], ({ metadata }) => nameKey(metadata));
  return new Map(all.map((placement) => [nameKey(placement.metadata), placement]));
}

/** An override that is proposed, and the live one that it replaces, which may be for other placements. */
async function withReplaced(hub: Snapshot, override: Override): Promise<Override[]> {
  const { namespace } = override.metadata;
  const live = await listOrNote(hub, namespace ? OVERRIDES : CLUSTER_OVERRIDES, namespace);
  return [override, ...live.filter((other) => objectKey(other) === objectKey(override))];
}

function namedBy(overrides: readonly Override[]): string[] {
  return [...new Set(overrides.flatMap((override) => placementNamedBy(override) ?? []))];
}

/** Compares two states of the hub, which differ by the `proposed` objects. */
export async function forecast(before: Snapshot, after: Snapshot, proposed: KubeObject[]): Promise<Forecast> {
  const overrides = proposed.filter(isOverride);
  const touched = (await Promise.all(overrides.map((override) => withReplaced(before, override)))).flat();
  const homes = [...proposed.map(({ metadata }) => metadata), ...namedBy(touched).map(parseNameKey)];
  const namespaces = new Set(homes.flatMap(({ namespace }) => namespace ?? []));
  const [was, is] = await Promise.all([placementsOf(before, namespaces), placementsOf(after, namespaces)]);
  const missing = namedBy(overrides).filter((key) => !is.has(key));
  const result: Forecast = { changes: [], plans: [], missing };
  const others: Placement[] = [];
  for (const [key, placement] of is) {
    const isOverridden = touched.some((override) => overrideFor(placement.metadata, override));
    if (!isOverridden && !proposed.some((object) => couldAffect(object, placement))) {
      others.push(placement);
      continue;
    }
    const old = was.get(key);
    const earlier = old && (await readPlan(before, old));
    const plan = await readPlan(after, placement, earlier);
    const members = compare(earlier, plan);
    result.plans.push(plan);
    if (members.length > 0) result.changes.push({ placement, live: old, members });
  }
  for (const placement of couldShareRemoved(others, result.changes))
    result.plans.push(await readPlan(after, placement));
  return result;
}
