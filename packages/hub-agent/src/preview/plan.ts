import {
  CLUSTER_OVERRIDES,
  OVERRIDES,
  placementKeyOfOverride,
  type Override,
} from "@fleetward/shared/api/override";
import type { Placement } from "@fleetward/shared/api/placement";
import { isReservedNamespace } from "@fleetward/shared/api/tenancy";
import { digestJson } from "@fleetward/shared/data/digest";
import { nameKey } from "@fleetward/shared/kube/resource";
import { recipeFor, Rendering, type Recipe } from "../rendering/rendering.ts";
import { pickMembers } from "../scheduling/pick.ts";
import { selectOnce } from "../selection/listed-sources.ts";
import type { Selection } from "../selection/selection.ts";
import { listOrNote, noteUnread, type Snapshot } from "./snapshot.ts";

/** What the hub agent would make of one placement. */
export interface Plan {
  placement: Placement;
  selection: Selection;
  /** By member. Members with equal recipes share one. */
  renderings: Map<string, Rendering>;
}

/** Which members a placement is on, and with what recipe. */
function assign(hub: Snapshot, placement: Placement, overrides: readonly Override[]): [string, Recipe][] {
  const { namespace, deletionTimestamp } = placement.metadata;
  if (deletionTimestamp || (namespace && isReservedNamespace(namespace, hub.hubNamespace))) return [];
  const picked = new Set(pickMembers(placement, hub.members));
  return hub.members
    .filter(({ metadata }) => picked.has(metadata.name))
    .map((member) => [member.metadata.name, recipeFor(overrides, member, hub.ownCluster)]);
}

async function overridesOf(hub: Snapshot, { metadata }: Placement): Promise<Override[]> {
  const own = metadata.namespace ? await listOrNote(hub, OVERRIDES, metadata.namespace) : [];
  return [...own, ...(await listOrNote(hub, CLUSTER_OVERRIDES))].filter(
    (override) => placementKeyOfOverride(override) === nameKey(metadata),
  );
}

export async function planOf(hub: Snapshot, placement: Placement): Promise<Plan> {
  const [{ selection, unreadable }, overrides] = await Promise.all([
    selectOnce(hub, placement),
    overridesOf(hub, placement),
  ]);
  for (const kind of unreadable) noteUnread(hub, kind, placement.metadata.namespace);
  const shared = new Map<string, Rendering>();
  const renderings = new Map<string, Rendering>();
  for (const [member, recipe] of assign(hub, placement, overrides)) {
    const id = digestJson(recipe);
    const rendering = shared.get(id) ?? new Rendering(selection.manifests, recipe);
    shared.set(id, rendering);
    renderings.set(member, rendering);
  }
  return { placement, selection, renderings };
}
