import { conditionHolds, findCondition } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION, REASON, TAINT } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { isStandstill } from "@fleetward/shared/api/standstill";
import { isUnlocked } from "@fleetward/shared/api/unlock";
import { isEligible } from "../select/member-eligibility.ts";
import { pickInput } from "../schedule/input.ts";
import { pickMembers } from "../schedule/pick.ts";
import { settled } from "../schedule/replicas/shift.ts";
import { firstRecheck, standstillOf } from "../standstill/standstill.ts";
import type { MemberHealth } from "../status/up-to-date.ts";
import type { PlanInput } from "./plan.ts";

/** How long a member has to connect to a new leader, or to report on a change, before it counts as failing. */
const REPORT_MS = 30_000;
/** A condition that is False for one of these reasons says nothing about the member's revision. */
const NO_NEWS: (string | undefined)[] = [
  REASON.pending,
  REASON.memberUnreachable,
  REASON.removalHeld,
  REASON.omissionLapsed,
];

/** By member: since when a report on its pin has been awaited. */
export type AwaitedReports = ReadonlyMap<string, { pin: string | undefined; since: number }>;

export interface ObservationInput {
  placement: Placement;
  bindings: ResourceBinding[];
  fleet: Pick<ReadonlyMap<string, MemberCluster>, "get" | "values">;
  healthOf: (binding: ResourceBinding) => MemberHealth;
  /** Whether this leader has a link on which it has asked the member about the placement. */
  isAsked: (member: string) => boolean;
  /** Whether a member's shares have yet to follow the revision that it is pinned to. */
  sharesLag: (member: string) => boolean;
  /** From the observation before. */
  awaited: AwaitedReports;
  termStart: number;
  now: number;
}

export interface Observation {
  members: PlanInput["members"];
  /** The members that the scheduler picks, which the bindings may not show yet. */
  chosen: ReadonlySet<string>;
  awaited: AwaitedReports;
  /** When the wait for a member's report next runs out, or its maintenance window may open. */
  wakeAt: number | undefined;
}

function reportsFailure(binding: ResourceBinding): boolean {
  return [CONDITION.rendered, CONDITION.applied, CONDITION.healthy].some((type) => {
    const condition = findCondition(binding, type);
    return (
      condition?.status === "False" && !NO_NEWS.includes(condition.reason) && !isStandstill(condition.reason)
    );
  });
}

/** Whether a binding does not show that its member has been sent all that it should run. */
function looksUnsent(binding: ResourceBinding): boolean {
  const { reason = REASON.pending, observedGeneration } = findCondition(binding, CONDITION.applied) ?? {};
  return (
    observedGeneration !== binding.metadata.generation || isStandstill(reason) || NO_NEWS.includes(reason)
  );
}

/** The pin is part of the binding's spec, so a condition of the present generation is about that revision. */
function reportsFailedHook(binding: ResourceBinding): boolean {
  const applied = findCondition(binding, CONDITION.applied);
  return applied?.reason === REASON.hookFailed && applied.observedGeneration === binding.metadata.generation;
}

export function isPicked(binding: ResourceBinding): boolean {
  const { spec } = binding;
  // A member whose move is held no longer matches and is sent nothing, so its stage would wait for ever.
  if (findCondition(binding, CONDITION.scheduled)?.reason === REASON.moveHeld) return false;
  return !spec.held && (spec.replacedFor ?? "None") === "None";
}

function reportedHealth(binding: ResourceBinding, health: MemberHealth): MemberHealth {
  if (binding.spec.revision !== undefined || health === "unreachable") return health;
  // A placement that has just been given a rollout has no pins, and its members are still serving.
  const serving = [CONDITION.applied, CONDITION.healthy].every((type) => conditionHolds(binding, type));
  return serving ? "healthy" : "unhealthy";
}

/**
 * Members whose bindings are still to be written, or that only a cordon or a drain keeps from having one. Without
 * them, their stages would look as if they were meant to be empty, and pass.
 */
function unboundMembers(
  { placement, bindings, fleet }: ObservationInput,
  chosen: ReadonlySet<string>,
): Observation["members"] {
  const bound = new Set(bindings.map(({ spec }) => spec.member));
  const isCordoned = (member: MemberCluster): boolean =>
    !placement.spec.clusters.count &&
    (member.spec.taints ?? []).some(({ key }) => key === TAINT.cordoned || key === TAINT.draining) &&
    isEligible(placement, member);
  const waiting = { pin: undefined, empty: true, health: "unhealthy", unconfirmed: true } as const;
  return [...fleet.values()].flatMap((member) => {
    const { name, labels } = member.metadata;
    const picked = chosen.has(name);
    return !bound.has(name) && (picked || isCordoned(member)) ? { name, labels, picked, ...waiting } : [];
  });
}

/** One placement's members, as the planner sees them. */
export function observeMembers(input: ObservationInput): Observation {
  const { placement, bindings, fleet, termStart, now } = input;
  const awaited = new Map<string, { pin: string | undefined; since: number }>();
  const deadlines: number[] = [];
  const members = bindings.map((binding): Observation["members"][number] => {
    const { member: name, revision: pin } = binding.spec;
    const picked = isPicked(binding);
    const awaitsShares = picked && input.sharesLag(name);
    const reported = reportedHealth(binding, input.healthOf(binding));
    // Health with the shares of the revision before proves nothing about this one.
    const health = awaitsShares && reported === "healthy" ? "unhealthy" : reported;
    let deadline = health === "unreachable" ? termStart + REPORT_MS : 0;
    const standstill = standstillOf(placement, fleet.get(name), now);
    const isUnsent = standstill && health !== "healthy" && looksUnsent(binding);
    // The wait for its report begins when the standstill ends.
    const isExcused = isUnsent && health === "unhealthy" && !reportsFailure(binding);
    if (health === "unhealthy" && !reportsFailure(binding) && !isExcused) {
      const known = input.awaited.get(name);
      const isAwaited = known !== undefined && known.pin === pin;
      const since = isAwaited ? known.since : now;
      // A large fleet may take longer than this to dial a new leader. A member that stays away becomes unreachable.
      if (isAwaited || input.isAsked(name)) awaited.set(name, { pin, since });
      deadline = since + REPORT_MS;
    }
    if (deadline > now) deadlines.push(deadline);
    const shares = binding.spec.shares?.filter(({ omitted }) => !omitted).map(settled);
    return {
      name,
      labels: fleet.get(name)?.metadata.labels,
      shares: shares && Object.fromEntries(shares.map(({ object, replicas }) => [object, replicas])),
      awaitsShares,
      picked,
      pin,
      empty: pin === undefined && binding.status?.appliedDigest === undefined,
      health,
      unconfirmed: isExcused || deadline > now,
      ...(standstill && {
        standstill,
        isUnsent,
        isServing: isExcused && conditionHolds(binding, CONDITION.healthy),
      }),
      ...(health === "unhealthy" && isUnlocked(binding) && { isUnlocked: true }),
      ...(health === "unhealthy" && reportsFailedHook(binding) && { hookFailed: true }),
    };
  });
  const held = members.flatMap(({ name, standstill }) => (standstill ? fleet.get(name) : []));
  const windowAt = firstRecheck(held, now);
  if (windowAt !== undefined) deadlines.push(windowAt);
  const { picked } = pickMembers(pickInput(placement, fleet.values(), bindings, now, { mayFailOver: false }));
  const chosen = new Set(picked);
  return {
    members: [...members, ...unboundMembers(input, chosen)],
    chosen,
    awaited,
    wakeAt: deadlines.length > 0 ? Math.min(...deadlines) : undefined,
  };
}
