import { Option, type Command } from "commander";
import { runAgent, withAgentOptions } from "../flags/agent.ts";
import { withPlacementName } from "../flags/placement-name.ts";
import {
  collectResourcePattern,
  duration,
  parseHubAddress,
  parseMemberName,
  parseNonEmpty,
} from "../flags/values.ts";
import type { LeaveFlags } from "../members/membership.ts";
import { canAsk } from "../terminal/confirm.ts";
import { outputOption } from "../terminal/output.ts";
import { onCluster, onHub } from "./action.ts";
import { addForceCommand } from "./standstill.ts";

interface RunFlags {
  name: string;
  tokenSecret?: string;
  tokenSecretKey: string;
  hubAddress?: string;
  inventory: boolean;
  inventoryAllow?: string[];
  inventoryDeny?: string[];
  inventoryEnvValues?: boolean;
  logs: boolean;
  events: boolean;
  allowExec?: boolean;
  allowPortForward?: boolean;
}

export function addMemberCommands(program: Command): void {
  const member = program
    .command("member")
    .description("list, drain and remove members, leave a hub, rotate a key, or run the member agent");

  const subcommand = (name: string, description: string): Command =>
    member.command(name).description(description);
  const aboutOne = (name: string, description: string): Command =>
    subcommand(name, description).argument("<name>", "the member", parseMemberName);

  subcommand("list", "on the hub: list the members")
    .addOption(outputOption())
    .action(onHub(async () => (await import("../members/list.ts")).listMembers));

  aboutOne("cordon", "on the hub: give a member no new placements").action(
    onHub(async () => (await import("../members/edit.ts")).cordon),
  );
  aboutOne("uncordon", "on the hub: end a member's cordon or drain").action(
    onHub(async () => (await import("../members/edit.ts")).uncordon),
  );

  aboutOne("drain", "on the hub: move a member's placements to others, and wait until they have left it")
    .addOption(
      new Option("--timeout <time>", "how long to wait").argParser(duration(0)).default(600_000, "10m"),
    )
    .option("--dry-run", "only say what would move, go and stay")
    .addOption(outputOption())
    .action(onHub(async () => (await import("../members/drain.ts")).drain));

  addForceCommand(member);

  aboutOne("remove", "on the hub: revoke a member's key and forget it, deleting nothing that runs there")
    .addOption(outputOption())
    .action(onHub(async () => (await import("../members/edit.ts")).removeMember));

  subcommand("leave", "on a member: remove its guard, release what was placed, and tell the hub")
    .option("--delete-workloads", "remove what was placed, as each placement's onRemove says")
    .option("-y, --yes", "do not ask for confirmation")
    .addOption(outputOption())
    .hook("preAction", (command) => {
      if (!command.opts<LeaveFlags>().yes && !canAsk())
        command.error("there is no terminal to confirm the leave on; add --yes");
    })
    .action(onCluster(async () => (await import("../members/membership.ts")).leaveFleet));

  withPlacementName(
    subcommand("unlock", "on a member: lift one placement's guard and repair for a time, or extend that"),
    "the only placement",
  )
    .addOption(
      new Option("--for <time>", "how long from now, from 10s to 24h")
        .argParser(duration(10_000, 1))
        .default(3_600_000, "1h"),
    )
    .addOption(outputOption())
    .action(onCluster(async () => (await import("../members/unlock.ts")).unlockPlacement));

  withPlacementName(
    subcommand("lock", "on a member: end an unlock now, which undoes its edits"),
    "the only unlocked placement",
  )
    .addOption(outputOption())
    .action(onCluster(async () => (await import("../members/unlock.ts")).lockPlacement));

  subcommand(
    "pre-delete",
    "the member chart's uninstall hook: stop the agent, then leave if this cluster has joined",
  ).action(onCluster(async () => (await import("../members/pre-delete.ts")).preDelete));

  subcommand("rotate-key", "on a member: replace the key that it authenticates with")
    .addOption(outputOption())
    .action(onCluster(async () => (await import("../members/membership.ts")).rotateMemberKey));

  const run = subcommand("run", "run the member agent (default namespace: fleetward-member)")
    .requiredOption("--name <name>", "this cluster's name in the fleet", parseMemberName)
    .option(
      "--token-secret <name>",
      "the Secret that holds the join token (default: env FLEETWARD_TOKEN)",
      parseNonEmpty,
    )
    .option(
      "--hub-address <host:port>",
      "where the hub is now, instead of where the token says; env FLEETWARD_HUB_CA does the same for its CA",
      parseHubAddress,
    )
    .option("--token-secret-key <key>", "the token's key in that Secret", parseNonEmpty, "token")
    .option("--no-inventory", "share nothing with the hub's inventory")
    .option(
      "--inventory-allow <resource>",
      "share only these, as pods, deployments.apps or *.apps; repeatable (default: *)",
      collectResourcePattern,
    )
    .option("--inventory-deny <resource>", "never share these; repeatable", collectResourcePattern)
    .option("--inventory-env-values", "share the literal values of environment variables too")
    .option("--no-logs", "do not let the hub's users read logs")
    .option("--no-events", "do not let them read events")
    .option("--allow-exec", "let them run commands in pods")
    .option("--allow-port-forward", "let them forward ports to pods");
  withAgentOptions(run).action(({ name, tokenSecret, tokenSecretKey, hubAddress, ...flags }: RunFlags) =>
    runAgent("member", run, async (settings) => {
      const { runMember } = await import("@fleetward/member-agent/agent");
      const token = tokenSecret
        ? { tokenSecret: { name: tokenSecret, key: tokenSecretKey } }
        : { token: process.env.FLEETWARD_TOKEN || undefined };
      const consent = {
        enabled: flags.inventory,
        allow: flags.inventoryAllow ?? ["*"],
        deny: flags.inventoryDeny ?? [],
        envValues: flags.inventoryEnvValues ?? false,
      };
      const { logs, events, allowExec: exec = false, allowPortForward: portForward = false } = flags;
      const access = { logs, events, exec, portForward };
      const hubCa = process.env.FLEETWARD_HUB_CA;
      await runMember({ ...settings, ...token, name, consent, access, hubAddress, hubCa });
    }),
  );
}
