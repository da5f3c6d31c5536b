import type { Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import { MAX_CLAIMS_LISTED, type HeldMove, type MoveCause } from "@fleetward/shared/api/scheduling";
import { digestJson } from "@fleetward/shared/data/digest";
import { claimsOf } from "@fleetward/shared/kinds/volumes";
import { objectOf, type Manifest, type Manifests } from "../objects/manifest-set.ts";
import type { Move } from "./input.ts";
import { isTrial } from "./trials.ts";

/** The claims of manifests that have no outline. Working them out parses the object. */
export type ClaimsMemo = WeakMap<Manifest, string[]>;

/** The claims of one object, or of all in a set. */
export function claimsIn(manifests: Manifests, keys?: Iterable<string>, memo?: ClaimsMemo): string[] {
  const claims = [...(keys ?? manifests.keys())].flatMap((key) => {
    const manifest = manifests.get(key);
    if (!manifest || manifest.outline) return manifest?.outline?.claims ?? [];
    const found = memo?.get(manifest) ?? claimsOf(objectOf(manifest));
    memo?.set(manifest, found);
    return found;
  });
  return [...new Set(claims)];
}

export interface Change {
  /** The members that would leave, unless their bindings record that already. */
  leaving: ReadonlyMap<string, MoveCause>;
  newcomers: readonly string[];
  picked: readonly string[];
  /** When a member got the placement. */
  boundAt: (member: string) => number;
  counted: boolean;
  /** The replicas with volumes that would change members. */
  shifts: readonly Move[];
}

/** Whether every member that stays came later than one that is dropped, which makes it a move in two steps. */
function dropsOldest({ leaving, picked, boundAt }: Change): boolean {
  const oldest = Math.min(...picked.map(boundAt));
  return (
    picked.length > 0 && [...leaving].some(([member, cause]) => isDrop(cause) && boundAt(member) < oldest)
  );
}

function isDrop(cause: MoveCause): boolean {
  return cause === "Unmatched" || cause === "Surplus";
}

/**
 * The part of a change that would part work from its volumes. A placement that grows, or shrinks around its oldest copy,
 * moves nothing, and whoever set `failover.after` has agreed to its moves.
 */
export function dataMoveOf(change: Change): Move | undefined {
  const { leaving, newcomers, counted, shifts } = change;
  // All that are dropped are named, so that a swap's token stays the same once its newcomers are bound.
  const strands = dropsOldest(change);
  const left = [...leaving].filter(
    ([, cause]) =>
      cause === "Drain" ||
      cause === "Rebalance" ||
      isTrial(cause) ||
      (cause === "Unmatched" && newcomers.length > 0) ||
      (strands && isDrop(cause)),
  );
  const from = [...left.map(([member]) => member), ...shifts.flatMap((shift) => shift.from)];
  if (from.length === 0) return undefined;
  // Without a count, a member that joins during a drain takes nobody's place.
  const replacing = left.some(([, cause]) => cause === "Unmatched") ? newcomers : [];
  const to = [
    ...(counted ? newcomers.slice(0, left.length) : replacing),
    ...shifts.flatMap((shift) => shift.to),
  ];
  return { from: [...new Set(from)].sort(), to: [...new Set(to)].sort() };
}

/** `scope` ties the token to these bindings, so that it approves no later move. It stays the same while the move begins. */
export function toHeldMove(move: Move, claims: readonly string[], scope: unknown): HeldMove {
  const sorted = [...new Set(claims)].sort();
  const token = digestJson([scope, move.from, sorted]).slice(0, 16);
  return { token, ...move, claims: sorted.slice(0, MAX_CLAIMS_LISTED), count: sorted.length };
}

export function heldMoveProblem({ from, to, claims, count }: HeldMove): Problem {
  const volumes = `${claims[0]}${count > 1 ? ` and ${count - 1} more` : ""}`;
  const effect =
    to.length > 0 ? `would start on empty volumes on ${to.join(", ")}` : "would leave its data behind";
  return {
    reason: REASON.moveHeld,
    message: `the work on ${from.join(", ")} has ${volumes}, and ${effect}; undo the change, or run \`fleetward approve\``,
  };
}
