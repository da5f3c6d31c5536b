import type { Command } from "commander";

/** Gives a command the argument that names a placement. One that cannot name any is wrong usage. */
export function withPlacementName(command: Command, whenOmitted?: string): Command {
  const forms = "NAME, placement/NAME or clusterplacement/NAME";
  return command
    .argument(whenOmitted ? "[name]" : "<name>", whenOmitted ? `${forms} (default: ${whenOmitted})` : forms)
    .hook("preAction", async () => {
      const [text] = command.args;
      if (text === undefined) return;
      const { candidateKeys, NAME_FORMS } = await import("../cluster/placements.ts");

      if (candidateKeys(text, "any").length === 0)
        command.error(`"${text}" names no placement; ${NAME_FORMS}`);
    });
}
