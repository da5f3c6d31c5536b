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

function chooseAll(input: PickInput, { settled, open, movers }: Pools): Candidate[] {
  // A member that was failed over would otherwise get its share straight back.
  const shunsAway = input.divided && input.failoverAfterMs !== undefined;
  const hasTaker = [...settled, ...open].some((member) => !isAway(member));
  if (hasTaker) return [...settled, ...open.filter((member) => !shunsAway || !isAway(member))];
  const bound = [...settled, ...movers.keys()];
  return shunsAway && bound.length > 0 ? bound : [...bound, ...open];
}

function chooseSome(input: PickInput, count: number, { settled, open, movers }: Pools): Candidate[] {
  const free = count - input.awaited.length;
  const [present, away] = [open.filter((member) => !isAway(member)), open.filter(isAway)];
  let chosen: Candidate[];
  if (isRebalancing(input) && input.awaited.length === 0) {
    for (const [member, cause] of movers) if (cause === "Rebalance") movers.delete(member);
    const movable = input.candidates.filter(
      (member) => member.bound && !member.barred && !movers.has(member),
    );
    chosen = fill(input, [], [...movable, ...present], count);
    for (const member of movable) if (!chosen.includes(member)) movers.set(member, "Rebalance");
  } else {
    const standIns = settled.filter(({ bound }) => bound?.standIn);
    const established = settled.filter(({ bound }) => !bound?.standIn);
    chosen = fill(input, fill(input, [], established, count), standIns, count);
    const orphans = present.filter(({ orphan }) => orphan);
    chosen = fill(input, chosen, orphans, free);
    chosen = fill(
      input,
      chosen,
      present.filter(({ orphan }) => !orphan),
      free,
    );
  }
  // With too little room, a move that has begun goes before one that has not.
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
    else if (member.taints.length === 0) pools.open.push(member);
  }
  const chosen = input.count === undefined ? chooseAll(input, pools) : chooseSome(input, input.count, pools);
  return { chosen: new Set(chosen), movers: pools.movers };
}
