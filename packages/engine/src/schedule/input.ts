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
import type { HeldMove, Taint, Toleration } from "@fleetward/shared/api/scheduling";
import { sortedBy } from "@fleetward/shared/data/order";
import { nameKey } from "@fleetward/shared/kube/resource";
import { parseDuration } from "@fleetward/shared/runtime/time";
import { admits } from "../select/member-eligibility.ts";
import { memberStandstill } from "../standstill/standstill.ts";

/** How long a restored binding waits for its MemberCluster to be restored too. */
const RESTORE_MS = 600_000;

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
}

export type Move = Pick<HeldMove, "from" | "to">;

export interface PickInput {
  key: string;
  count: number | undefined;
  spreadBy: string[];
  /** Whether the members share the replicas, so that one can take over from another. */
  divided: boolean;
  failoverAfterMs: number | undefined;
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
  const { count, spreadBy = [] } = placement.spec.clusters;
  const own = [...bindings].filter((binding) => placementKeyOf(binding) === key && !binding.spec.withdraw);
  const bound = new Map(own.map((binding) => [binding.spec.member, binding]));
  const restored = new Set(restoredPicks(placement));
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
    mayFailOver,
    rebalance: placement.metadata.annotations?.[ANNOTATION.rebalance],
    candidates,
    awaited: [...new Set([...awaited, ...missing])].sort(),
    awaitedUntil: missing.length > 0 ? awaitedUntil : undefined,
    unjoined: leader.unjoined,
    held: leader.held ?? placement.status?.heldMove,
    now,
  };
}
