import { VERSION } from "@fleetward/shared/version";
import type { Command } from "commander";
import { outputOption, printResult, type OutputFlags } from "../terminal/output.ts";

export function addVersionCommand(program: Command): void {
  program
    .command("version")
    .description("print the version")
    .addOption(outputOption())
    .action((flags: OutputFlags) => printResult(flags, { version: VERSION }, [`fleetward ${VERSION}`]));
}
