import { bindingStatus } from "@fleetward/engine/status/binding-status";
import { proofMs } from "@fleetward/engine/status/health-record";
import { isReachable } from "@fleetward/engine/status/up-to-date";
import { writeStatus } from "@fleetward/shared/api/status-writer";
import type { Takeover } from "@fleetward/shared/api/takeover";
import { reads } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { statusController } from "@fleetward/shared/runtime/status-controller";
import { bindingId, parseBindingId } from "../../tables/bindings.ts";
import { showsInStatus } from "../../tables/changes.ts";
import type { Reads } from "../../tables/reads.ts";
import type { WritableReports } from "../../tables/reports.ts";

/** Long enough for a member to report a small change, so that its status goes from one good state to the next. */
const DELAY_MS = 300;

/** Writes each binding's status from its delivery. No delivery waits for it. */
export function startReport(
  ports: Ports,
  { members, placements, bindings, overrides, selections, deliveries }: Reads<"selections" | "deliveries">,
  { reports }: { reports: WritableReports },
  takeover: Takeover,
): void {
  const { clock } = ports;
  const attendedUntil = takeover.attendedUntil ?? clock.now();
  /** Placements whose bindings are already due, so that a burst of changes does not visit each binding each time. */
  const due = new Set<string>();
  const delay = (): number => DELAY_MS;
  const bindingsOn = (member: string): string[] =>
    [...bindings.placementsOn(member)].map((placement) => bindingId(placement, member));
  const queue = statusController(ports, {
    name: "binding_status",
    inputs: [
      reads(selections, allBindingsSoon),
      reads(overrides, allBindingsSoon),
      reads(deliveries, ({ id }) => id, delay),
      reads(bindings, ({ placement, member }) => bindingId(placement, member), delay),
      reads(
        members,
        (change) => showsInStatus(change) && bindingsOn(change.key),
        () => 0,
      ),
    ],
    write,
  });
  for (const placement of bindings.placements()) allBindingsSoon(placement);

  function allBindingsSoon(placement: string): undefined {
    if (due.has(placement)) return;
    due.add(placement);
    const makeDue = (): void => {
      due.delete(placement);
      for (const { spec } of bindings.of(placement)) queue.add(bindingId(placement, spec.member));
    };
    clock.after(DELAY_MS, makeDue, { unref: true });
  }

  async function write(id: string): Promise<boolean> {
    const { placement, member } = parseBindingId(id);
    const [delivery, binding] = [deliveries.get(placement, member), bindings.get(placement, member)];
    if (!delivery || !binding || !members.get(member)) return false;
    if (delivery.memberObjects.inDoubt || bindings.cache.failure) await delivery.rereadRecord(binding);
    // Listing a large hold takes a whole slice, and several bindings are written at a time.
    if (clock.slicer.isSpent()) await clock.slicer.giveWay();
    if (delivery.isPreparing) {
      queue.addAfter(id, DELAY_MS);
      return false;
    }
    const reportedOn = delivery.isHeard ? delivery.openedAt : undefined;
    const circumstances = {
      reachable: isReachable(members.get(member)),
      attendedUntil,
      now: clock.now(),
      provesInMs: proofMs(placements.get(placement)),
    };
    const { parts, recheckMs } = bindingStatus(delivery, binding, circumstances);
    if (recheckMs !== undefined) queue.addAfter(id, recheckMs);
    let wrote = false;
    for (const part of parts) wrote = (await writeStatus(ports, bindings.cache, binding, part)) || wrote;
    reports.written(delivery, reportedOn);
    return wrote;
  }
}
