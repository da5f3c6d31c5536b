import type { Command } from "commander";
import { collectPath, parsePackName } from "../flags/values.ts";
import { outputOption, type OutputFlags } from "../terminal/output.ts";

interface PackFlags extends OutputFlags {
  filename?: string[];
  namespace?: string;
}

export function addPackCommand(program: Command): void {
  program
    .command("pack")
    .description("print envelopes that carry manifests to members without taking effect on the hub")
    .argument("<name>", "the pack's name, which placements select it by", parsePackName)
    .option(
      "-f, --filename <path>",
      "a file, a folder or -; repeatable (default: standard input)",
      collectPath,
    )
    .addOption(outputOption())
    .action(async (name: string, _flags: PackFlags, command: Command) => {
      const { filename, namespace, output = "yaml" } = command.optsWithGlobals<PackFlags>();
      if (!filename && process.stdin.isTTY) command.error("give manifests with -f PATH, or pipe them in");
      const { printPack } = await import("../manifests/pack.ts");
      await printPack({ name, namespace }, filename ?? ["-"], output);
    });
}
