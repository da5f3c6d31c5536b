import { TAINT } from "@fleetward/shared/api/names";
import type { MoveCause } from "@fleetward/shared/api/scheduling";
import type { Candidate, PickInput } from "./input.ts";
import { causeToMove, isRebalancing } from "./moves.ts";
import { fill } from "./spread.ts";

export interface Selected {
  chosen: Set<Candidate>;
  /** Bound members that should move. One that is also chosen has nowhere to go. */
  movers: Map<Candidate, MoveCause>;
}

interface Pools {
  /** Bound, and free to stay. */
  settled: Candidate[];
  /** Not bound, and open to the placement. */
  open: Candidate[];
  movers: Map<Candidate, MoveCause>;
}

const isAway = ({ reachable }: Candidate): boolean => reachable === false;

/**
 * Taints keep new work away. Work that a member runs already is not new, and a cordon says that it may stay. Work with
 * volumes stays under any taint, until its move is approved.
 */
function isOpen({ count }: PickInput, { taints, orphan, shared, hasData }: Candidate): boolean {
  if (orphan || hasData || taints.length === 0) return true;
  return count !== undefined && Boolean(shared) && taints.every(({ key }) => key === TAINT.cordoned);
}

/** The order in which bound members keep their places when there are too many. */
function seniority({ bound, serving }: Candidate): number {
  if (bound?.replacedFor === "Surplus") return 4;
  if (bound?.standIn) return 3;
  if (bound?.held) return 2;
  return serving ? 0 : 1;
}

/** Members that run the work without a binding come first, then those that run the most of it for other placements. */
function distance({ orphan, shared = 0 }: Candidate): number {
  return orphan ? -Number.MAX_SAFE_INTEGER : -shared;
}

/** Whether a member has none of the work yet, and cannot be sent it now. */
function cannotStart(member: Candidate): boolean {
  const { isHeldStill, bound, isEmpty } = member;
  return Boolean(isHeldStill && (bound ? bound.standIn && isEmpty : distance(member) === 0));
}

/** Fills up from the members of the lowest rank, then from those of the next. The oldest binding has the most data. */
function fillByRank(
  input: PickInput,
  chosen: Candidate[],
  pool: Candidate[],
  rank: (member: Candidate) => number,
  total: number,
): Candidate[] {
  return [...Map.groupBy(pool, rank)]
    .sort(([a], [b]) => a - b)
    .reduce((so, [, tier]) => fill(input, so, tier, total, ({ boundAt = 0 }) => boundAt), chosen);
}

function chooseAll(input: PickInput, { settled, open, movers }: Pools): Candidate[] {
  // A member that was failed over would otherwise get its share straight back.
  const shunsAway = input.divided && input.failoverAfterMs !== undefined;
  const anyReachable = [...settled, ...open].some((member) => !isAway(member));
  if (anyReachable) return [...settled, ...open.filter((member) => !shunsAway || !isAway(member))];
  const bound = [...settled, ...movers.keys()];
  return shunsAway && bound.length > 0 ? bound : [...bound, ...open];
}

function chooseSome(input: PickInput, count: number, { settled, open, movers }: Pools): Candidate[] {
  const free = count - input.awaited.length;
  // Whether it is reachable or not, a member that runs the work keeps it, unless it has to take over from another.
  const isReady = (member: Candidate): boolean =>
    !isAway(member) || (distance(member) < 0 && movers.size === 0);
  const [present, away] = [open.filter(isReady), open.filter((member) => !isReady(member))];
  let chosen: Candidate[];
  if (isRebalancing(input) && input.awaited.length === 0) {
    for (const [member, cause] of movers) if (cause === "Rebalance") movers.delete(member);
    const movable = input.candidates.filter(
      (member) => member.bound && !member.barred && !movers.has(member),
    );
    chosen = fill(input, [], [...movable, ...present.filter(({ taints }) => taints.length === 0)], count);
    for (const member of movable) if (!chosen.includes(member)) movers.set(member, "Rebalance");
  } else {
    // A member that is held still takes work over only if no other can, even if it was picked for that before.
    const wouldWait = (member: Candidate): boolean => movers.size > 0 && cannotStart(member);
    chosen = [];
    for (const waits of [false, true]) {
      const inTurn = (member: Candidate): boolean => wouldWait(member) === waits;
      chosen = fillByRank(input, chosen, settled.filter(inTurn), seniority, count);
      chosen = fillByRank(input, chosen, present.filter(inTurn), distance, free);
    }
  }
  // If too few members can take over, those whose move has not begun are the first to stay.
  const begun = ([{ bound }, cause]: [Candidate, MoveCause]): boolean => bound?.replacedFor === cause;
  for (const tier of [false, true]) {
    const staying = [...movers].filter((mover) => begun(mover) === tier).map(([member]) => member);
    chosen = fill(input, chosen, staying, free);
  }
  return fill(input, chosen, away, free);
}

/** Keeps the members that are bound, and changes only what has to change. */
export function choose(input: PickInput, mayStartFailover: boolean): Selected {
  const pools: Pools = { settled: [], open: [], movers: new Map() };
  for (const member of input.candidates) {
    if (member.barred) continue;
    const cause = member.bound && causeToMove(input, member, mayStartFailover);
    if (cause) pools.movers.set(member, cause);
    else if (member.bound) pools.settled.push(member);
    else if (isOpen(input, member)) pools.open.push(member);
  }
  const chosen = input.count === undefined ? chooseAll(input, pools) : chooseSome(input, input.count, pools);
  return { chosen: new Set(chosen), movers: pools.movers };
}
