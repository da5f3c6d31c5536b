import { describePlacement, type Placement } from "@fleetward/shared/api/placement";
import { nameKey } from "@fleetward/shared/kube/resource";
import { keepLooking, type Outcome, type Patience } from "../cluster/keep-looking.ts";
import { rolloutLine } from "../rollouts/lines.ts";
import { hasFailed } from "../rollouts/read.ts";
import { headline } from "./lines.ts";
import type { Snapshot } from "./read.ts";
import { placementViews, type Knowledge, type PlacementView } from "./view.ts";

/** `outdated` is left out until the placements have been compared with the hub's objects. */
export type Sighting = Snapshot & Knowledge;

export interface WaitOptions extends Patience {
  read: () => Promise<Sighting>;
  /** By placement, why its status is not about the live hub objects. */
  compare: (placements: Placement[]) => Promise<Map<string, string>>;
}

export function viewsOf(sighting: Sighting): PlacementView[] {
  return placementViews(sighting.placements, sighting.bindings, sighting);
}

async function look({ read, compare }: WaitOptions): Promise<Outcome<Sighting>> {
  const stored = await read();
  const seen = viewsOf(stored);
  // Comparing lists the source objects, so it is left until the wait might end.
  const mayEnd = seen.every(({ ready }) => ready) || seen.some(({ rollout }) => hasFailed(rollout));
  const snapshot = mayEnd ? { ...stored, outdated: await compare(stored.placements) } : stored;
  const views = mayEnd ? viewsOf(snapshot) : seen;
  const reasons = views.filter(({ ready }) => !ready).map(headline);
  for (const { rollout, ...view } of views) {
    const key = nameKey(view);
    // A failure that predates the latest change is no verdict on that change.
    if (!hasFailed(rollout) || snapshot.outdated?.has(key)) continue;
    const failure = `the rollout of ${describePlacement(key)} stopped: ${rolloutLine(rollout)}`;
    return { snapshot, reasons, failure };
  }
  return { snapshot, reasons };
}

/**
 * Looks until every placement is Ready for the live hub objects, or the rollout of one has failed. Without a hub agent
 * it keeps waiting, since another replica may be about to lead.
 */
export function waitUntilReady(options: WaitOptions): Promise<Outcome<Sighting>> {
  return keepLooking(() => look(options), options);
}
