import { TAINT } from "@fleetward/shared/api/names";
import type { MoveCause } from "@fleetward/shared/api/scheduling";
import type { Candidate, PickInput } from "./input.ts";
import { causeToMove, isRebalancing, type Starts } from "./moves.ts";
import { isAtRest, isDueBack, isKeptOut } from "./returns.ts";
import { isResting, triedInVain } from "./setbacks.ts";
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
function seniority({ bound, serving, preferred }: Candidate): number {
  if (bound?.replacedFor === "Surplus") return 4;
  if (bound?.standIn) return 3;
  if (bound?.held) return 2;
  return (serving ? 0 : 1) - (preferred ? 0.5 : 0);
}

/** Members that run the work without a binding come first, then those that run the most of it for other placements. */
function distance({ orphan, shared = 0 }: Candidate): number {
  return orphan ? -(2 ** 32) : -shared;
}

/** The order in which open members are picked. Of those at one distance, the preferred come first. */
function desirability(member: Candidate): number {
  return 2 * distance(member) + Number(!member.preferred);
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

function chooseAll(input: PickInput, { settled, open: all, movers }: Pools): Candidate[] {
  // A member that was failed over would otherwise get its share straight back.
  const shunsAway = input.divided && input.failoverAfterMs !== undefined;
  const mayHaveShare = (member: Candidate): boolean =>
    !isKeptOut(input, member) || isDueBack(input, member) || isRebalancing(input);
  // Even one on which the work has failed is better than one that is gone or drained.
  const isNeeded = settled.length === 0 && !movers.values().some((cause) => cause === "Unhealthy");
  const open = isNeeded && !all.some(mayHaveShare) ? all : all.filter(mayHaveShare);
  const anyReachable = [...settled, ...open].some((member) => !isAway(member));
  if (anyReachable) return [...settled, ...open.filter((member) => !shunsAway || !isAway(member))];
  const bound = [...settled, ...movers.keys()];
  return shunsAway && bound.length > 0 ? bound : [...bound, ...open];
}

/** Picks afresh, and has the bound members that are not picked again move. */
function rebalance(input: PickInput, count: number, present: Candidate[], { movers }: Pools): Candidate[] {
  for (const [member, cause] of movers) if (cause === "Rebalance") movers.delete(member);
  const movable = input.candidates.filter((member) => member.bound && !member.barred && !movers.has(member));
  const pool = [...movable, ...present.filter(({ taints }) => taints.length === 0)];
  const first = fill(
    input,
    [],
    pool.filter((member) => member.preferred && !isAway(member)),
    count,
  );
  const chosen = fill(
    input,
    first,
    pool.filter((member) => !first.includes(member)),
    count,
  );
  for (const member of movable) if (!chosen.includes(member)) movers.set(member, "Rebalance");
  return chosen;
}

/** Gives places to the preferred members that are due, and has those that lose them move. Undefined if none would. */
function giveBack(
  input: PickInput,
  count: number,
  { settled, open, movers }: Pools,
  mayStart: boolean,
): Candidate[] | undefined {
  if (input.returnAfterMs === undefined) return undefined;
  const isLeaving = ({ bound }: Candidate): boolean => bound?.replacedFor === "Return";
  const hasBegun = settled.some(isLeaving);
  if (!hasBegun && !(mayStart && movers.size === 0 && isAtRest(input))) return undefined;
  const mayLeave = (member: Candidate): boolean =>
    !member.preferred && (hasBegun ? isLeaving(member) : !member.frozenBy);
  const guests = settled.filter(mayLeave);
  const staying = fillByRank(
    input,
    [],
    settled.filter((member) => !mayLeave(member)),
    seniority,
    count,
  );
  // A return that is called off ends there. Going on to another member would pass by the hold on volumes.
  const hasFailed = movers.values().some((cause) => cause === "CalledOff");
  const due = hasFailed ? [] : open.filter((member) => isDueBack(input, member));
  const chosen = fillByRank(input, fill(input, staying, due, count), guests, seniority, count);
  for (const member of guests) if (!chosen.includes(member)) movers.set(member, "Return");
  return chosen;
}

/** Keeps the settled members, and fills the other places. */
function keepAndFill(
  input: PickInput,
  count: number,
  settled: Candidate[],
  present: Candidate[],
  { movers }: Pools,
): Candidate[] {
  const free = count - input.awaited.length;
  const causes = new Set(movers.values());
  // One failed trial ends before the next begins, so that each passes the same checks.
  const mayTry = !causes.has("Unhealthy") || !(causes.has("CalledOff") || triedInVain(input));
  const isFit = (member: Candidate): boolean =>
    (isDueBack(input, member) && !causes.has("CalledOff")) || (mayTry && !isResting(input, member));
  const { fit = [], unfit = [] } = Object.groupBy(present, (member) => (isFit(member) ? "fit" : "unfit"));
  // A member that is held still takes work over only if no other can, even if it was picked for that before.
  const wouldWait = (member: Candidate): boolean => movers.size > 0 && cannotStart(member);
  let chosen: Candidate[] = [];
  for (const waits of [false, true]) {
    const inTurn = (member: Candidate): boolean => wouldWait(member) === waits;
    chosen = fillByRank(input, chosen, settled.filter(inTurn), seniority, count);
    chosen = fillByRank(input, chosen, fit.filter(inTurn), desirability, free);
  }
  // A member on which the work has failed is no better than one on which it fails, but it is better than none.
  const unhealthy = [...movers].flatMap(([member, cause]) => (cause === "Unhealthy" ? member : []));
  const begun = ({ bound }: Candidate): number => Number(bound?.replacedFor === "Unhealthy");
  return fillByRank(input, fillByRank(input, chosen, unhealthy, begun, free), unfit, desirability, free);
}

function chooseSome(input: PickInput, count: number, pools: Pools, may: Starts): Candidate[] {
  const { settled, open, movers } = pools;
  const free = count - input.awaited.length;
  // Whether it is reachable or not, a member that runs the work keeps it, unless it has to take over from another.
  const isReady = (member: Candidate): boolean =>
    !isAway(member) || (distance(member) < 0 && movers.size === 0);
  const [present, away] = [open.filter(isReady), open.filter((member) => !isReady(member))];
  let chosen: Candidate[];
  if (isRebalancing(input) && input.awaited.length === 0) chosen = rebalance(input, count, present, pools);
  else {
    const returned = giveBack(input, count, pools, may.trial);
    const rest = present.filter((member) => !returned?.includes(member));
    chosen =
      returned?.length === count ? returned : keepAndFill(input, count, returned ?? settled, rest, pools);
  }
  // If too few members can take over, those whose move has not begun are the first to stay, and failed stand-ins the last.
  const turnToStay = (member: Candidate): number =>
    movers.get(member) === "CalledOff" ? 2 : Number(member.bound?.replacedFor === movers.get(member));
  for (const turn of [0, 1, 2]) {
    const staying = [...movers.keys()].filter(
      (member) => !chosen.includes(member) && turnToStay(member) === turn,
    );
    chosen = fill(input, chosen, staying, free);
  }
  return fill(input, chosen, away, free);
}

/** Keeps the members that are bound, and changes only what has to change. */
export function choose(input: PickInput, may: Starts): Selected {
  const pools: Pools = { settled: [], open: [], movers: new Map() };
  for (const member of input.candidates) {
    if (member.barred) continue;
    const cause = member.bound && causeToMove(input, member, may);
    if (cause) pools.movers.set(member, cause);
    else if (member.bound) pools.settled.push(member);
    else if (isOpen(input, member)) pools.open.push(member);
  }
  const chosen =
    input.count === undefined ? chooseAll(input, pools) : chooseSome(input, input.count, pools, may);
  return { chosen: new Set(chosen), movers: pools.movers };
}
