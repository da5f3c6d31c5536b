import { Option, type Command } from "commander";
import { collectMembers, withInventoryFlags } from "../flags/inventory.ts";
import { withPlacementName } from "../flags/placement-name.ts";
import { duration, parseNonEmpty, wholeNumber } from "../flags/values.ts";
import { onHub } from "./action.ts";

export function addLogsCommand(program: Command): void {
  withInventoryFlags(withPlacementName(program.command("logs")))
    .description("on the hub: follow the logs of a placement's pods on all its members")
    .option("--member <name>", "only this member; repeat it, or use commas, for more", collectMembers)
    .option("-c, --container <name>", "only containers of this name", parseNonEmpty)
    .option(
      "--tail <lines>",
      "begin with this many lines of each (default: 20, or all with --since)",
      wholeNumber(0, 1_000_000),
    )
    .option("--since <time>", "begin this long ago, such as 10m", duration(1000))
    .option("--timestamps", "show when each line was written")
    .addOption(new Option("-f, --follow", "the default, as a habit from kubectl").hideHelp())
    .option("--no-follow", "print what is there, and end")
    .option("-p, --previous", "print the run before each container's last restart, and end")
    .action(onHub(async () => (await import("../logs/run.ts")).showLogs));
}
