import { Option, type Command } from "commander";
import { withHub } from "../cluster/with-hub.ts";
import { withPlacementName } from "../flags/placement-name.ts";
import { duration } from "../flags/values.ts";
import type { StatusFlags } from "../status/show.ts";
import { outputOption } from "../terminal/output.ts";

export function addStatusCommand(program: Command): void {
  withPlacementName(program.command("status"), "all")
    .description("on the hub: show placements by member, with their problems")
    .option("-A, --all-namespaces", "show the Placements of every namespace")
    .option("--wait", "wait until members run the hub's current objects in good health")
    .addOption(
      new Option("--timeout <time>", "how long to wait; implies --wait")
        .argParser(duration(0))
        .default(300_000, "5m")
        .implies({ wait: true }),
    )
    .addOption(outputOption())
    .action(async (name: string | undefined, { allNamespaces }: StatusFlags, command: Command) => {
      if (name !== undefined && allNamespaces)
        command.error("give a name or -A, not both; -n sets the name's namespace");
      await withHub<StatusFlags>(command, async (client, flags) =>
        (await import("../status/show.ts")).showStatus(client, name, flags),
      );
    });
}
