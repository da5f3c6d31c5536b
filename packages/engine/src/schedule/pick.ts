import type { Problem } from "@fleetward/shared/api/conditions";
import type { MemberProblem } from "@fleetward/shared/api/placement";
import type { MoveCause } from "@fleetward/shared/api/scheduling";
import { choose, type Selected } from "./choose.ts";
import { MEMORY_MS, type Candidate, type PickInput } from "./input.ts";
import { failoverTime, isFailoverPaused, isRebalancing } from "./moves.ts";
import { moveNotes } from "./move-notes.ts";
import { problemsOf, why } from "./reasons.ts";
import { returnTime } from "./returns.ts";
import { restEnds } from "./setbacks.ts";
import { callOffTime, isTrial, steadyTime } from "./trials.ts";
import { unhealthyTime } from "./unhealthy.ts";

export interface Decision {
  member: string;
  picked: boolean;
  /** Completes a sentence that begins with the member's name. */
  why: string;
}

export interface Picks {
  /** The members that the placement should end up on, by name. */
  picked: string[];
  decisions: Decision[];
  problems: Problem[];
  /** Why work has moved by itself, why it has not, and when it will. */
  moves: MemberProblem[];
  /** Bound members that keep their objects until the picked ones have taken over. */
  replaced: Map<string, MoveCause>;
  /** Bound members that `count` has no place for. */
  surplus: string[];
  /** Bound members that no longer match `spec.clusters`, or no longer admit the namespace. */
  unmatched: string[];
  /** Picked members that have nothing of the placement yet. */
  newcomers: string[];
  /** Members that keep a place until their MemberClusters are restored. */
  awaited: string[];
  /** Whether a rebalance is asked for that the bindings do not record yet. */
  rebalancing: boolean;
  /** Whether a failover or a return is due that no binding records yet. It is in `replaced` only if the pace allows. */
  failoverDue: boolean;
  /** When the passing of time alone changes the picks. */
  changesAt: number | undefined;
}

/** Whether a move begins that must keep to the fleet's pace. */
function needsTurn({ isUnderReview }: PickInput, { chosen, movers }: Selected): boolean {
  const isPaced = (cause: MoveCause): boolean => cause === "Failover" || (isTrial(cause) && !isUnderReview);
  return [...movers].some(
    ([member, cause]) => isPaced(cause) && !chosen.has(member) && member.bound?.replacedFor !== cause,
  );
}

/** The times at which something about a member changes by itself. */
function timesOf(input: PickInput, member: Candidate, isMoving: boolean): (number | undefined)[] {
  const { setback } = member;
  const due = [unhealthyTime(input, member), returnTime(input, member)].filter((at) => at !== undefined);
  return [
    failoverTime(input, member),
    ...due.flatMap((at) => [at, input.countFrom]),
    ...(isMoving ? [callOffTime(input, member), steadyTime(input, member)] : []),
    ...(setback ? [restEnds(setback), setback.at + MEMORY_MS] : []),
  ];
}

/** Leaves out the move that is held: those that would leave stay, and those that would take over are not picked. */
function withoutHeld({ held, candidates }: PickInput, selected: Selected): Selected {
  const [chosen, movers] = [new Set(selected.chosen), new Map(selected.movers)];
  for (const member of candidates) {
    if (!member.bound && held?.to.includes(member.name)) chosen.delete(member);
    if (!member.bound || member.barred || !held?.from.includes(member.name)) continue;
    chosen.add(member);
    movers.delete(member);
  }
  return { chosen, movers };
}

/** Decides which members a placement is on. */
export function pickMembers(input: PickInput): Picks {
  const failover = !isFailoverPaused(input);
  const trial = failover && (input.isUnderReview || input.now >= input.countFrom);
  const unpaced = choose(input, { failover, trial });
  const failoverDue = needsTurn(input, unpaced);
  const outOfTurn = { failover: false, trial: trial && input.isUnderReview };
  const selected = failoverDue && !input.mayFailOver ? choose(input, outOfTurn) : unpaced;
  const { chosen, movers } = withoutHeld(input, selected);
  const { candidates, now } = input;
  const named = (wanted: (member: Candidate) => unknown): string[] =>
    candidates.filter(wanted).map(({ name }) => name);
  const times = [
    ...candidates.flatMap((member) => timesOf(input, member, movers.size > 0)),
    input.awaitedUntil,
  ]
    .filter((at) => at !== undefined)
    .filter((at) => at > now);
  const decisions = candidates.map((member): Decision => {
    return { member: member.name, picked: chosen.has(member), why: why(input, selected, member) };
  });
  for (const member of input.awaited)
    decisions.push({ member, picked: false, why: "keeps its place until its MemberCluster is restored" });
  return {
    picked: named((member) => chosen.has(member)),
    decisions,
    problems: problemsOf(input, selected),
    moves: moveNotes(input, selected),
    replaced: new Map(
      [...movers].filter(([member]) => !chosen.has(member)).map(([{ name }, cause]) => [name, cause]),
    ),
    surplus: named((member) => member.bound && !member.barred && !chosen.has(member) && !movers.has(member)),
    unmatched: named(({ bound, barred }) => bound && barred && barred !== "removed"),
    newcomers: named((member) => chosen.has(member) && !member.bound && !member.orphan),
    awaited: input.awaited,
    rebalancing: isRebalancing(input) && input.awaited.length === 0 && !input.held?.from.length,
    failoverDue,
    changesAt: times.length > 0 ? Math.min(...times) : undefined,
  };
}
