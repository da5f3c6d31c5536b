import type { Position, Share } from "@fleetward/shared/api/replicas";
import { sumOf } from "./modes.ts";

/** One member's part in one workload. */
export interface MemberReplicas {
  member: string;
  /** What it has been told to run. */
  runs: number;
  /** What it runs once the moves that have begun are done. */
  keeps: number;
  /** What the division gives it. */
  wanted: number;
  /** Whether the placement is leaving the member, whose share then stands until all of it goes. */
  leaving: boolean;
  /** Whether an earlier rise has yet to prove healthy. */
  unproven: boolean;
  /** Whether a change to its share would have to wait. */
  isHeldStill?: boolean;
  /** Whether it is leaving, and its replicas are not known to serve. */
  isLost?: boolean;
  /** Whether it could run more than its share at once. */
  mayCover?: boolean;
  /** The position of the share that it has. */
  position?: Position | undefined;
}

export type Step = Pick<Share, "replicas" | "fallsTo" | "rose">;

/** The share as it will be when its move is done. */
export function settled({ object, path, position, replicas, fallsTo = replicas }: Share): Share {
  return { object, path, replicas: fallsTo, ...(position && { position }) };
}

/** The members between which replicas would begin to move. Growing or shrinking alone is no move. */
export function shiftOf(counts: readonly MemberReplicas[]): { from: string[]; to: string[] } | undefined {
  const from = counts.filter(({ wanted, keeps }) => wanted < keeps).map(({ member }) => member);
  const to = counts.filter(({ wanted, runs }) => wanted > runs).map(({ member }) => member);
  return from.length > 0 && to.length > 0 ? { from, to } : undefined;
}

/** Follows a change in the total, but moves no replica from one member to another. */
export function withoutShift(counts: readonly MemberReplicas[]): MemberReplicas[] {
  let left = sumOf(counts, ({ wanted, keeps }) => wanted - keeps);
  return counts.map((count) => {
    const by = count.leaving ? 0 : count.wanted - count.keeps;
    const step = left > 0 ? Math.max(0, Math.min(by, left)) : Math.min(0, Math.max(by, left));
    left -= step;
    return { ...count, wanted: count.keeps + step };
  });
}

/** By member: how many lost replicas it runs for now, in place of members that are held still. */
function coverFor(counts: readonly MemberReplicas[]): Map<string, number> {
  const lost = sumOf(counts, ({ isLost, runs }) => (isLost ? runs : 0));
  const late = sumOf(counts, ({ isHeldStill, wanted, runs }) =>
    isHeldStill ? Math.max(0, wanted - runs) : 0,
  );
  const missing = Math.min(lost, late);
  const takers = missing > 0 ? counts.filter(({ mayCover }) => mayCover) : [];
  return new Map(takers.map(({ member }, i) => [member, Math.floor((missing + i) / takers.length)]));
}

/** Each member's next share. Shares rise at once, and fall only when those that rose are healthy. */
export function nextSteps(counts: readonly MemberReplicas[]): Map<string, Step> {
  const total = sumOf(counts, ({ wanted }) => wanted);
  const rises = ({ wanted, runs, unproven }: MemberReplicas): boolean =>
    wanted > runs || (unproven && wanted > 0);
  const falls = (count: MemberReplicas): boolean =>
    !rises(count) && (count.leaving || count.wanted < count.runs);
  const shifting = counts.some(rises) && counts.some(falls);
  const cover = coverFor(counts);
  const stepOf = (count: MemberReplicas): Step => {
    const { wanted, runs } = count;
    const extra = cover.get(count.member);
    if (extra) return { replicas: Math.min(total, Math.max(wanted, runs) + extra), fallsTo: wanted };
    // A rise that waits is marked even if nothing falls yet, or a later fall would count on replicas that do not run.
    if ((shifting || count.isHeldStill) && rises(count)) return { replicas: wanted, rose: true };
    // No member needs more than the whole count, so scaling down still works while a move is stuck.
    const kept = Math.min(runs, total);
    return shifting && wanted < kept ? { replicas: kept, fallsTo: wanted } : { replicas: wanted };
  };
  return new Map(counts.filter(({ leaving }) => !leaving).map((count) => [count.member, stepOf(count)]));
}
