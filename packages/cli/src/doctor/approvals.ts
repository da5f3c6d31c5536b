import { APPROVE_VERB, APPROVER_ROLE, approveRight } from "@fleetward/shared/api/approvals";
import { GROUP, REASON } from "@fleetward/shared/api/names";
import {
  CLUSTER_PLACEMENTS,
  placementKind,
  PLACEMENTS,
  type Placement,
} from "@fleetward/shared/api/placement";
import { valueAt } from "@fleetward/shared/data/json";
import { counted } from "@fleetward/shared/data/plural";
import { unless } from "@fleetward/shared/kube/api-error";
import { nameKey, parseNameKey } from "@fleetward/shared/kube/resource";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { ok, warning, type Verdict } from "./finding.ts";

function isWaiting({ status = {} }: Placement): boolean {
  const { rollout, withheld, heldMove, problems = [] } = status;
  return (
    Boolean(rollout?.approval ?? rollout?.skip ?? withheld ?? heldMove) ||
    problems.some(({ reason }) => reason === REASON.removalHeld)
  );
}

async function mayApprove(kube: Kube, key: string): Promise<boolean> {
  const resourceAttributes = {
    verb: APPROVE_VERB,
    group: GROUP,
    resource: placementKind(key).plural,
    ...parseNameKey(key),
  };
  const path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
  const body = JSON.stringify({ spec: { resourceAttributes } });
  return valueAt(await kube.request({ method: "POST", path, body }), "status", "allowed") === true;
}

/** Whether the caller may approve what is waiting. */
export async function checkApprovals(kube: Kube): Promise<Verdict> {
  const lists = await Promise.all(
    [PLACEMENTS, CLUSTER_PLACEMENTS].map((kind) => unless([403, 404], kube.list(kind))),
  );
  const waiting = lists
    .flatMap((list = []) => list.filter(isWaiting))
    .map(({ metadata }) => nameKey(metadata));
  if (waiting.length === 0) return ok("no placement that you may list waits for approval");
  const summary = `approval is awaited by ${counted(waiting.length, "placement")}`;
  for (const key of waiting) {
    if (!(await mayApprove(kube, key)))
      return warning(
        `${summary}, and you lack ${approveRight(key)}`,
        `ask someone who has it, or bind the role ${APPROVER_ROLE}`,
      );
  }
  return ok(`${summary}, and you may give it`);
}
