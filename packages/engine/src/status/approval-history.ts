// Who approved held removals, moves and withheld objects. A stage's approvals are kept with its revision.
import { MAX_APPROVALS, type Approval, type ApprovalHistory } from "@fleetward/shared/api/approval-history";
import { approvedTokens, approverOf, heldToken } from "@fleetward/shared/api/approvals";
import { MAX_MESSAGE } from "@fleetward/shared/api/conditions";
import type { Placement } from "@fleetward/shared/api/placement";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { counted, firstFew } from "@fleetward/shared/data/plural";
import { truncate } from "@fleetward/shared/errors";
import { describeKey } from "@fleetward/shared/kube/object-key";
import { timestamp } from "@fleetward/shared/runtime/time";

const KINDS = ["Removal", "Move", "Withheld"] as const;
const NAMED = 3;

/** An approval that the history does not have yet. */
export interface NewApproval {
  approval: Approval;
  tokens: string[];
}

type Describe = (tokens: string[], placement: Placement, bindings: readonly ResourceBinding[]) => string;

const DESCRIBE: Record<Approval["kind"], Describe> = {
  Removal(tokens, _placement, bindings) {
    const approved = new Set<string | undefined>(tokens);
    const held = bindings.filter((binding) => approved.has(heldToken(binding)));
    if (held.length === 0) return "a removal that was no longer held";
    const members = firstFew(held.map(({ spec }) => spec.member).sort(), NAMED);
    if (held.every(({ spec }) => spec.held)) return `removing the placement from ${members}`;
    const count = held.reduce((sum, { status }) => sum + (status?.heldRemoval?.count ?? 0), 0);
    const first = held.flatMap(({ status }) => status?.heldRemoval?.objects ?? [])[0];
    return `removing ${counted(count, "object")}${first ? `, such as ${describeKey(first)},` : ""} from ${members}`;
  },
  Move(tokens, { status }) {
    const move = status?.heldMove;
    if (!move || !tokens.includes(move.token)) return "a move that was no longer held";
    const to = move.to.length > 0 ? ` to ${firstFew(move.to, NAMED)}` : "";
    return `moving work off ${firstFew(move.from, NAMED)}${to}, without the data in ${firstFew(move.claims, NAMED, move.count)}`;
  },
  Withheld(tokens, { status }) {
    if (!status?.withheld || !tokens.includes(status.withheld.token))
      return "sending what was no longer withheld";
    const { objects, count, lostOverrides = [] } = status.withheld;
    const names = objects.map(({ object }) => describeKey(object));
    const parts = [
      count > 0 && `sending ${firstFew(names, NAMED, count)}`,
      lostOverrides.length > 0 && `going on without the overrides ${firstFew(lostOverrides, NAMED)}`,
    ];
    return parts.filter(Boolean).join(", and ");
  },
};

function allTokens(placement: Placement): string[] {
  return KINDS.flatMap((kind) => approvedTokens(placement, kind));
}

/** The approvals in a placement's annotations that neither its status nor `noted` covers. */
export function newApprovals(
  placement: Placement,
  bindings: readonly ResourceBinding[],
  noted: readonly NewApproval[],
  now: number,
): NewApproval[] {
  const known = new Set([
    ...(placement.status?.approvals?.tokens ?? []),
    ...noted.flatMap(({ tokens }) => tokens),
  ]);
  return KINDS.flatMap((kind) => {
    const tokens = approvedTokens(placement, kind).filter((token) => !known.has(token));
    if (tokens.length === 0) return [];
    const what = truncate(DESCRIBE[kind](tokens, placement, bindings), MAX_MESSAGE);
    return { tokens, approval: { kind, what, by: approverOf(placement, kind), at: timestamp(now) } };
  });
}

/** Whether the status may have to change. It is cheap, and false for a placement with no approval under way. */
export function hasApprovalsUnderWay(placement: Placement): boolean {
  return allTokens(placement).length > 0 || placement.status?.approvals?.tokens !== undefined;
}

/**
 * A placement's `status.approvals` with these added. It forgets the tokens that have left the annotations, since the same
 * objects, withheld again, have the same token.
 */
export function withApprovals(placement: Placement, added: readonly NewApproval[]): ApprovalHistory {
  const { history = [], tokens: recorded = [] } = placement.status?.approvals ?? {};
  const known = new Set(recorded);
  // A write whose answer was lost may have landed.
  const fresh = added.filter(({ tokens }) => !tokens.every((token) => known.has(token)));
  for (const token of fresh.flatMap(({ tokens }) => tokens)) known.add(token);
  const tokens = allTokens(placement).filter((token) => known.has(token));
  return {
    history: [...history, ...fresh.map(({ approval }) => approval)].slice(-MAX_APPROVALS),
    ...(tokens.length > 0 && { tokens }),
  };
}
