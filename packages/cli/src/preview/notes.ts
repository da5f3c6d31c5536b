import type { Snapshot } from "@fleetward/hub-agent/preview/snapshot";
import type { Problem } from "@fleetward/shared/api/conditions";
import { progress } from "../terminal/output.ts";

export function describeProblem({ reason, object, message }: Problem): string {
  return [reason, object, message].filter(Boolean).join(": ");
}

export function warnOfUnread({ unread }: Snapshot): void {
  if (unread.size === 0) return;
  progress(
    `warning: this leaves out what you may not read, or what did not answer: ${[...unread].sort().join(", ")}`,
  );
}
