import { goingFirst, onDrainedMember, type DrainedPlacement } from "@fleetward/engine/schedule/drain-order";
import { pickInput } from "@fleetward/engine/schedule/input";
import { pickMembers } from "@fleetward/engine/schedule/pick";
import { conditionHolds, describeProblem, findCondition } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import { describePlacement, placementArgument, type Placement } from "@fleetward/shared/api/placement";
import { placementKeyOf, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { isStandstill } from "@fleetward/shared/api/standstill";
import { sortedBy } from "@fleetward/shared/data/order";
import { nameKey } from "@fleetward/shared/kube/resource";
import { claimList } from "../approvals/lines.ts";

export interface Fleet {
  members: MemberCluster[];
  placements: Placement[];
  bindings: ResourceBinding[];
}

export interface DrainState {
  /** The placements that have yet to leave the member. */
  remaining: { placement: string; why: string }[];
  /** Those that stay because they tolerate the drain. */
  tolerating: string[];
  /** Those that run on every member, and stay for the sake of work that tolerates the drain. */
  staying?: { placement: string; why: string }[];
}

/** A placement that has a binding on the member. */
export interface BoundOccupant extends DrainedPlacement {
  placement: Placement | undefined;
  binding: ResourceBinding;
  bindings: ResourceBinding[];
}

export const NOWHERE_TO_GO = "no other member that it matches is reachable, untainted and free to take it";

/** Their objects are not read: a DaemonSet only decides the order among those that go last. */
export function occupantsOf(member: MemberCluster, fleet: Fleet): BoundOccupant[] {
  const placements = new Map(fleet.placements.map((placement) => [nameKey(placement.metadata), placement]));
  return sortedBy(Map.groupBy(fleet.bindings, placementKeyOf), ([key]) => key).flatMap(([key, bindings]) => {
    const placement = placements.get(key);
    const binding = bindings.find(({ spec }) => spec.member === member.metadata.name);
    if (!binding) return [];
    return { ...onDrainedMember(key, member, placement, bindings, false), placement, binding, bindings };
  });
}

export function neededBy({ key }: DrainedPlacement): string {
  return `it runs on every member, and ${describePlacement(key)}, which stays, may need it`;
}

function whyHeld({ metadata, status }: Placement): string | undefined {
  const command = `fleetward approve ${placementArgument(nameKey(metadata))}`;
  return (
    status?.heldMove &&
    `its data would stay behind (${claimList(status.heldMove)}); to move it anyway, run \`${command}\``
  );
}

function whyStillWithdrawing(member: MemberCluster, { status }: ResourceBinding): string {
  const { name } = member.metadata;
  if (!conditionHolds(member, CONDITION.ready))
    return `it is ordered away, but ${name} is not connected; if that cluster is gone, run \`fleetward member remove ${name}\``;
  const [first] = status?.problems ?? [];
  if (first && isStandstill(first.reason)) return `it is ordered away, but ${first.message}`;
  const [problem] = status?.failed ? (status.problems ?? []) : [];
  return problem ? `its removal fails: ${describeProblem(problem)}` : `${name} is removing it`;
}

/** The hub's own account, which also knows of shares that find no room and of rollouts that wait. */
function whyNotReplaced(
  { status }: Placement,
  takers: string[],
  { binding: own, bindings }: BoundOccupant,
): string {
  const unschedulable = status?.problems?.find(({ reason }) => reason === REASON.unschedulable);
  if (unschedulable) return `it cannot move: ${describeProblem(unschedulable)}`;
  const unready = takers.filter((taker) => {
    const binding = bindings.find(({ spec }) => spec.member === taker);
    return !binding || ![CONDITION.applied, CONDITION.healthy].every((type) => conditionHolds(binding, type));
  });
  const scheduled = findCondition(own, CONDITION.scheduled);
  if (unready.length === 0)
    return scheduled?.message && (scheduled.reason === REASON.failingOver || isStandstill(scheduled.reason))
      ? scheduled.message
      : "the hub agent has yet to order it away";
  const problem = status?.problems?.find(({ member }) => member !== undefined && unready.includes(member));
  const cause = problem ? ` (${problem.member}: ${describeProblem(problem)})` : "";
  return `it stays until it is healthy on ${unready.join(", ")}${cause}`;
}

/** What keeps a member that has the draining taint from being empty. */
export function drainState(member: MemberCluster, fleet: Fleet, now: number): DrainState {
  const { name } = member.metadata;
  const occupants = occupantsOf(member, fleet);
  const state: DrainState = { remaining: [], tolerating: [] };
  for (const occupant of occupants) {
    const { key, placement, binding, bindings } = occupant;
    const remains = (why: string): number => state.remaining.push({ placement: key, why });
    if (binding.spec.withdraw) remains(whyStillWithdrawing(member, binding));
    else if (!placement || binding.spec.held)
      remains(findCondition(binding, CONDITION.scheduled)?.message ?? "the hub agent has yet to look at it");
    else {
      const { picked } = pickMembers(pickInput(placement, fleet.members, bindings, now));
      const user = goingFirst(occupant, occupants).find(({ tolerates }) => tolerates);
      if (picked.includes(name) && occupant.tolerates) state.tolerating.push(key);
      else if (user && !occupant.tolerates)
        (state.staying ??= []).push({ placement: key, why: neededBy(user) });
      else if (picked.includes(name)) remains(whyHeld(placement) ?? `it cannot move: ${NOWHERE_TO_GO}`);
      else remains(whyHeld(placement) ?? whyNotReplaced(placement, picked, occupant));
    }
  }
  return state;
}
