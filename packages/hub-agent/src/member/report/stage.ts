import { bindingStatus } from "@fleetward/engine/status/binding-status";
import { proofMs } from "@fleetward/engine/status/health-record";
import { mayWait } from "@fleetward/engine/status/progress";
import { isReachable } from "@fleetward/engine/status/up-to-date";
import { pickedFinding, wholeStatus } from "@fleetward/engine/status/whole-status";
import type { BindingStatus, ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { showsStatus } from "@fleetward/shared/api/status-writer";
import type { Takeover } from "@fleetward/shared/api/takeover";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { reads } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { LONGEST_WAIT_MS, ProgressNotes } from "@fleetward/shared/runtime/progress-notes";
import { statusController } from "@fleetward/shared/runtime/status-controller";
import { bindingId, parseBindingId } from "../../tables/bindings.ts";
import { showsInStatus } from "../../tables/changes.ts";
import type { Delivery } from "../../tables/deliveries.ts";
import type { Reads } from "../../tables/reads.ts";
import type { WritableReports } from "../../tables/reports.ts";
import { storeStatus } from "./store.ts";

/** Long enough for a member to report a small change, so that its status goes from one good state to the next. */
const DELAY_MS = 300;
/** How long at least a status waits for a member that is still at work, to save the write that would only say so. */
const PATIENCE_MS = 3000;
/** Placements take turns, so that the reports on a fleet-wide change keep no other waiting. */
const WRITES_AT_ONCE = { each: 16, shared: 16, total: 32 };

/** Writes each binding's status from its delivery. No delivery waits for it. */
export function startReport(
  ports: Ports,
  {
    members,
    placements,
    bindings,
    overrides,
    selections,
    schedules,
    deliveries,
  }: Reads<"selections" | "schedules" | "deliveries">,
  { reports }: { reports: WritableReports },
  takeover: Takeover,
): void {
  const { kube, clock } = ports;
  const attendedUntil = takeover.attendedUntil ?? clock.now();
  /** Placements whose bindings are already due, so that a burst of changes does not visit each binding each time. */
  const due = new Set<string>();
  const progress = new ProgressNotes(clock);
  const delay = (): number => DELAY_MS;
  const bindingsOn = (member: string): string[] =>
    [...bindings.placementsOn(member)].map((placement) => bindingId(placement, member));
  const queue = statusController(ports, {
    name: "binding_status",
    inputs: [
      reads(selections, allBindingsSoon),
      reads(overrides, allBindingsSoon),
      reads(schedules.unmarked, ({ key, after }) => after && key, delay),
      reads(deliveries, ({ id }) => id, delay),
      reads(bindings, ({ placement, member }) => bindingId(placement, member), delay),
      reads(
        members,
        (change) => showsInStatus(change) && bindingsOn(change.key),
        () => 0,
      ),
    ],
    concurrency: WRITES_AT_ONCE.each,
    lanes: { ...WRITES_AT_ONCE, of: (id) => parseBindingId(id).placement },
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

  function statusOf(delivery: Delivery, binding: ResourceBinding): BindingStatus {
    const { id, placement, member } = delivery;
    const { parts, recheckMs } = bindingStatus(delivery, binding, {
      reachable: isReachable(members.get(member)),
      attendedUntil,
      now: clock.now(),
      provesInMs: proofMs(placements.get(placement)),
    });
    if (recheckMs !== undefined) queue.addAfter(id, recheckMs);
    const [picked, { uid, generation }] = [schedules.unmarked.get(id), binding.metadata];
    if (picked && picked.uid === uid && picked.generation === generation)
      parts.push({ fields: {}, findings: [pickedFinding(member)] });
    return wholeStatus(binding, parts, clock.now());
  }

  function waitOf(delivery: Delivery, binding: ResourceBinding, status: BindingStatus): number {
    const answer = mayWait(delivery, binding, status);
    if (answer === "no") return 0;
    if (answer === "yes") {
      // Until the last of a placement's bindings has been written, a note would take a turn from those writes.
      const leastMs = schedules.isDue(delivery.placement) ? LONGEST_WAIT_MS : PATIENCE_MS;
      return Math.min(progress.waitMs(delivery.id, leastMs), PATIENCE_MS);
    }
    // The placement's status gathers a change for as long, and once it names the change, readers trust its bindings.
    const briefly = bindings.gatherMs(delivery.placement, 0);
    return progress.waitMs(delivery.id, briefly, briefly);
  }

  async function write(id: string): Promise<boolean> {
    const { placement, member } = parseBindingId(id);
    const [delivery, known] = [deliveries.get(placement, member), bindings.get(placement, member)];
    if (!delivery || !known || !members.get(member)) {
      progress.forget(id);
      return false;
    }
    if (delivery.memberObjects.inDoubt || bindings.cache.failure) await delivery.rereadRecord(known);
    // Listing a large hold takes a whole slice, and several bindings are written at a time.
    if (clock.slicer.isSpent()) await clock.slicer.giveWay();
    const binding = bindings.get(placement, member);
    if (!binding || delivery !== deliveries.get(placement, member) || delivery.isPreparing)
      return later(id, DELAY_MS);
    const reportedOn = delivery.isHeard ? delivery.openedAt : undefined;
    const status = statusOf(delivery, binding);
    const isNews = !showsStatus(binding, status);
    const waitMs = isNews ? waitOf(delivery, binding, status) : 0;
    if (waitMs > 0) return later(id, waitMs);
    progress.forget(id);
    try {
      if (isNews) await storeStatus(kube, bindings, binding, status);
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      await delivery.rereadRecord(binding);
      // No later version is there after a restore. Nothing is written then until the watch has listed anew.
      if (bindings.get(placement, member) === binding) throw error;
      return later(id, 0);
    }
    reports.written(delivery, reportedOn);
    return isNews;
  }

  function later(id: string, afterMs: number): false {
    queue.addAfter(id, afterMs);
    return false;
  }
}
