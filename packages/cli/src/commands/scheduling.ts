import type { Command } from "commander";
import type { GlobalFlags } from "../cluster/connect.ts";
import { withHub } from "../cluster/with-hub.ts";
import type { RebalanceFlags } from "../scheduling/rebalance.ts";
import { outputOption, type OutputFlags } from "../terminal/output.ts";
import { withPlacementName } from "../flags/placement-name.ts";

export function addSchedulingCommands(program: Command): void {
  withPlacementName(program.command("explain"))
    .description("on the hub: say why each member was picked or passed over, and how replicas are shared")
    .addOption(outputOption())
    .action((name: string, _flags, command: Command) =>
      withHub<GlobalFlags & OutputFlags>(command, async (client, flags) =>
        (await import("../scheduling/explain.ts")).explain(client, name, flags),
      ),
    );
  withPlacementName(program.command("rebalance"))
    .description("on the hub: pick a placement's members and divide its replicas afresh")
    .option("--dry-run", "only show what would change")
    .addOption(outputOption())
    .action((name: string, _flags, command: Command) =>
      withHub<RebalanceFlags>(command, async (client, flags) =>
        (await import("../scheduling/rebalance.ts")).rebalance(client, name, flags),
      ),
    );
}
