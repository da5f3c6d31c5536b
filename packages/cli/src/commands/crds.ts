import type { Side } from "@fleetward/shared/api/crds";
import { Argument, type Command } from "commander";
import { outputOption, serialiseObjects, type OutputFlags } from "../terminal/output.ts";

const SIDES: Side[] = ["hub", "member"];

export function addCrdsCommand(program: Command): void {
  program
    .command("crds")
    .description("print the CRDs that the agents apply when they start")
    .addArgument(new Argument("[side]", "whose CRDs to print (default: both)").choices(SIDES))
    .addOption(outputOption())
    .action(async (side: Side | undefined, { output }: OutputFlags) => {
      const { crdsFor } = await import("@fleetward/shared/api/crds");
      const items = (side ? [side] : SIDES).flatMap(crdsFor);
      process.stdout.write(await serialiseObjects(items, output ?? "yaml"));
    });
}
