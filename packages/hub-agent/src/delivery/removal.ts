import type { Absence } from "../selection/selection.ts";

/** How long objects or members that stop matching are watched, so that one edit in several steps is judged whole. */
export const SETTLE_MS = 2000;

/** An object that a member holds and should not run. */
export interface Extra {
  key: string;
  absence: Absence;
  /** Whether this hub has a record of sending it. */
  recorded: boolean;
}

export type HoldCause = "unmatched" | "kindGone" | "unrecorded";

export interface RemovalPlan {
  remove: string[];
  held: { key: string; cause: HoldCause }[];
  /** Whether some objects are yet to be judged. */
  waiting: boolean;
}

/** Whether so much stops matching that a mistake is likely: none is left, or under half of four or more. */
export function isDrastic(left: number, leaving: number): boolean {
  return leaving > 0 && (left === 0 || (left + leaving >= 4 && left < leaving));
}

/** Decides which extras are ordered away. `left` is how many objects remain placed. */
export function planRemoval(extras: readonly Extra[], left: number, settled: boolean): RemovalPlan {
  const plan: RemovalPlan = { remove: [], held: [], waiting: false };
  const drastic = isDrastic(
    left,
    extras.filter(({ absence, recorded }) => absence === "unmatched" && recorded).length,
  );
  for (const { key, absence, recorded } of extras) {
    if (absence === "deleted" && recorded) plan.remove.push(key);
    else if (absence === "undecided" || !settled) plan.waiting = true;
    else if (absence === "kindGone") plan.held.push({ key, cause: absence });
    else if (!recorded) plan.held.push({ key, cause: "unrecorded" });
    else if (drastic) plan.held.push({ key, cause: "unmatched" });
    else plan.remove.push(key);
  }
  return plan;
}
