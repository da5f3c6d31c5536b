import type { Command } from "commander";
import { withHub } from "../cluster/with-hub.ts";
import { withPlacementName } from "../flags/placement-name.ts";
import { collectPath, parseNonEmpty } from "../flags/values.ts";
import type { DiffFlags } from "../preview/diff.ts";
import type { RenderFlags } from "../preview/render.ts";
import { reportFailure } from "../terminal/failure.ts";
import { outputOption } from "../terminal/output.ts";

/** As with `kubectl diff`, 1 means that there are differences. */
const DIFF_FAILED = 2;

export function addPreviewCommands(program: Command): void {
  withPlacementName(program.command("render"))
    .description("on the hub: print the manifests that a placement gives one member")
    .requiredOption("--member <name>", "the member", parseNonEmpty)
    .addOption(outputOption())
    .action(async (name: string, _flags: RenderFlags, command: Command) => {
      await withHub<RenderFlags>(command, async (client, flags) =>
        (await import("../preview/render.ts")).printRendering(client, name, flags),
      );
    });
  program
    .command("diff")
    .description("on the hub: show what applying files would change on each member")
    .requiredOption("-f, --filename <path>", "a file, a folder or -; repeatable", collectPath)
    .addOption(outputOption())
    .action(async (_flags: DiffFlags, command: Command) => {
      try {
        await withHub<DiffFlags>(command, async (client, flags) =>
          (await import("../preview/diff.ts")).printDiff(client, flags),
        );
      } catch (error) {
        reportFailure(error);
        process.exitCode = DIFF_FAILED;
      }
    });
}
