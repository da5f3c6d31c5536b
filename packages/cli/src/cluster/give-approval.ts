import { approvalBy, APPROVER_ROLE, approveRight, type ApprovalKind } from "@fleetward/shared/api/approvals";
import type { Placement } from "@fleetward/shared/api/placement";
import { messageOf, UserError } from "@fleetward/shared/errors";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { nameKey } from "@fleetward/shared/kube/resource";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { annotate } from "./placements.ts";

/** Approves what these tokens stand for. `user` must be the caller's own name. */
export async function giveApproval(
  kube: Kube,
  placement: Placement,
  user: string,
  tokens: { [kind in ApprovalKind]?: string | undefined },
): Promise<void> {
  const annotations = Object.entries(tokens).flatMap(([kind, token]) =>
    token ? Object.entries(approvalBy(user, kind as ApprovalKind, token)) : [],
  );
  try {
    await annotate(kube, placement, Object.fromEntries(annotations));
  } catch (error) {
    // RBAC refuses before the guard is asked, and its words would have the user ask for the right to edit.
    if (!hasStatus(error, 403) || !messageOf(error).includes("cannot patch resource")) throw error;
    throw new UserError(
      `you need ${approveRight(nameKey(placement.metadata))}, and to patch it; ask an admin for the role ${APPROVER_ROLE}`,
    );
  }
}
