import { findCondition } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import { sameJson } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { Change } from "@fleetward/shared/runtime/table";

/** Whether more than an object's status changed. */
export function specChanged({ before, after }: Pick<Change<KubeObject>, "before" | "after">): boolean {
  if (!before || !after) return true;
  const [a, b] = [before, after].map(
    ({ metadata: { uid, generation, labels, annotations, finalizers, deletionTimestamp } }) =>
      JSON.stringify([uid, generation, labels, annotations, finalizers, deletionTimestamp]),
  );
  return a !== b;
}

/** Whether a placement's status has recorded an approval. */
export function approvalsChanged({ before, after }: Change<Placement>): boolean {
  const tokens = after?.status?.approvals?.tokens;
  return tokens !== undefined && !sameJson(before?.status?.approvals?.tokens, tokens);
}

/** Whether a member's charts would see another Kubernetes. */
export function apisChanged({ before, after }: Change<MemberCluster>): boolean {
  const [a, b] = [before, after].map((one) => [one?.status?.kubernetesVersion, one?.status?.apis]);
  return !sameJson(a, b);
}

/** Whether a member that was there before, and still is, has become reachable or stopped being so. */
export function reachabilityChanged({ before, after }: Change<MemberCluster>): boolean {
  if (!before || !after) return false;
  return findCondition(before, CONDITION.ready)?.status !== findCondition(after, CONDITION.ready)?.status;
}

export function rolloutPhaseChanged({ before, after }: Change<Placement>): boolean {
  return before?.status?.rollout?.phase !== after?.status?.rollout?.phase;
}

/** A busy member reports its free resources every few seconds, and no binding's or placement's status shows them. */
export function showsInStatus(change: Change<MemberCluster>): boolean {
  return specChanged(change) || reachabilityChanged(change);
}
