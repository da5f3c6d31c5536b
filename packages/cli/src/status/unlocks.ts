import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { HandChange, UnlockRecord } from "@fleetward/shared/api/unlock";
import { sortedBy } from "@fleetward/shared/data/order";
import { counted } from "@fleetward/shared/data/plural";
import { indented } from "../terminal/text.ts";

/** An unlock that has ended is shown for this long, and only if something was changed. The binding keeps it. */
const SHOWN_MS = 7 * 86_400_000;

export type MemberUnlock = UnlockRecord & { member: string };

export function unlocksIn(bindings: readonly ResourceBinding[], now: number): MemberUnlock[] {
  const isShown = ({ phase, changedObjects, until, ended = until }: UnlockRecord): boolean =>
    phase !== "Ended" || (changedObjects > 0 && now - Date.parse(ended) < SHOWN_MS);
  return sortedBy(bindings, ({ spec }) => spec.member).flatMap(({ spec: { member }, status }) =>
    (status?.unlocks ?? []).filter(isShown).map((record) => ({ member, ...record })),
  );
}

export function unlockInWords({
  by,
  since,
  until,
  ended = until,
  phase,
  changedObjects,
  unlisted,
}: UnlockRecord): string {
  const period =
    phase === "Unlocked"
      ? `unlocked by ${by} from ${since} until ${until}`
      : `was unlocked by ${by} from ${since} to ${ended}`;
  return `${period}; ${counted(changedObjects, "object")} changed${unlisted ? `, with ${counted(unlisted, "change")} not listed` : ""}`;
}

export function changeInWords({ action, path, from, to }: HandChange): string {
  const values = action === "Changed" ? [from && `from ${from}`, to && `to ${to}`] : [];
  const words = [action.toLowerCase(), path, ...values].filter(Boolean).join(" ");
  const value = action === "Changed" ? undefined : (to ?? from);
  return value ? `${words}: ${value}` : words;
}

export const WAITS = "the hub's change waits for the unlock to end";

export function changeLines({ changes = [], waiting = [] }: UnlockRecord): string[] {
  return indented([
    ...changes.map((change) => `${change.object}: ${changeInWords(change)}`),
    ...waiting.map((object) => `${object}: ${WAITS}`),
  ]);
}

export function unlockLines(unlocks: readonly MemberUnlock[]): string[] {
  return unlocks.flatMap((unlock) => [`${unlock.member}: ${unlockInWords(unlock)}`, ...changeLines(unlock)]);
}
