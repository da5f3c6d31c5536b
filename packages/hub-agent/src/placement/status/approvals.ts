import {
  hasApprovalsUnderWay,
  newApprovals,
  withApprovals,
  type NewApproval,
} from "@fleetward/engine/status/approval-history";
import { MAX_APPROVALS } from "@fleetward/shared/api/approval-history";
import { approverName } from "@fleetward/shared/api/approvals";
import type { EventRecorder } from "@fleetward/shared/api/events";
import { MANAGER, REASON } from "@fleetward/shared/api/names";
import { sameJson } from "@fleetward/shared/data/json";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import type { Watched } from "../../tables/reads.ts";

/** How soon a write that lost to another is tried again, should the watch not bring the winner first. */
const RETRY_MS = 250;

/**
 * Copies who approved what from a placement's annotations to its status. The stages that act on an approval leave the
 * annotations in place until that is done, so a restart loses none.
 */
export function recordApprovals(
  ports: Ports,
  { placements, bindings }: Pick<Watched, "placements" | "bindings">,
  events: EventRecorder,
): void {
  const unwritten = new Map<string, { uid: string | undefined; noted: NewApproval[] }>();

  /** Runs as soon as an approval is seen, while the status and the bindings still say what it is for. */
  function note(key: string): string | false {
    const placement = placements.get(key);
    if (unwritten.get(key)?.uid !== placement?.metadata.uid) unwritten.delete(key);
    if (!placement || !hasApprovalsUnderWay(placement)) return false;
    const before = unwritten.get(key)?.noted ?? [];
    const noted = [...before, ...newApprovals(placement, bindings.of(key), before, ports.clock.now())];
    if (noted.length > 0)
      unwritten.set(key, { uid: placement.metadata.uid, noted: noted.slice(-MAX_APPROVALS) });
    return key;
  }

  async function write(key: string): Promise<void> {
    const [placement, cache] = [placements.get(key), placements.cacheOf(key)];
    if (!placement) return;
    const [{ metadata, status }, added] = [placement, unwritten.get(key)?.noted ?? []];
    const approvals = withApprovals(placement, added);
    try {
      if (!sameJson(approvals, status?.approvals ?? { history: [] }))
        cache.observe(
          await ports.kube.applyStatus(
            cache.resource,
            metadata,
            { approvals },
            MANAGER.approvals,
            metadata.resourceVersion,
          ),
        );
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      return queue.addAfter(key, RETRY_MS);
    }
    const row = unwritten.get(key);
    if (row) row.noted = row.noted.filter((one) => !added.includes(one));
    if (row?.noted.length === 0) unwritten.delete(key);
    for (const { approval } of added)
      events.record(
        placement,
        "Normal",
        REASON.approved,
        `${approverName(approval)} approved ${approval.what}`,
      );
  }

  const queue = controller(ports, {
    name: "approval_history",
    task: "record an approval",
    inputs: [reads(placements, ({ key }) => note(key))],
    initial: placements.keys().filter(note),
    reconcile: write,
  });
}
