import { pickInput } from "@fleetward/hub-agent/scheduling/input";
import { pickMembers } from "@fleetward/hub-agent/scheduling/pick";
import { conditionHolds, describeProblem, findCondition } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import { placementKeyOf, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { sortedBy } from "@fleetward/shared/data/order";
import { nameKey } from "@fleetward/shared/kube/resource";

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
}

function whyStillWithdrawing(member: MemberCluster, { status }: ResourceBinding): string {
  const { name } = member.metadata;
  if (!conditionHolds(member, CONDITION.ready))
    return `it is ordered away, but ${name} is not connected; if that cluster is gone, run \`fleetward member remove ${name}\``;
  const [problem] = status?.failed ? (status.problems ?? []) : [];
  return problem ? `its removal fails: ${describeProblem(problem)}` : `${name} is removing it`;
}

/** The hub's verdict, which also knows of shares that find no room and of rollouts that wait. */
function whyNotReplaced({ status }: Placement, takers: string[], bindings: ResourceBinding[]): string {
  const unschedulable = status?.problems?.find(({ reason }) => reason === REASON.unschedulable);
  if (unschedulable) return `it cannot move: ${describeProblem(unschedulable)}`;
  const unready = takers.filter((taker) => {
    const binding = bindings.find(({ spec }) => spec.member === taker);
    return !binding || ![CONDITION.applied, CONDITION.healthy].every((type) => conditionHolds(binding, type));
  });
  if (unready.length === 0) return "the hub agent has yet to order it away";
  const problem = status?.problems?.find(({ member }) => member !== undefined && unready.includes(member));
  const cause = problem ? ` (${problem.member}: ${describeProblem(problem)})` : "";
  return `it stays until it is healthy on ${unready.join(", ")}${cause}`;
}

/** What keeps a member that has the draining taint from being empty. */
export function drainState(member: MemberCluster, fleet: Fleet, now: number): DrainState {
  const { name } = member.metadata;
  const placements = new Map(fleet.placements.map((placement) => [nameKey(placement.metadata), placement]));
  const state: DrainState = { remaining: [], tolerating: [] };
  for (const [key, bindings] of sortedBy(Map.groupBy(fleet.bindings, placementKeyOf), ([first]) => first)) {
    const binding = bindings.find(({ spec }) => spec.member === name);
    if (!binding) continue;
    const remains = (why: string): number => state.remaining.push({ placement: key, why });
    const placement = placements.get(key);
    if (binding.spec.withdraw) remains(whyStillWithdrawing(member, binding));
    else if (!placement || binding.spec.held)
      remains(findCondition(binding, CONDITION.scheduled)?.message ?? "the hub agent has yet to look at it");
    else {
      const input = pickInput(placement, fleet.members, bindings, now);
      const { picked } = pickMembers(input);
      const taints = input.candidates.find((candidate) => candidate.name === name)?.taints ?? [];
      if (!picked.includes(name)) remains(whyNotReplaced(placement, picked, bindings));
      else if (!taints.some(({ effect }) => effect === "NoExecute")) state.tolerating.push(key);
      else
        remains(
          "it cannot move: no other member that it matches is reachable, untainted and free to take it",
        );
    }
  }
  return state;
}
