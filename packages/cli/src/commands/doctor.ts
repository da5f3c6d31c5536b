import type { Command } from "commander";
import { withCluster, type GlobalFlags } from "../cluster/connect.ts";
import { outputOption, type OutputFlags } from "../terminal/output.ts";

export function addDoctorCommand(program: Command): void {
  program
    .command("doctor")
    .description("on a hub or a member: check versions, rights, guards and the hub's address")
    .addOption(outputOption())
    .action((_flags, command: Command) =>
      withCluster<GlobalFlags & OutputFlags>(command, async (client, flags) =>
        (await import("../doctor/examine.ts")).doctor(client, flags),
      ),
    );
}
