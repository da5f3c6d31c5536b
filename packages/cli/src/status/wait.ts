import { describePlacement, type Placement } from "@fleetward/shared/api/placement";
import { nameKey } from "@fleetward/shared/kube/resource";
import { keepLooking, type Outcome, type Patience } from "../cluster/keep-looking.ts";
import { rolloutLine } from "../rollouts/lines.ts";
import { hasFailed } from "../rollouts/read.ts";
import { headline, title } from "./lines.ts";
import type { Snapshot } from "./read.ts";
import { placementViews } from "./view.ts";

export interface WaitOptions extends Patience {
  read: () => Promise<Snapshot>;
  /** The kinds whose live hub objects differ from those that a placement's status describes. */
  changedInputs: (placement: Placement) => Promise<string[]>;
}

async function look({ read, changedInputs }: WaitOptions): Promise<Outcome<Snapshot>> {
  const snapshot = await read();
  const views = placementViews(snapshot.placements, snapshot.bindings);
  const reasons = views.filter(({ ready }) => !ready).map(headline);
  for (const placement of snapshot.placements) {
    const key = nameKey(placement.metadata);
    const rollout = views.find((view) => nameKey(view) === key)?.rollout;
    // A failure that predates the latest change is no verdict on that change.
    if (!hasFailed(rollout) || (await changedInputs(placement)).length > 0) continue;
    const failure = `the rollout of ${describePlacement(key)} stopped: ${rolloutLine(rollout)}`;
    return { snapshot, reasons, failure };
  }
  // Comparing lists the source objects, so it is left until nothing else is wanting.
  if (reasons.length > 0) return { snapshot, reasons };
  for (const placement of snapshot.placements) {
    const kinds = await changedInputs(placement);
    const view = views.find((item) => nameKey(item) === nameKey(placement.metadata));
    if (!view || kinds.length === 0) continue;
    reasons.push(`${title(view)}: its status does not yet cover the latest change to ${kinds.join(", ")}`);
  }
  return { snapshot, reasons };
}

/** Looks until every placement is Ready for the live hub objects, or the rollout of one has failed. */
export function waitUntilReady(options: WaitOptions): Promise<Outcome<Snapshot>> {
  return keepLooking(() => look(options), options);
}
