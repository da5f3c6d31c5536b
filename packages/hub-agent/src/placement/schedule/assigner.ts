import { pickedChoice, replacedChoice, sortUnpicked } from "@fleetward/engine/schedule/binding-specs";
import { heldMoveProblem } from "@fleetward/engine/schedule/data-move";
import { decide, type Decision } from "@fleetward/engine/schedule/decide";
import { awaitsReplacement, departuresOf, type DepartureView } from "@fleetward/engine/schedule/departures";
import { checkDropped, losesMostPlacements } from "@fleetward/engine/schedule/dropped-members";
import type { Times } from "@fleetward/engine/schedule/member-losses";
import type { Schedule } from "@fleetward/engine/schedule/current-picks";
import { SETTLE_MS } from "@fleetward/engine/removal/removal";
import { firstRecheck } from "@fleetward/engine/standstill/standstill";
import { REASON } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { WritableSchedules } from "../../tables/schedules.ts";
import type { AssignedShares } from "./assigned-shares.ts";
import {
  dropBinding,
  markPicked,
  markUnscheduled,
  writeBinding,
  writeEach,
  type HubApi,
} from "./binding-writes.ts";
import type { KnownObjects } from "./known-objects.ts";
import { clearApproval, recordPicks, writeRecord } from "./placement-writes.ts";
import { finishRebinding, inherited, noteRebinding } from "./rebinding.ts";
import { withdraw } from "./withdrawal.ts";

/** The fleet's pace: one placement starts to fail over, or to return, in this time. */
const FAILOVER_GAP_MS = 1000;
/** How soon a decision that lacked some knowledge is tried again. */
const UNSURE_MS = 500;

/** Gives the time at which to look at the placement again, even if nothing changes. */
type Assign = (key: string, placement: Placement, bindings: ResourceBinding[]) => Promise<number>;

/** Asks the engine for a live placement's members and shares, and makes its bindings agree. */
export function assigner(
  hub: HubApi & DepartureView,
  schedules: WritableSchedules,
  known: KnownObjects,
  shares: AssignedShares,
): Assign {
  /** By member: the last answer to whether it loses most of its placements, since each of them asks. */
  const memberLosses = new Map<string, { at: number; losesMost: boolean }>();
  hub.members.onChange(({ key, after }) => after ?? memberLosses.delete(key));
  let nextFailover = 0;

  async function bindPicked(decision: Decision, { deleted }: Schedule, othersLeave: boolean): Promise<void> {
    const { key, picks } = decision;
    for (const member of deleted.keys()) if (!picks.picked.includes(member)) deleted.delete(member);
    await noteRebinding(hub, key, picks.picked);
    await writeEach(picks.picked, async (member) => {
      const existing = hub.bindings.get(key, member);
      // A deleted binding cannot be revived. It goes without a withdrawal, and its successor claims the same objects.
      if (existing?.metadata.deletionTimestamp) {
        deleted.set(member, existing);
        return dropBinding(hub, existing);
      }
      const predecessor = deleted.get(member);
      const before = existing ?? (predecessor?.spec.withdraw ? undefined : predecessor);
      const binding = await writeBinding(hub, key, member, {
        ...pickedChoice(decision, member, before?.spec, othersLeave),
        ...inherited(hub, key, member),
      });
      deleted.delete(member);
      await markPicked(hub, binding);
    });
    await finishRebinding(hub, key, picks.picked);
  }

  async function markKept({ findings: { heldMove } }: Decision, binding: ResourceBinding): Promise<void> {
    if (binding.metadata.deletionTimestamp) return dropBinding(hub, binding);
    if (heldMove && !binding.spec.held) await markUnscheduled(hub, binding, heldMoveProblem(heldMove));
  }

  async function markReplaced(decision: Decision, binding: ResourceBinding): Promise<void> {
    if (binding.metadata.deletionTimestamp) return dropBinding(hub, binding);
    await writeBinding(hub, decision.key, binding.spec.member, replacedChoice(decision, binding.spec));
  }

  function remove({ placement }: Decision, binding: ResourceBinding): Promise<void> {
    if (binding.metadata.deletionTimestamp) return dropBinding(hub, binding);
    return withdraw(hub, binding, placement.spec.onRemove);
  }

  /** Withdraws from the members whose replacements have taken over, and tells the others what they wait for. */
  function handOver(decision: Decision, replaced: ResourceBinding[]): Promise<void> {
    const departures = departuresOf(hub, decision, schedules.leader(decision.key), replaced);
    return writeEach(departures, ({ binding, wait: message, reason = REASON.failingOver }) =>
      message ? markUnscheduled(hub, binding, { reason, message }) : remove(decision, binding),
    );
  }

  /** Holds or releases each dropped member, once the set of them has stood for a while. Until then it gives that time. */
  async function release(decision: Decision, row: Schedule, dropped: ResourceBinding[]): Promise<number> {
    const { key, placement } = decision;
    if (dropped.length === 0) {
      delete row.dropped;
      return Infinity;
    }
    const [names, now] = [dropped.map(({ spec }) => spec.member).sort(), hub.clock.now()];
    if (row.dropped?.members !== names.join()) row.dropped = { members: names.join(), since: now };
    const times = { began: row.dropped.since, now };
    if (times.began + SETTLE_MS > now) return times.began + SETTLE_MS;

    const { deleted, released, held, lostMembers } = checkDropped(hub, decision, dropped, times, (member) =>
      losesMost(member, times),
    );
    if (lostMembers) await writeRecord(hub, key, { lostMembers });
    await writeEach(deleted, (binding) => dropBinding(hub, binding));
    await writeEach(released, (binding) =>
      awaitsReplacement(hub, decision, binding) ? markReplaced(decision, binding) : remove(decision, binding),
    );
    await writeEach(held, async ({ member, message }) => {
      const choice = { onRemove: placement.spec.onRemove, held: true, withdraw: false };
      const binding = await writeBinding(hub, key, member, choice);
      await markUnscheduled(hub, binding, { reason: REASON.removalHeld, message });
    });
    return Infinity;
  }

  function losesMost(member: string, times: Times): boolean {
    const last = memberLosses.get(member);
    // An answer from halfway through the settling has seen the change that is being checked.
    if (last && times.now - last.at < SETTLE_MS / 2) return last.losesMost;
    const answer = losesMostPlacements(hub, member, times);
    memberLosses.set(member, { at: times.now, losesMost: answer });
    return answer;
  }

  return async (key, placement, bindings) => {
    const mayFailOver = hub.clock.now() >= nextFailover;
    const leader = schedules.leader(key, mayFailOver);
    const decision = decide(hub, placement, leader, known.neighbourhood(), shares.of(key));
    const { picks, division, findings, followsObjects } = decision;
    const earlier = leader.schedule ?? { deleted: new Map(), problems: [], hasCurrentShares: false };
    const row: Schedule = { ...earlier, findings, followsObjects };
    schedules.rows.set(key, row);
    shares.record(decision);
    if (picks.failoverDue && mayFailOver) nextFailover = hub.clock.now() + FAILOVER_GAP_MS;

    const { withdrawn = [], kept = [], replaced = [], dropped = [] } = sortUnpicked(hub, decision, bindings);
    // The decision is recorded before anything follows from it, so that the next leader carries on from here.
    await writeRecord(hub, key, decision.memory);
    await writeEach(replaced, (binding) => markReplaced(decision, binding));
    await bindPicked(decision, row, kept.length + replaced.length + dropped.length > 0);
    await writeEach(withdrawn, (binding) => withdraw(hub, binding, placement.spec.onRemove));
    await writeEach(kept, (binding) => markKept(decision, binding));
    if (replaced.length > 0) await handOver(decision, replaced);
    const settledAt = await release(decision, row, dropped);
    if (!findings.unknown) await Promise.all([recordPicks(hub, decision), clearApproval(hub, decision)]);

    row.problems = [...(division?.problems ?? []), ...(division?.waits ?? [])];
    row.hasCurrentShares = !decision.undivided;
    if (findings.unknown) schedules.unsure.add(key);
    else schedules.unsure.delete(key);
    const turn = picks.failoverDue && !mayFailOver ? nextFailover : Infinity;
    const retry = findings.unknown ? hub.clock.now() + UNSURE_MS : Infinity;
    // A window that opens may let a member go, or let another take over.
    const mayWait = replaced.length + decision.memory.returning.length > 0;
    const window = mayWait ? firstRecheck(hub.members.values(), leader.now) : undefined;
    return Math.min(settledAt, picks.changesAt ?? Infinity, turn, retry, window ?? Infinity);
  };
}
