import type { OnRemove } from "@fleetward/shared/api/policy";
import { intentOf, type Slot } from "../bindings/claim.ts";
import type { Context } from "./context.ts";
import { waitsForContents } from "./problems.ts";
import { containersOf, isContainer, isDeleted } from "./removal.ts";
import type { Sighting } from "./sighting.ts";
import { awaitDeletion, DELETION_GRACE_MS, LEAVING, type Verdict } from "./verdict.ts";

const CONTENTS_POLL_MS = 500;

function stays({ key, claims, seen }: Slot): boolean {
  return (
    !isDeleted(key, seen?.marks.onRemove ?? "DeleteAll", seen?.keep ?? false) ||
    claims.values().some((claim) => !isDeleted(key, intentOf(claim).order, false))
  );
}

/** What a Namespace or a CRD would take with it: whether any of that is to stay, and else what has yet to go. */
function contentsOf({ catalog, ledger, released }: Context, key: string): { spared: boolean; left: Slot[] } {
  if (!isContainer(key)) return { spared: false, left: [] };
  const isInside = (inner: string): boolean => containersOf(inner, catalog.current).includes(key);
  const left = [...ledger.slots.values()].filter((slot) => isInside(slot.key));
  return { spared: released.values().some(isInside) || left.some(stays), left };
}

function awaitContents(left: readonly Slot[]): Verdict {
  const blocked = left.find(({ key, claims }) =>
    claims.values().some(({ binding }) => binding.tally.outcome(key)?.state === "failed"),
  );
  if (!blocked) return { ...LEAVING, againInMs: CONTENTS_POLL_MS };
  return { outcomeOf: () => waitsForContents(blocked.key), againInMs: DELETION_GRACE_MS / 2 };
}

/** The claims end when the watch shows the object gone, so that no late event can bring them back. */
export async function remove(
  context: Context,
  slot: Slot,
  ours: Sighting,
  policy: OnRemove,
): Promise<Verdict> {
  const { released, writer } = context;
  const contents = isDeleted(slot.key, policy, ours.keep) ? contentsOf(context, slot.key) : undefined;
  if (!contents || contents.spared) {
    released.add(slot.key);
    await writer.release(ours);
  } else if (ours.metadata.deletionTimestamp) {
    slot.removed = ours.metadata.uid;
    return awaitDeletion(slot, ours);
  } else if (contents.left.length > 0) {
    return awaitContents(contents.left);
  } else {
    await writer.delete(ours);
  }
  slot.removed = ours.metadata.uid;
  slot.applied = undefined;
  return LEAVING;
}
