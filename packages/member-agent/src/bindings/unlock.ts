import { firstProblems, type Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import { counted } from "@fleetward/shared/data/plural";
import { waitingFor, type Summary } from "./outcomes.ts";
import type { Assignment, Binding, TrackedObject } from "./state.ts";

export const AWAITS_LOCK = waitingFor("the unlock to end");

function leavesAlone({ unlock }: Binding, key: string): boolean {
  return unlock !== undefined && unlock.records[0]?.phase !== "Ended" && !unlock.takenBack.has(key);
}

/** Whether the agent must not write an object, since all the placements that have it are unlocked. The guard has the same rule. */
export function isHandsOff({ key, assignments, seen }: TrackedObject): boolean {
  const holders = seen?.marks.placedBy.flatMap(({ placement }) => assignments.get(placement) ?? []) ?? [];
  const deciding = holders.length > 0 ? holders : [...assignments.values()];
  return deciding.every(({ binding }) => leavesAlone(binding, key));
}

/** Whether an object that is missing was on the cluster, rather than still to be created. A stored copy holds only such. */
export function wasPlaced(
  { delivered, arrived, receipt }: Assignment,
  { seen, removed }: TrackedObject,
): boolean {
  return (
    !removed &&
    (seen !== undefined || receipt !== undefined || (delivered !== undefined && arrived === undefined))
  );
}

/** What a binding reports. An unlock counts as a failure to apply until it has ended, so that nothing takes it for Ready. */
export function summaryOf({ outcomes, unlock }: Binding): Summary {
  const summary = { ...outcomes.summary(), unlocks: unlock?.records };
  const latest = unlock?.records[0];
  if (!latest || latest.phase === "Ended") return summary;
  const { by, until, phase, changedObjects } = latest;
  const words = [
    phase === "Unlocked" ? `unlocked by ${by} until ${until}` : `the unlock by ${by} is being undone`,
    `${counted(changedObjects, "object")} changed on the member`,
    summary.waiting,
    phase === "Unlocked" && "`fleetward member lock` there ends it early",
  ];
  const problem: Problem = { reason: REASON.unlocked, message: words.filter(Boolean).join("; ") };
  return { ...summary, failed: summary.failed + 1, problems: firstProblems([problem, ...summary.problems]) };
}
