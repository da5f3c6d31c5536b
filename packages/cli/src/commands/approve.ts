import type { Command } from "commander";
import type { ApproveFlags } from "../approvals/approve.ts";
import { withCluster } from "../cluster/connect.ts";
import { outputOption } from "../terminal/output.ts";

export function addApproveCommand(program: Command): void {
  program
    .command("approve")
    .description(
      "on the hub: show a placement's held removal, withheld objects or waiting rollout stage, and let it go ahead",
    )
    .argument("<name>", "NAME, placement/NAME or clusterplacement/NAME")
    .option("-y, --yes", "do not ask")
    .option("--dry-run", "only show what waits for approval")
    .addOption(outputOption())
    .action((name: string, _flags, command: Command) =>
      withCluster<ApproveFlags>(command, async (client, flags) =>
        (await import("../approvals/approve.ts")).approve(client, name, flags),
      ),
    );
}
