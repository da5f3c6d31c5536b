import type { Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import type { MoveCause } from "@fleetward/shared/api/scheduling";
import { counted } from "@fleetward/shared/data/plural";
import { timestamp } from "@fleetward/shared/runtime/time";
import type { Selected } from "./choose.ts";
import type { Candidate, PickInput } from "./input.ts";
import { failoverTime, isFailoverPaused, isOverdue, unreachableCount } from "./moves.ts";
import { returnTime } from "./returns.ts";
import { isResting } from "./setbacks.ts";
import { groupOf } from "./spread.ts";
import { notJoined } from "./unjoined.ts";

const BARRED = {
  unmatched: "does not match spec.clusters",
  namespace: "does not admit Placements of this namespace",
  removed: "is being removed from the fleet",
};

function taintsOf({ taints }: Candidate): string {
  return taints.map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`).join(", ");
}

const CAUSES: Partial<Record<MoveCause, string>> = {
  Failover: "is unreachable past failover.after",
  Unhealthy: "has been unhealthy past failover.unhealthyFor",
  Return: "gives the work back to a preferred member",
  Rebalance: "was not picked again by a rebalance",
};

function describeCause(member: Candidate, cause: MoveCause): string {
  return CAUSES[cause] ?? `has the taint ${taintsOf(member)}`;
}

function whyPicked(input: PickInput, member: Candidate, spread: string): string {
  const [due, { count }] = [failoverTime(input, member), input];
  const notes = [
    count === undefined && "matches spec.clusters",
    count !== undefined && `is one of the ${counted(count, "member")} picked${spread}`,
    member.preferred && "is preferred",
    count !== undefined && member.bound && "stays because it has the placement already",
    count !== undefined && !member.bound && (member.orphan || member.shared) && "runs its objects already",
    member.taints.length > 0 && `keeps what it has despite the taint ${taintsOf(member)}`,
    member.reachable === false && "is unreachable",
    member.isHeldStill && "is held still",
    due !== undefined && `is due to be replaced from ${timestamp(due)}`,
  ];
  return notes.filter(Boolean).join(", and ");
}

/** Completes a sentence that begins with the member's name. */
export function why(input: PickInput, { chosen, movers }: Selected, member: Candidate): string {
  const { from = [], to = [] } = input.held ?? {};
  if (from.includes(member.name)) return "keeps its work, which has volumes, until the move is approved";
  if (to.includes(member.name) && !member.bound)
    return "would start on empty volumes, once the move is approved";
  if (member.barred) return BARRED[member.barred];
  const cause = movers.get(member);
  if (cause === "CalledOff") return "was to take over, but the work did not stay healthy on it";
  if (cause) {
    const outcome = chosen.has(member)
      ? "but stays because no other member can take over"
      : "and keeps its objects until those that take over are healthy";
    return `${describeCause(member, cause)}, ${outcome}`;
  }
  const groups = input.spreadBy.map((label) => groupOf(member, label)).join(", ");
  const spread = groups && ` (${groups})`;
  if (chosen.has(member)) return whyPicked(input, member, spread);
  if (member.bound) return `is beyond the count of ${input.count}`;
  if (member.taints.length > 0) return `has the taint ${taintsOf(member)}, which is not tolerated`;
  if (member.reachable === false) return "is unreachable, and a reachable member will do";
  if (returnTime(input, member) !== undefined)
    return `${member.preferred ? "is preferred" : "had unhealthy work"}, and waits for the work to return`;
  if (isResting(input, member)) return `matches${spread}, but the work has failed on it lately`;
  if (member.isHeldStill)
    return `matches${spread}, but is held still, and the count of ${input.count} is met`;
  return `matches${spread}, but the count of ${input.count} is met by members that have the placement,${input.returnAfterMs ? " are preferred," : ""} spread it better or won the tie`;
}

function census({ candidates }: PickInput): string {
  const matching = candidates.filter(({ barred }) => !barred);
  const tainted = matching.filter(({ taints }) => taints.length > 0).length;
  const away = matching.filter(({ reachable }) => reachable === false).length;
  return `${matching.length} of ${counted(candidates.length, "member")} matching, ${tainted} tainted, ${away} unreachable`;
}

/** The first five names, and how many more there are. */
export function nameMembers(members: readonly { name: string }[]): string {
  const [shown, more] = [members.slice(0, 5).map(({ name }) => name), members.length - 5];
  return shown.join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** Whether too few members are picked, and declared ones will make up for that. */
function awaitsJoins({ awaited, count = 1, unjoined = [] }: PickInput, { chosen }: Selected): boolean {
  const missing = count - chosen.size - awaited.length;
  return missing > 0 && missing <= unjoined.length;
}

function lackOfRoom(input: PickInput, { chosen, movers }: Selected): string[] {
  const stuck = [...movers]
    .filter(([member, cause]) => chosen.has(member) && cause !== "Rebalance" && cause !== "Unhealthy")
    .map(([member]) => member);
  const [have, want] = [chosen.size + input.awaited.length, input.count ?? 1];
  const lacks: string[] = [];
  // A placement that matches nothing has a reason of its own.
  if (
    have < want &&
    !awaitsJoins(input, { chosen, movers }) &&
    input.candidates.some(({ barred }) => !barred)
  )
    lacks.push(`${have} of ${counted(want, "member")} could be picked`);
  if (stuck.length > 0)
    lacks.push(`no member can take over from ${nameMembers(stuck)}, so the objects stay there`);
  return lacks;
}

export function problemsOf(input: PickInput, selected: Selected): Problem[] {
  const problems = awaitsJoins(input, selected) ? [notJoined(input.unjoined ?? [])] : [];
  const lacks = lackOfRoom(input, selected);
  if (lacks.length > 0) {
    const message = `${lacks.join("; ")} (${census(input)}); add a member, widen spec.clusters or tolerate a taint`;
    problems.push({ reason: REASON.unschedulable, message });
  }
  const waiting = [...selected.chosen].filter(
    (member) => !selected.movers.has(member) && isOverdue(input, member),
  );
  if (waiting.length === 0) return problems;
  const waits = `failover from ${nameMembers(waiting)} waits`;
  if (!isFailoverPaused(input))
    return [...problems, { reason: REASON.failingOver, message: `${waits} for its turn` }];
  const message = `${unreachableCount(input)} of ${counted(input.candidates.length, "member")} are unreachable, which is more than half, so ${waits}; check the hub's network`;
  return [...problems, { reason: REASON.failoverPaused, message }];
}
