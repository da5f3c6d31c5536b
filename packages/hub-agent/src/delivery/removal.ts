import type { Absence } from "../selection/selection.ts";

/** How long objects or members that stop matching are watched, so that one edit in several steps is judged whole. */
export const SETTLE_MS = 2000;

/** An object that a member holds and should not run. */
export interface Extra {
  key: string;
  /** `stranded` is a dependency of omitted objects that this process did not see in use. */
  absence: Absence | "stranded";
  /** Whether this hub has a record of sending it. */
  recorded: boolean;
}

export type HoldCause = "unmatched" | "kindGone" | "ineligible" | "unrecorded" | "unneeded" | "stranded";

/** A dependency is held only for as long as something else is, which may be what uses it. */
export function isSticky(cause: HoldCause | undefined): cause is HoldCause {
  return cause !== undefined && cause !== "unneeded";
}

export interface RemovalPlan {
  remove: string[];
  held: Map<string, HoldCause>;
  /** Whether some objects are yet to be judged. */
  waiting: boolean;
}

/** Whether so much stops matching that a mistake is likely: none is left, or under half of four or more. */
export function isDrastic(left: number, leaving: number): boolean {
  return leaving > 0 && (left === 0 || (left + leaving >= 4 && left < leaving));
}

export interface Circumstances {
  /** How many objects remain placed. */
  left: number;
  settled: boolean;
  /** What was held at the last review. */
  held: ReadonlyMap<string, HoldCause>;
  /** Whether the binding showed a hold when this process first met it. */
  inheritsHold: boolean;
}

/**
 * Decides which extras are ordered away. A hold does not end because the numbers have changed: a person who is
 * putting the labels back one by one passes through states that would not have been held.
 */
export function planRemoval(
  extras: readonly Extra[],
  { left, settled, held, inheritsHold }: Circumstances,
): RemovalPlan {
  const plan: RemovalPlan = { remove: [], held: new Map(), waiting: false };
  const leaving = extras.filter(({ absence, recorded }) => absence === "unmatched" && recorded);
  const following = leaving.length > 0 ? extras.filter(({ absence }) => absence === "unneeded").length : 0;
  const braking = inheritsHold || isDrastic(left, leaving.length + following);
  const unneeded: string[] = [];
  for (const { key, absence, recorded } of extras) {
    const earlier = held.get(key);
    // An object that is dropped from one envelope may be about to turn up in another.
    const ordered = absence === "deleted" || (absence === "dropped" && settled);
    if (ordered && recorded && earlier !== "kindGone") plan.remove.push(key);
    else if (isSticky(earlier)) plan.held.set(key, earlier);
    else if (absence === "undecided" || !settled) plan.waiting = true;
    else if (absence === "kindGone" || absence === "ineligible" || absence === "stranded")
      plan.held.set(key, absence);
    else if (!recorded) plan.held.set(key, "unrecorded");
    else if (absence === "unneeded") unneeded.push(key);
    else if (braking) plan.held.set(key, "unmatched");
    else plan.remove.push(key);
  }
  if (plan.held.size > 0) for (const key of unneeded) plan.held.set(key, "unneeded");
  else if (!plan.waiting) plan.remove.push(...unneeded);
  return plan;
}
