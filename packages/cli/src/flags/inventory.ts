import { InvalidArgumentError, type Command } from "commander";
import { parseHubAddress, parseMemberName } from "./values.ts";

function parseServiceAccount(text: string): string {
  if (/^([a-z0-9][-a-z0-9]*\/)?[a-z0-9][-a-z0-9.]*$/.test(text)) return text;
  throw new InvalidArgumentError("Write NAMESPACE/NAME, or NAME for one in the hub agent's namespace.");
}

export function collectMembers(text: string, members: readonly string[] = []): string[] {
  return [...members, ...text.split(",").map(parseMemberName)];
}

/** The flags of every command that reads the inventory. */
export function withInventoryFlags(command: Command): Command {
  return command
    .option("--address <host:port>", "the hub's gateway (default: where members dial it)", parseHubAddress)
    .option(
      "--service-account <namespace/name>",
      "read as this ServiceAccount of the hub",
      parseServiceAccount,
    );
}
