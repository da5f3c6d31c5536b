// What a decision means for each of a placement's bindings.
import { ANNOTATION } from "@fleetward/shared/api/names";
import type { BindingSpec, ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { causesOf, type Decision } from "./decide.ts";
import { isEvicted } from "./member-losses.ts";
import { sharesToWrite } from "./shares.ts";
import type { FleetView } from "./view.ts";

/** What scheduling decides for one member. Shares and the record of a move stay as they are unless given. */
export type Choice = Omit<BindingSpec, "placement" | "member" | "revision">;

/**
 * A binding of a member that is not picked is `withdrawn` already, `kept` by a held move, `replaced` once others have
 * taken over, or `dropped`, which may be a mistake and is checked first.
 */
type Fate = "withdrawn" | "kept" | "replaced" | "dropped";

export function sortUnpicked(
  { members }: FleetView,
  { placement, picks, findings }: Decision,
  bindings: readonly ResourceBinding[],
): Partial<Record<Fate, ResourceBinding[]>> {
  const [picked, causes] = [new Set(picks.picked), causesOf(picks)];
  const unpicked = bindings.filter(({ spec }) => !picked.has(spec.member));
  return Object.groupBy(unpicked, ({ spec: { member, withdraw, replacedFor = "None", standIn } }): Fate => {
    if (withdraw) return "withdrawn";
    if (findings.held.from.includes(member)) return "kept";
    // A taint, a label or a count may be a mistake, so it is checked first, and again if the replacement is lost.
    if (replacedFor === "None" && isEvicted(placement, members.get(member))) return "dropped";
    const cause = causes.get(member);
    // The stand-ins of a move that was called off are no loss. They never outnumber those that stay.
    if (cause === "Surplus" && standIn && picks.surplus.length <= picked.size) return "replaced";
    if (cause === "Unmatched" || cause === "Surplus")
      return replacedFor === cause && picked.size > 0 ? "replaced" : "dropped";
    return cause ? "replaced" : "dropped";
  });
}

function staying(
  { placement, picks, undivided, findings }: Decision,
  before: BindingSpec | undefined,
): Choice {
  // A rebalance is not done with a binding while shares or members are still unknown, or its move is held.
  const isLater = before && (undivided || picks.awaited.length + findings.held.from.length > 0);
  const rebalanced = isLater ? before.rebalanced : placement.metadata.annotations?.[ANNOTATION.rebalance];
  return { onRemove: placement.spec.onRemove, held: false, withdraw: false, rebalanced };
}

export function replacedChoice(decision: Decision, before: BindingSpec): Choice {
  return { ...staying(decision, before), replacedFor: causesOf(decision.picks).get(before.member) };
}

export function pickedChoice(
  decision: Decision,
  member: string,
  before: BindingSpec | undefined,
  othersLeave: boolean,
): Choice {
  const { placement, division } = decision;
  return {
    ...staying(decision, before),
    replacedFor: "None",
    standIn: Boolean(othersLeave && (!before || before.withdraw || before.standIn)),
    shares: sharesToWrite(placement.spec, division && (division.byMember.get(member) ?? []), before?.shares),
    shareBasis: division ? division.bases?.get(member) : before?.shareBasis,
  };
}

/**
 * The fields to apply. One that was never needed is left out. One that is there is emptied rather than dropped, since
 * after a restore the scheduler no longer owns it, and leaving it out would not remove it.
 */
export function fieldsToApply(before: BindingSpec | undefined, choice: Choice): Choice {
  const { shares, replacedFor, standIn, rebalanced, sentEarlier, firstBound, withdraw, policy } = choice;
  return {
    ...choice,
    shares: shares && (shares.length > 0 || before?.shares) ? shares : before?.shares,
    replacedFor:
      replacedFor && (replacedFor !== "None" || before?.replacedFor) ? replacedFor : before?.replacedFor,
    standIn: standIn || (before?.standIn && (standIn ?? true)),
    rebalanced: rebalanced ?? before?.rebalanced,
    sentEarlier: before ? before.sentEarlier : sentEarlier,
    firstBound: before ? before.firstBound : firstBound,
    policy: withdraw ? (policy ?? before?.policy) : undefined,
  };
}

/** Whether a binding has a part in a move that waits for some member to be healthy. */
export function isMoving(binding: ResourceBinding | undefined): boolean {
  const { withdraw, replacedFor = "None", shares = [] } = binding?.spec ?? {};
  return (
    !withdraw && (replacedFor !== "None" || shares.some(({ rose, fallsTo }) => rose || fallsTo !== undefined))
  );
}
