import { printable } from "@fleetward/shared/data/display";
import { messageOf, truncate } from "@fleetward/shared/errors";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { CommanderError } from "commander";

const MAX_LINE = 4000;

/** The line for an error. A join token that was given in the wrong place is not repeated into a log. */
export function errorLine(message: string): string {
  const hidden = printable(message.trim()).replaceAll(/\bfw\d+\.[-\w]{20,}[-\w.]*/g, "<token>");
  return `error: ${truncate(hidden, MAX_LINE)}\n`;
}

/** What went wrong, with a remedy where the API server's own words have none. */
export function explain(error: unknown): string {
  const message = messageOf(error);
  if (!hasStatus(error, 403) || !/ cannot \w+ (resource|path)/.test(message)) return message;
  return `${message}; ask a cluster admin for that right, or choose another user with --context`;
}

/** Says what went wrong, and gives the exit status. */
export function reportFailure(error: unknown): number {
  // Commander has already spoken.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  process.stderr.write(errorLine(explain(error)));
  return 1;
}
