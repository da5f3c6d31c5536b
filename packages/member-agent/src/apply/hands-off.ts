import { REASON } from "@fleetward/shared/api/names";
import type { Outcome } from "../bindings/outcomes.ts";
import { AWAITS_LOCK, wasPlaced } from "../bindings/unlock.ts";
import { isPlacedBy } from "../objects/marks.ts";
import { hookTurn } from "../order/hook-turn.ts";
import type { Step } from "./context.ts";
import type { Entry } from "./holds.ts";
import { applied } from "./result.ts";
import { leaveGone } from "./run-once.ts";

const DELETED: Outcome = {
  state: "failed",
  reason: REASON.unlocked,
  message: "it was deleted or replaced on the member, and is left so until the unlock ends",
};

/** How one placement stands with an object that the agent leaves alone during an unlock. It writes nothing. */
export function unlockedOutcome(step: Step, { assignment, intent }: Entry): Outcome {
  const { placement, delivered, removal } = intent;
  if (removal) return AWAITS_LOCK;
  if (assignment.hook) {
    const { work, outcome } = hookTurn(step, assignment, assignment.hook);
    return work ? AWAITS_LOCK : outcome;
  }
  const ours = step.live.get(assignment.key);
  if (ours) {
    const isCurrent =
      isPlacedBy(ours.marks, placement) && (!delivered || delivered.digest === ours.marks.digest);
    return isCurrent ? applied(ours, placement) : AWAITS_LOCK;
  }
  const gone = leaveGone(step)?.outcomeOf(intent);
  if (typeof gone === "object") return gone;
  return wasPlaced(assignment, step.tracked) ? DELETED : AWAITS_LOCK;
}
