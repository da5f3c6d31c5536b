import { digestJson } from "../data/digest.ts";
import { truncate } from "../errors.ts";
import { parseNameKey } from "../kube/resource.ts";
import { MAX_USER_NAME, type Approval } from "./approval-history.ts";
import { ANNOTATION, GROUP } from "./names.ts";
import { placementKind, type Placement } from "./placement.ts";
import type { ResourceBinding } from "./resource-binding.ts";

/** The RBAC verb on a placement that every approval needs. */
export const APPROVE_VERB = "approve";
/** The hub chart's role with that verb. */
export const APPROVER_ROLE = "fleetward-approver";

/** By kind of approval, the placement's annotation that holds its tokens. */
export const APPROVAL_ANNOTATION = {
  Stage: ANNOTATION.approvedStage,
  Removal: ANNOTATION.approvedRemovals,
  Move: ANNOTATION.approvedMove,
  Withheld: ANNOTATION.approvedWithheld,
} as const;
export type ApprovalKind = keyof typeof APPROVAL_ANNOTATION;

/** The annotation that names who gave an approval. The hub's guard lets a user write only their own name there. */
export function approverAnnotation(kind: ApprovalKind): string {
  return `${APPROVAL_ANNOTATION[kind]}-by`;
}

/** The annotations with which a user approves. */
export function approvalBy(user: string, kind: ApprovalKind, token: string): Record<string, string> {
  return { [APPROVAL_ANNOTATION[kind]]: token, [approverAnnotation(kind)]: user };
}

export function approverOf({ metadata }: Placement, kind: ApprovalKind): string | undefined {
  const user = metadata.annotations?.[approverAnnotation(kind)];
  return user ? truncate(user, MAX_USER_NAME) : undefined;
}

export function approverName({ by }: Pick<Approval, "by">): string {
  return by ?? "an unrecorded user";
}

/** Completes "you need". */
export function approveRight(key: string): string {
  const { namespace, name } = parseNameKey(key);
  const where = namespace ? ` in namespace ${namespace}` : "";
  return `the right to ${APPROVE_VERB} ${placementKind(key).plural}.${GROUP} ${name}${where}`;
}

/** The tokens that a placement's annotation approves. */
export function approvedTokens({ metadata }: Placement, kind: Approval["kind"]): string[] {
  return [...new Set(metadata.annotations?.[APPROVAL_ANNOTATION[kind]]?.split(",").filter(Boolean))];
}

/** Whether the status says who gave an approval. Until then the annotations are the only record, and must stay. */
export function isRecorded(placement: Placement, kind: Approval["kind"]): boolean {
  const recorded = new Set(placement.status?.approvals?.tokens);
  return approvedTokens(placement, kind).every((token) => recorded.has(token));
}

/** Stands for one exact removal on one binding. Anything else that is held later gets another token. */
export function removalToken({ metadata }: ResourceBinding, what: unknown): string {
  return digestJson([metadata.uid, metadata.generation, what]).slice(0, 16);
}

/** The token of the removal that waits on a binding: that of the whole member, or else of some objects. */
export function heldToken(binding: ResourceBinding): string | undefined {
  const { spec, status } = binding;
  const current = !spec.withdraw && (status?.heldRemoval?.wholeMember ?? false) === (spec.held ?? false);
  return current ? status?.heldRemoval?.token : undefined;
}

export function approvedRemovals(placement: Placement | undefined): string[] {
  return placement?.metadata.annotations?.[ANNOTATION.approvedRemovals]?.split(",") ?? [];
}
