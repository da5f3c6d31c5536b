import { conditionHolds, findCondition } from "@fleetward/shared/api/conditions";
import { matchesMember } from "@fleetward/shared/api/matching";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { ANNOTATION, CONDITION } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import { isDivided } from "@fleetward/shared/api/replicas";
import {
  placementKeyOf,
  type BindingSpec,
  type ResourceBinding,
} from "@fleetward/shared/api/resource-binding";
import {
  RETURN_AFTER,
  type HeldMove,
  type Setback,
  type Taint,
  type Toleration,
} from "@fleetward/shared/api/scheduling";
import { isUnlocked } from "@fleetward/shared/api/unlock";
import { sortedBy } from "@fleetward/shared/data/order";
import { nameKey } from "@fleetward/shared/kube/resource";
import { parseDuration } from "@fleetward/shared/runtime/time";
import { admits } from "../select/member-eligibility.ts";
import { memberStandstill } from "../standstill/standstill.ts";
import { followsHealth, workConditions, type WorkCondition } from "./work-condition.ts";

/** How long a restored binding waits for its MemberCluster to be restored too. */
const RESTORE_MS = 600_000;
/** A member's setbacks are forgotten this long after the last. */
export const MEMORY_MS = 24 * 3_600_000;

/** One member, as one placement sees it. */
export interface Candidate {
  name: string;
  labels: Record<string, string>;
  /** Why it may not have the placement at all. */
  barred: "unmatched" | "namespace" | "removed" | undefined;
  /** The taints that the placement does not tolerate. */
  taints: Taint[];
  /** Undefined while its status does not say, as after a restore. */
  reachable: boolean | undefined;
  /** Since when it counts as unreachable. */
  awaySince: number | undefined;
  /** Whether it still runs the placement without a binding, as before the bindings are restored. */
  orphan?: boolean;
  /** How many of the placement's objects another placement has brought to it. */
  shared?: number | undefined;
  /** Whether it has the volumes of a placement that is about to take them over from another. */
  hasData?: boolean | undefined;
  /** Whether it is reachable and its binding says that all is healthy. */
  serving?: boolean;
  /** Whether it is suspended or outside its maintenance windows, so that new work would have to wait. */
  isHeldStill?: boolean;
  /** Whether its binding shows nothing as applied. */
  isEmpty?: boolean;
  /** Its binding, unless that is withdrawn. */
  bound: Pick<BindingSpec, "replacedFor" | "standIn" | "rebalanced" | "held"> | undefined;
  /** When that binding was made. */
  boundAt?: number;
  /** Whether `clusters.preferred` names it. */
  preferred?: boolean;
  /** Set if it is bound, and the placement follows its members' health. */
  work?: WorkCondition | undefined;
  setback?: Setback | undefined;
  /** Since when it has been fit for the work to return to. */
  wellSince?: number | undefined;
  /** Why the hub starts no move off it, or back to it, on its own judgement. */
  frozenBy?: string | undefined;
}

export type Move = Pick<HeldMove, "from" | "to">;

export interface PickInput {
  key: string;
  count: number | undefined;
  spreadBy: string[];
  /** Whether the members share the replicas, so that one can take over from another. */
  divided: boolean;
  failoverAfterMs: number | undefined;
  unhealthyForMs: number | undefined;
  /** Set if the placement has preferred members. */
  returnAfterMs: number | undefined;
  /** Before this time, a binding's status may be what an earlier leader heard. */
  countFrom: number;
  /** Whether a move waits for a person, or has just been approved. Waiting for its turn too would void the approval. */
  isUnderReview: boolean;
  /** False while the fleet's pace allows no new failover. */
  mayFailOver: boolean;
  rebalance: string | undefined;
  /** The whole fleet, by name. */
  candidates: Candidate[];
  /** Members whose bindings, or whose placement, have been restored ahead of them. */
  awaited: string[];
  /** When a restored placement stops waiting for them. */
  awaitedUntil?: number | undefined;
  /** The declared members that could be picked, had they joined. */
  unjoined?: readonly string[] | undefined;
  /** The move that may not begin. */
  held?: Move | undefined;
  now: number;
}

/** What only the running leader knows. */
export interface LeaderView {
  /** No member counts as unreachable before this time. */
  countFrom?: number;
  mayFailOver?: boolean;
  /** Whether the last decision held a move, which the status may not show yet. */
  hasHeldMove?: boolean;
  unjoined?: readonly string[] | undefined;
  /** The members that run the placement without a binding. */
  orphans?: ReadonlySet<string>;
  /** By member: how many of the placement's objects other placements have brought to it. */
  shared?: ReadonlyMap<string, number> | undefined;
  /** The members that have the volumes of a placement that is about to take them over from another. */
  homes?: ReadonlySet<string> | undefined;
  /** The move that may not begin. Omitted: the one in the placement's status. */
  held?: Move | undefined;
}

/**
 * How much longer a binding waits for its member. A backup drops status and UIDs, so a binding may be restored if it
 * has no status, and was not made for the placement that is there now.
 */
export function restoreWait(binding: ResourceBinding, placement: Placement | undefined, now: number): number {
  const { creationTimestamp = "", deletionTimestamp } = binding.metadata;
  const isOriginal = placement !== undefined && binding.spec.placement.uid === placement.metadata.uid;
  if (deletionTimestamp || isOriginal || findCondition(binding, CONDITION.scheduled)) return 0;
  return Math.max(0, Date.parse(creationTimestamp) + RESTORE_MS - now) || 0;
}

/** When a binding was made, to the second. One that is yet to be made is later than all. */
export function boundAt(binding: ResourceBinding | undefined): number {
  return Date.parse(binding?.metadata.creationTimestamp ?? "") || Number.MAX_SAFE_INTEGER;
}

/**
 * What a placement with a count remembers of its picks: its key, its UID and the members. Bindings record the same, but
 * a restore may bring them last.
 */
export function pickedRecord({ metadata, spec }: Placement, picked: readonly string[]): string | undefined {
  return spec.clusters.count ? [nameKey(metadata), metadata.uid, ...picked].join() : undefined;
}

/** The members that a placement had when it was backed up. A new UID shows the restore, and a new key only a copy. */
function restoredPicks({ metadata, spec }: Placement): string[] {
  const [key, uid, ...members] = metadata.annotations?.[ANNOTATION.picked]?.split(",") ?? [];
  return spec.clusters.count && key === nameKey(metadata) && uid !== metadata.uid ? members : [];
}

function tolerates({ key, value, effect }: Toleration, taint: Taint): boolean {
  return (
    key === taint.key &&
    (value === undefined || value === (taint.value ?? "")) &&
    (effect === undefined || effect === taint.effect)
  );
}

export function untolerated({ spec }: Placement, member: MemberCluster): Taint[] {
  const { tolerations = [] } = spec.clusters;
  return (member.spec.taints ?? []).filter((taint) => !tolerations.some((one) => tolerates(one, taint)));
}

function whyBarred(placement: Placement, member: MemberCluster): Candidate["barred"] {
  if (!matchesMember(placement.spec.clusters, member.metadata)) return "unmatched";
  if (member.metadata.deletionTimestamp) return "removed";
  return admits(member, placement) ? undefined : "namespace";
}

function standingSetbacks(setbacks: readonly Setback[] | undefined, now: number): Setback[] {
  return (setbacks ?? [])
    .filter(({ at }) => at + MEMORY_MS > now)
    .map((setback) => ({ ...setback, at: Math.min(setback.at, now) }));
}

function whyFrozen(
  placement: Placement,
  member: MemberCluster,
  binding: ResourceBinding | undefined,
): string | undefined {
  if (placement.spec.suspend) return "the placement is suspended";
  if (isUnlocked(binding)) return `the copy on ${member.metadata.name} is unlocked`;
  return member.spec.suspend && `${member.metadata.name} is suspended`;
}

/** The later of what the scheduler noted and the member's last connection, less any that a clock set back has overtaken. */
function wellSince(noted: number | undefined, connected: string, now: number): number | undefined {
  if (noted === undefined) return undefined;
  const since = Date.parse(connected);
  return Math.min(now, Math.max(noted, since <= now ? since : 0));
}

/** What `pickMembers` needs, from API objects alone. Bindings of other placements are ignored. */
export function pickInput(
  placement: Placement,
  members: Iterable<MemberCluster>,
  bindings: Iterable<ResourceBinding>,
  now: number,
  leader: LeaderView = {},
): PickInput {
  const { countFrom = 0, mayFailOver = true, orphans, shared, homes } = leader;
  const key = nameKey(placement.metadata);
  const { count, spreadBy = [], preferred } = placement.spec.clusters;
  const own = [...bindings].filter((binding) => placementKeyOf(binding) === key && !binding.spec.withdraw);
  const bound = new Map(own.map((binding) => [binding.spec.member, binding]));
  const restored = new Set(restoredPicks(placement));
  const { setbacks, returning = [], heldMove } = placement.status ?? {};
  const work = workConditions(placement, own);
  const setbackOf = new Map(
    standingSetbacks(followsHealth(placement) ? setbacks : [], now).map((one) => [one.member, one]),
  );
  const noted = new Map(returning.map(({ member, since }) => [member, since]));
  const candidates = sortedBy(members, ({ metadata }) => metadata.name).map((member): Candidate => {
    const { name, labels = {} } = member.metadata;
    const { status = "Unknown", lastTransitionTime = "" } = findCondition(member, CONDITION.ready) ?? {};
    return {
      name,
      labels,
      barred: whyBarred(placement, member),
      taints: untolerated(placement, member),
      reachable: status === "Unknown" ? undefined : status === "True",
      awaySince: status === "False" ? Math.max(Date.parse(lastTransitionTime) || now, countFrom) : undefined,
      orphan: orphans?.has(name) || restored.has(name),
      shared: shared?.get(name),
      hasData: homes?.has(name),
      serving: status === "True" && conditionHolds(bound.get(name), CONDITION.healthy),
      isHeldStill: memberStandstill(member, now, key) !== undefined,
      isEmpty: !bound.get(name)?.status?.applied,
      bound: bound.get(name)?.spec,
      boundAt: boundAt(bound.get(name)),
      preferred: preferred !== undefined && matchesMember(preferred, member.metadata),
      work: work.get(name),
      setback: setbackOf.get(name),
      wellSince: wellSince(noted.get(name), lastTransitionTime, now),
      frozenBy: whyFrozen(placement, member, bound.get(name)),
    };
  });
  const known = new Set(candidates.map(({ name }) => name));
  const awaited = own
    .filter((binding) => !known.has(binding.spec.member) && restoreWait(binding, placement, now) > 0)
    .filter(({ spec }) => !spec.held && (spec.replacedFor ?? "None") === "None")
    .map(({ spec }) => spec.member);
  const awaitedUntil = Date.parse(placement.metadata.creationTimestamp ?? "") + RESTORE_MS;
  const missing = awaitedUntil > now ? [...restored].filter((name) => !known.has(name)) : [];
  return {
    key,
    count,
    spreadBy,
    divided: isDivided(placement.spec),
    failoverAfterMs: parseDuration(placement.spec.failover?.after ?? ""),
    unhealthyForMs: parseDuration(placement.spec.failover?.unhealthyFor ?? ""),
    returnAfterMs: preferred && parseDuration(preferred.returnAfter ?? RETURN_AFTER),
    countFrom,
    isUnderReview: Boolean(
      leader.hasHeldMove || heldMove || placement.metadata.annotations?.[ANNOTATION.approvedMove],
    ),
    mayFailOver,
    rebalance: placement.metadata.annotations?.[ANNOTATION.rebalance],
    candidates,
    awaited: [...new Set([...awaited, ...missing])].sort(),
    awaitedUntil: missing.length > 0 ? awaitedUntil : undefined,
    unjoined: leader.unjoined,
    held: leader.held ?? heldMove,
    now,
  };
}
