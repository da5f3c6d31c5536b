import { MAX_REASON } from "@fleetward/shared/api/standstill";
import { isPrintable } from "@fleetward/shared/data/display";
import { InvalidArgumentError, Option, type Command } from "commander";
import { withPlacementName } from "../flags/placement-name.ts";
import { duration, parseMemberName } from "../flags/values.ts";
import { onHub } from "./action.ts";

const MAX_FORCE_MS = 86_400_000;

function parseReason(text: string): string {
  if (text !== "" && text.length <= MAX_REASON && isPrintable(text)) return text;
  throw new InvalidArgumentError(`Give one line of 1 to ${MAX_REASON} characters.`);
}

function parseForceTime(text: string): number {
  const ms = duration(0)(text);
  if (ms <= MAX_FORCE_MS) return ms;
  throw new InvalidArgumentError("Give at most 24h. For longer, change the member's spec.maintenance.");
}

export function addSuspendCommands(program: Command): void {
  const subcommand = (name: string, description: string): Command =>
    withPlacementName(program.command(name), "none, with --member")
      .description(description)
      .option("--member <name>", `instead of one placement: ${name} this member`, parseMemberName)
      .hook("preAction", (command) => {
        if (command.args.length > 0 === (command.getOptionValue("member") !== undefined))
          command.error("give either a placement's name or --member NAME");
      });

  subcommand("suspend", "on the hub: send and remove nothing new for a placement, or on a member")
    .option("--reason <text>", "why, for whoever reads the status", parseReason)
    .action(onHub(async () => (await import("../standstill/suspend.ts")).suspend));
  subcommand("resume", "on the hub: end a suspension, and let what has waited go ahead").action(
    onHub(async () => (await import("../standstill/suspend.ts")).resume),
  );
}

export function addForceCommand(member: Command): void {
  member
    .command("force")
    .description("on the hub: let changes through to a member outside its maintenance windows, for a while")
    .argument("<name>", "the member", parseMemberName)
    .argument("[placement]", "NAME, placement/NAME or clusterplacement/NAME")
    .option("--all", "instead of one placement: all of them")
    .addOption(
      new Option("--for <time>", "for how long, up to 24h; 0 ends it now")
        .argParser(parseForceTime)
        .default(900_000, "15m"),
    )
    .hook("preAction", (command) => {
      if (command.args.length > 1 === Boolean(command.getOptionValue("all")))
        command.error("give either a placement's name or --all");
    })
    .action(onHub(async () => (await import("../standstill/force.ts")).force));
}
