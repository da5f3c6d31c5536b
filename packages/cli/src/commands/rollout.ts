import { InvalidArgumentError, type Command } from "commander";
import { withPlacementName } from "../flags/placement-name.ts";
import { duration, wholeNumber } from "../flags/values.ts";
import { outputOption } from "../terminal/output.ts";
import { onHub } from "./action.ts";

function parseBoolean(text: string): boolean {
  if (text === "true" || text === "false") return text === "true";
  throw new InvalidArgumentError("Write --watch=true or --watch=false.");
}

export function addRolloutCommands(program: Command): void {
  const rollout = program.command("rollout").description("on the hub: follow and steer a staged rollout");
  const subcommand = (name: string, description: string): Command =>
    withPlacementName(rollout.command(name).description(description));

  subcommand("status", "follow the rollout of the hub's current objects until it ends")
    .option("--watch [boolean]", "false prints the state once", parseBoolean, true)
    .option("--timeout <time>", "give up after this long (default: never)", duration(0))
    .addOption(outputOption())
    .action(onHub(async () => (await import("../status/rollout.ts")).showRollout));
  subcommand("pause", "update no more members until it is resumed").action(
    onHub(async () => (await import("../rollouts/requests.ts")).pause),
  );
  subcommand("resume", "let a paused rollout go on").action(
    onHub(async () => (await import("../rollouts/requests.ts")).resume),
  );
  subcommand("skip", "let this revision go on at a stage that has lost members or runs no replica").action(
    onHub(async () => (await import("../rollouts/requests.ts")).skip),
  );
  subcommand("history", "list the stored revisions, and who approved their stages")
    .addOption(outputOption())
    .action(onHub(async () => (await import("../status/rollout.ts")).showHistory));
  subcommand("undo", "roll an earlier revision out again")
    .option(
      "--to-revision <number>",
      "which one (default: the last complete one before this)",
      wholeNumber(1, 2 ** 31 - 1),
    )
    .action(onHub(async () => (await import("../rollouts/requests.ts")).undo));
}
