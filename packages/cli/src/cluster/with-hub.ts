import type { KubeClient } from "@fleetward/shared/kube/client";
import type { Command } from "commander";
import { withCluster, type GlobalFlags } from "./connect.ts";

/** Runs a command that reads or changes the hub, after saying so if no hub agent is running. */
export function withHub<Flags extends GlobalFlags>(
  command: Command,
  action: (client: KubeClient, flags: Flags) => Promise<void>,
): Promise<void> {
  return withCluster<Flags>(command, async (client, flags) => {
    await (await import("./hub.ts")).warnWithoutAgent(client);
    await action(client, flags);
  });
}
