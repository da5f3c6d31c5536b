import { Option, type Command } from "commander";
import { withHub } from "../cluster/with-hub.ts";
import { USUAL_PORT } from "../dashboard/model.ts";
import type { DashboardFlags } from "../dashboard/run.ts";
import { withInventoryFlags } from "../flags/inventory.ts";
import { wholeNumber } from "../flags/values.ts";

export function addDashboardCommand(program: Command): void {
  withInventoryFlags(program.command("dashboard"))
    .description("on the hub: serve a live, read-only page about the fleet on this machine")
    .addOption(
      new Option(
        "--port <number>",
        `the port on 127.0.0.1 (default: ${USUAL_PORT}, or a free one if that is taken)`,
      ).argParser(wholeNumber(0, 65_535)),
    )

    .action((_flags, command: Command) =>
      withHub<DashboardFlags>(command, async (client, flags) =>
        (await import("../dashboard/run.ts")).runDashboard(client, flags),
      ),
    );
}
