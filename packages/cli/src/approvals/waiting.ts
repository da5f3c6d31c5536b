import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { ANNOTATION } from "@fleetward/shared/api/names";
import type { Withheld } from "@fleetward/shared/api/override-record";
import { describePlacement, type Placement } from "@fleetward/shared/api/placement";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { HeldMove } from "@fleetward/shared/api/scheduling";
import { nameKey } from "@fleetward/shared/kube/resource";
import { moveLines } from "./move.ts";
import { heldRemovals, removalLines, type HeldRemoval } from "./removals.ts";
import { stageLines, waitingStage, type WaitingStage } from "./stage.ts";
import { withheldLines } from "./withheld.ts";

/** All that one approval of a placement lets go ahead. `approve -o` prints it as it is. */
export interface Waiting {
  placement: string;
  removals: HeldRemoval[];
  stage: WaitingStage | undefined;
  withheld: Withheld | undefined;
  move: HeldMove | undefined;
}

/** `members` is undefined for a user who may not list them. */
export function waitingIn(
  placement: Placement,
  bindings: ResourceBinding[],
  members: readonly MemberCluster[] | undefined,
): Waiting | undefined {
  const removals = heldRemovals(bindings);
  const stage = waitingStage(placement, bindings, members);
  const { withheld, heldMove: move } = placement.status ?? {};
  if (removals.length === 0 && !stage && !withheld && !move) return undefined;
  return { placement: nameKey(placement.metadata), removals, stage, withheld, move };
}

/** What `approve` and the dashboard both show: for each kind of hold, a heading and then its list. */
export function waitingLists({ placement: key, removals, stage, withheld, move }: Waiting): string[][] {
  const name = describePlacement(key);
  return [
    stage && stageLines(key, stage),
    move && moveLines(key, move),
    removals.length > 0 && [
      `${name} holds this removal. Objects annotated ${ANNOTATION.keep} are only released.`,
      ...removalLines(removals),
    ],
    withheld && [
      `${name} withholds what an Override once kept back. Approving will:`,
      ...withheldLines(withheld),
    ],
  ].filter((lines) => Array.isArray(lines));
}
