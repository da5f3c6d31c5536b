import { Option, type Command } from "commander";
import { collectMembers, withInventoryFlags } from "../flags/inventory.ts";
import { parseMemberName, parseNonEmpty, wholeNumber } from "../flags/values.ts";
import type { KubeconfigFlags } from "../inventory/kubeconfig.ts";
import { outputOption } from "../terminal/output.ts";
import { onHub, withHub } from "./action.ts";

export function addInventoryCommands(program: Command): void {
  withInventoryFlags(program.command("search"))
    .description("on the hub: find objects across the fleet")
    .argument("<kind>", "as for kubectl, such as pods, deploy or widgets.example.com", parseNonEmpty)
    .option("-A, --all-namespaces", "search every namespace")
    .option("-l, --selector <selector>", "by label, such as 'app=web,tier in (a,b)'")
    .option("--field-selector <selector>", "by any field, such as status.phase!=Running")
    .option("--member <name>", "only this member; repeat it, or use commas, for more", collectMembers)
    .option("--name <text>", "names that contain this", parseNonEmpty)
    .option("--image <text>", "objects with an image that contains this", parseNonEmpty)
    .option("--limit <rows>", "stop after this many (default: all)", wholeNumber(1, 1_000_000))
    .option("--continue <token>", "go on from where --limit stopped")
    .addOption(new Option("-o, --output <format>", "what to print").choices(["wide", "name", "json", "yaml"]))
    .action(onHub(async () => (await import("../inventory/search.ts")).search));

  withInventoryFlags(program.command("kubeconfig"))
    .description(
      "on the hub: print a kubeconfig with which kubectl reads the whole fleet, or looks at one member",
    )
    .option(
      "--member <name>",
      "this member as it is now, with watches, events, logs, exec and port-forward",
      parseMemberName,
    )
    .addOption(outputOption())
    .addOption(new Option("--credential", "print a token, as kubectl's exec plugin").hideHelp())
    .action(async (_flags: unknown, command: Command) => {
      const { printCredential, printKubeconfig } = await import("../inventory/kubeconfig.ts");
      const flags = command.optsWithGlobals<KubeconfigFlags>();
      await (flags.credential ? printCredential(flags) : withHub(command, printKubeconfig));
    });
}
