import { approvedRemovals, approverAnnotation, heldToken, isRecorded } from "@fleetward/shared/api/approvals";
import { ANNOTATION, MANAGER } from "@fleetward/shared/api/names";
import { placementKind } from "@fleetward/shared/api/placement";
import { unless } from "@fleetward/shared/kube/api-error";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import type { Watched } from "../../tables/reads.ts";

const GATHER_MS = 200;

/** Takes approvals off a placement once their removals are done or corrected, so that none can serve twice. */
export function clearSpentApprovals(ports: Ports, { placements, bindings }: Watched): void {
  const isApproved = (key: string): boolean => approvedRemovals(placements.get(key)).length > 0;
  const delay = (): number => GATHER_MS;
  const queue = controller(ports, {
    name: "removal_approval",
    task: "clear a spent approval",
    inputs: [
      reads(placements, ({ key }) => isApproved(key) && key, delay),
      reads(bindings, ({ placement }) => isApproved(placement) && placement, delay),
    ],
    reconcile: async (key) => {
      const placement = placements.get(key);
      const approved = approvedRemovals(placement);
      const waiting = new Set(bindings.of(key).map(heldToken));
      const open = approved.filter((token) => waiting.has(token));
      if (!placement || open.length === approved.length || !isRecorded(placement, "Removal")) return;
      const { resourceVersion } = placement.metadata;
      const annotations = {
        [ANNOTATION.approvedRemovals]: open.join() || null,
        ...(open.length === 0 && { [approverAnnotation("Removal")]: null }),
      };
      const patch = { metadata: { resourceVersion, annotations } };
      const options = { manager: MANAGER.scheduler };
      await unless([404, 409], ports.kube.patch(placementKind(key), placement.metadata, patch, options));
    },
  });
  for (const key of placements.keys().filter(isApproved)) queue.addAfter(key, GATHER_MS);
}
