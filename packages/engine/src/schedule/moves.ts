import type { MoveCause } from "@fleetward/shared/api/scheduling";
import type { Candidate, PickInput } from "./input.ts";
import { isCalledOff } from "./trials.ts";
import { leavesAsUnhealthy } from "./unhealthy.ts";

/** Which moves may begin: off an unreachable member, and those that are trials. */
export interface Starts {
  failover: boolean;
  trial: boolean;
}

/** When a bound member is due to be failed over, if it ever is. Copies on every member have nowhere to go. */
export function failoverTime(input: PickInput, { awaySince, bound, barred }: Candidate): number | undefined {
  const { failoverAfterMs, count, divided } = input;
  if (failoverAfterMs === undefined || awaySince === undefined || !bound || barred) return undefined;
  return count !== undefined || divided ? awaySince + failoverAfterMs : undefined;
}

export function isOverdue(input: PickInput, member: Candidate): boolean {
  return (failoverTime(input, member) ?? Infinity) <= input.now;
}

export function unreachableCount({ candidates }: PickInput): number {
  return candidates.filter(({ reachable }) => reachable === false).length;
}

/** When most of the fleet is away, the fault is more likely the hub's network than theirs. */
export function isFailoverPaused(input: PickInput): boolean {
  return unreachableCount(input) * 2 > input.candidates.length;
}

export function isRebalancing({ rebalance, candidates }: PickInput): boolean {
  if (rebalance === undefined) return false;
  return candidates.some(({ bound, barred }) => bound && !barred && bound.rebalanced !== rebalance);
}

/** Why a bound member should give up the placement. A failover that its binding records needs no second verdict. */
export function causeToMove(input: PickInput, member: Candidate, may: Starts): MoveCause | undefined {
  const recorded = member.bound?.replacedFor;
  if (member.taints.some(({ effect }) => effect === "NoExecute")) return "Drain";
  const failsOver = input.failoverAfterMs !== undefined && (input.count !== undefined || input.divided);
  if (failsOver && recorded === "Failover" && member.reachable !== true) return "Failover";
  if (may.failover && isOverdue(input, member)) return "Failover";
  if (isCalledOff(input, member)) return "CalledOff";
  if (leavesAsUnhealthy(input, member, may.trial)) return "Unhealthy";
  return recorded === "Rebalance" && input.count !== undefined ? "Rebalance" : undefined;
}
