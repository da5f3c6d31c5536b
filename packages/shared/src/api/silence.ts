import { REASON } from "./names.ts";

const SILENCES: (string | undefined)[] = [
  REASON.memberUnreachable,
  REASON.watchFailed,
  REASON.awaitingReport,
];

/** Whether the hub gives this reason for a member whose state it does not know. */
export function isSilence(reason: string | undefined): boolean {
  return SILENCES.includes(reason);
}
