import type { Command } from "commander";

/** Gives a command the argument that names a placement. One that cannot name any is wrong usage. */
export function withPlacementName(command: Command): Command {
  return command
    .argument("<name>", "NAME, placement/NAME or clusterplacement/NAME")
    .hook("preAction", async () => {
      const { candidateKeys, NAME_FORMS } = await import("../cluster/placements.ts");
      const [text = ""] = command.args;
      if (candidateKeys(text, "any").length === 0)
        command.error(`"${text}" names no placement; ${NAME_FORMS}`);
    });
}
