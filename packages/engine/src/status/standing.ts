// What monitoring makes of a placement or a member: one state and one reason, each from a closed set.
import { findCondition, type Finding } from "@fleetward/shared/api/conditions";
import { hasJoined, type MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import type { Placement, PlacementStatus } from "@fleetward/shared/api/placement";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { removalProblems } from "./placement-status.ts";

/** The first that applies is a placement's state. So planned waiting hides no fault, and explains a change that is slow to arrive. */
export const PLACEMENT_STATES = ["failing", "held", "waiting", "progressing", "unknown", "ready"] as const;
export const MEMBER_STATES = ["down", "unguarded", "unknown", "declared", "ready"] as const;

type PlacementState = (typeof PLACEMENT_STATES)[number];

export interface Standing<State extends string = string> {
  state: State;
  reason: string;
}

/** What the present leader last found, whether or not it could write that to the placement. */
export interface PlacementStanding extends Standing<PlacementState> {
  uid?: string | undefined;
  generation?: number | undefined;
  members?: number | undefined;
  readyMembers?: number | undefined;
  /** Whether the work is off a member that it prefers, or has lately left one as unhealthy. It may well be Ready. */
  isDisplaced?: boolean;
  /** Whether the placement itself has gone. */
  isRemoval?: boolean;
}

/** Any other reason is a failure, so that a new one is not overlooked. Within a state, the first listed is named. */
const NOT_FAILING: Partial<Record<PlacementState, string[]>> = {
  held: [REASON.removalHeld, REASON.moveHeld, REASON.omissionLapsed, REASON.invalidWindow],
  waiting: [
    REASON.suspended,
    REASON.waitingForWindow,
    REASON.waitingForApproval,
    REASON.rolloutPaused,
    REASON.unlocked,
    REASON.rollingOut,
    REASON.notJoined,
    REASON.waiting,
  ],
  progressing: [REASON.failingOver, REASON.returning, REASON.withdrawing, REASON.progressing, REASON.pending],
  unknown: [REASON.watchFailed, REASON.awaitingReport, REASON.failoverPaused, REASON.memberUnreachable],
};
const EXPLAINED = new Set(Object.values(NOT_FAILING).flat());
/** Work that has arrived and does not come up is not explained by a wait elsewhere, which may last for days. */
const UNPLANNED = new Set<string>([REASON.progressing, REASON.watchFailed]);
const DISPLACED = new Set<string>([REASON.moved, REASON.returnDue, REASON.returnWaits, REASON.returning]);
const KNOWN = new Set<string>(Object.values(REASON));

/** A member may report any text as a reason. */
function closed(reason: string | undefined): string {
  return reason !== undefined && KNOWN.has(reason) ? reason : "Other";
}

interface Judgement {
  fields: Pick<PlacementStatus, "observedGeneration" | "members" | "readyMembers" | "rollout" | "moves">;
  findings: Finding[];
  /** Those of all its problems. Ready gives only the first, and the status lists only ten. */
  reasons?: string[];
}

function stateOf({ fields, findings, reasons = [] }: Judgement): Standing<PlacementState> {
  const ready = findings.find(({ type }) => type === CONDITION.ready);
  if (ready?.holds) return { state: "ready", reason: REASON.ready };
  const all = [ready?.reason ?? REASON.awaitingReport, ...reasons];
  const fault = all.find((reason) => !EXPLAINED.has(reason));
  if (fault !== undefined) return { state: "failing", reason: closed(fault) };
  // A stage that has lost its members has no timeout, and goes on only when a person skips it.
  if (fields.rollout?.skip && all.includes(REASON.rollingOut))
    return { state: "held", reason: REASON.rollingOut };
  const found = PLACEMENT_STATES.flatMap((state) =>
    (NOT_FAILING[state] ?? []).filter((reason) => all.includes(reason)).map((reason) => ({ state, reason })),
  );
  const [first = UNJUDGED] = found;
  // While a rollout goes on, some member is always starting, and the stage has a timeout of its own.
  if (first.state !== "waiting" || all.includes(REASON.rollingOut)) return first;
  return found.find(({ reason }) => UNPLANNED.has(reason)) ?? first;
}

const UNJUDGED: PlacementStanding = { state: "unknown", reason: REASON.awaitingReport };

export function standingOf({ metadata: { uid } }: Placement, judgement: Judgement): PlacementStanding {
  const { observedGeneration: generation, members, readyMembers, moves = [] } = judgement.fields;
  const isDisplaced = moves.some(({ reason }) => DISPLACED.has(reason));
  return { ...stateOf(judgement), uid, generation, members, readyMembers, isDisplaced };
}

/** A deleted placement goes before its objects do, and stands as their removal does. Undefined if none is under way. */
export function removalStanding(
  bindings: ResourceBinding[],
  isReachable: (member: string) => boolean,
): PlacementStanding | undefined {
  const [reason, ...reasons] = bindings
    .filter(({ spec }) => spec.withdraw)
    .flatMap((binding) => {
      if (!isReachable(binding.spec.member)) return REASON.memberUnreachable;
      return removalProblems(binding)?.map((problem) => problem.reason) ?? REASON.withdrawing;
    });
  if (reason === undefined) return undefined;
  const findings = [{ type: CONDITION.ready, holds: false, reason, message: "" }];
  return { ...stateOf({ fields: {}, findings, reasons }), isRemoval: true };
}

/** A placement is not Ready on the word of an earlier leader, or of a pass over an earlier spec. */
export function placementStanding(
  { metadata }: Placement,
  last: PlacementStanding | undefined,
): PlacementStanding {
  if (metadata.deletionTimestamp && last?.state !== "failing" && last?.state !== "waiting")
    return { state: "progressing", reason: REASON.withdrawing };
  if (!last || last.uid !== metadata.uid) return UNJUDGED;
  const isOutdated = last.state === "ready" && last.generation !== metadata.generation;
  return isOutdated ? { ...last, state: "progressing", reason: REASON.pending, readyMembers: 0 } : last;
}

/** A member's status keeps its Ready for a while after its link has gone, and under a new leader. */
export function memberStanding(
  member: MemberCluster,
  isLinked: boolean,
): Standing<(typeof MEMBER_STATES)[number]> {
  if (!hasJoined(member)) return { state: "declared", reason: REASON.notJoined };
  const [ready, guarded] = [CONDITION.ready, CONDITION.guarded].map((type) => findCondition(member, type));
  if (ready?.status === "False") return { state: "down", reason: closed(ready.reason) };
  if (ready?.status !== "True" || !isLinked) return { state: "unknown", reason: REASON.awaitingReport };
  if (guarded?.status === "False") return { state: "unguarded", reason: closed(guarded.reason) };
  return { state: "ready", reason: REASON.connected };
}

export interface Census<Row> {
  listed: Row[];
  /** By state, with a count for every state: all the rows, and those that the limit leaves out. */
  all: Map<string, number>;
  unlisted: Map<string, number>;
}

/**
 * Chooses at most `limit` rows to list by name: the worst states first, then those that are `noted` for another cause,
 * and then by key, so that the choice does not change between scrapes or leaders.
 */
export function census<Row extends Standing & { key: string; noted?: boolean }>(
  rows: Row[],
  states: readonly string[],
  limit: number,
): Census<Row> {
  const rank = ({ state, noted }: Row): number => 2 * states.indexOf(state) + (noted ? 0 : 1);
  const mustChoose = limit > 0 && rows.length > limit;
  const ordered = mustChoose ? rows.toSorted((a, b) => rank(a) - rank(b) || (a.key < b.key ? -1 : 1)) : rows;
  function count(some: Row[]): Map<string, number> {
    const counts = new Map(states.map((state) => [state, 0]));
    for (const { state } of some) counts.set(state, (counts.get(state) ?? 0) + 1);
    return counts;
  }
  return { listed: ordered.slice(0, limit), all: count(rows), unlisted: count(ordered.slice(limit)) };
}
