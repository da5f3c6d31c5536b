import type { Amounts } from "@fleetward/shared/api/member-cluster";
import { numberAt } from "@fleetward/shared/data/json";
import { describeRequests, fitting, type Demand, type Workload } from "./demand.ts";
import { split, sumOf, type Candidate, type DividingMode } from "./modes.ts";

/** A picked member, as one workload finds it. */
export interface MemberDemand extends Demand {
  member: string;
  weight: number;
  /** Its present share. */
  placed: number | undefined;
  /** Whether it runs the full count, from before the placement was divided. */
  duplicating: boolean;
  /** Undefined until the member has reported. */
  free: Amounts | undefined;
  reachable: boolean;
}

interface Portion {
  member: string;
  /** Undefined when it gets no share, so that the workload is not sent. */
  replicas: number | undefined;
  why: string;
  /** Set if it takes no part in the division. */
  isFixed?: boolean;
}

/** How one workload's shares came about. */
export interface Account {
  object: string;
  mode: DividingMode;
  total: number;
  portions: Portion[];
  /** Why the shares do not add up to the total. */
  problem: string | undefined;
}

export interface Terms {
  mode: DividingMode;
  /** Divide as if nothing were placed. */
  rebalance: boolean;
  seed: string;
}

/** The portion of a member that takes no part in the division. */
function fixedPortion({ member, omitted, pin, failed, placed }: MemberDemand): Portion | undefined {
  if (omitted) return { member, replicas: undefined, why: "the workload is left out on this member" };
  if (pin)
    return { member, replicas: pin.replicas, why: `pinned by the override ${pin.override}`, isFixed: true };
  if (!failed || placed === undefined) return undefined;
  return {
    member,
    replicas: placed,
    why: "unchanged while an override fails for this member",
    isFixed: true,
  };
}

function candidateOf(demand: MemberDemand, total: number, { mode, rebalance }: Terms): Candidate {
  const { member, weight, placed = 0, free, each } = demand;
  // The pods that it runs would make way for its new share, and so they fit whatever else is free.
  const afresh = rebalance && mode !== "Weighted";
  const running = demand.duplicating ? total : afresh ? placed : 0;
  if (!free || !demand.reachable) return { member, weight, placed, room: demand.duplicating ? total : 0 };
  return { member, weight, placed: afresh ? 0 : placed, room: running + Math.max(0, fitting(free, each)) };
}

function portionOf(
  demand: MemberDemand,
  candidate: Candidate,
  share: number,
  mode: DividingMode,
  weights: number,
): Portion {
  const { member, weight, placed, room } = candidate;
  // With nothing to go by, a share of 0 could stop pods that run there already.
  const blind = mode === "Weighted" ? weights === 0 : !demand.free;
  const replicas = blind && demand.placed === undefined && share === 0 ? undefined : share;
  if (mode === "Weighted") return { member, replicas, why: `weight ${weight} of ${weights}` };
  const had = placed > 0 ? `had ${placed}; ` : "";
  if (!demand.free) return { member, replicas, why: `${had}has not reported its free resources` };
  if (!demand.reachable) return { member, replicas, why: `${had}unreachable, so it takes no more` };
  const fits = `room for ${room}${placed > 0 ? " more" : ""} at ${describeRequests(demand.each)} each`;
  return { member, replicas, why: had + fits };
}

function shortfall(mode: DividingMode, open: readonly MemberDemand[], given: number): string {
  const [first] = open;
  if (!first) return "overrides pin or omit it on every picked member; change them, or pick more members";
  if (mode === "Weighted")
    return "no member that could take them has a weight above 0; correct spec.replicas.weights";
  const silent = open.filter(({ free, reachable }) => !free || !reachable).length;
  const unknown = silent > 0 ? ` (${silent} of ${open.length} unreachable or yet to report)` : "";
  return `each needs ${describeRequests(first.each)}, and the picked members have room for ${given}${unknown}; add nodes or members, or lower the count`;
}

export function accountFor(
  { manifest, object, path, autoscaler }: Workload,
  demands: readonly MemberDemand[],
  terms: Terms,
): Account {
  const { mode, seed } = terms;
  // Charts leave the count out beside an autoscaler, which then raises it to its minimum.
  const unstated = Math.max(1, autoscaler?.bounds.min ?? 1);
  const total = Math.max(0, Math.floor(numberAt(object, ...path) ?? unstated));
  const fixed = new Map(demands.map((demand) => [demand, fixedPortion(demand)]));
  const pinned = sumOf(fixed.values(), (portion) => portion?.replicas ?? 0);
  const open = demands.filter((demand) => !fixed.get(demand));
  const candidates = open.map((demand) => candidateOf(demand, total, terms));
  const shares = split(mode, Math.max(0, total - pinned), candidates, `${seed} ${manifest.key}`);
  const weights = sumOf(open, ({ weight }) => weight);
  const portions = demands.map(
    (demand) =>
      fixed.get(demand) ??
      portionOf(demand, candidateOf(demand, total, terms), shares.get(demand.member) ?? 0, mode, weights),
  );
  const given = sumOf(shares.values(), (share) => share);
  const missing = total - pinned - given;
  let problem: string | undefined;
  if (missing < 0)
    problem = `overrides pin ${pinned} replicas, but the count is ${total}; raise it, or lower the pins`;
  else if (missing > 0 && !demands.every(({ omitted }) => omitted))
    problem = `${missing} of ${total} replicas cannot be scheduled: ${shortfall(mode, open, given)}`;
  else if (mode === "Weighted" && weights === 0 && given > 0)
    problem = `${given} of ${total} replicas stay where they are: ${shortfall(mode, open, given)}`;
  return { object: manifest.key, mode, total, portions, problem };
}
