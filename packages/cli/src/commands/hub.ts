import type { Command } from "commander";
import { runAgent, withAgentOptions } from "../flags/agent.ts";
import { parseHubAddress, parseListenAddress, parseNonEmpty } from "../flags/values.ts";

interface RunFlags {
  listen: string;
  address?: string[];
  service?: string;
  advertise?: string;
}

export function addHubCommands(program: Command): void {
  const hub = program.command("hub").description("run the hub agent");
  const run = hub
    .command("run")
    .description("run the hub agent (default namespace: fleetward-system)")
    .option("--listen <host:port>", "where members connect", parseListenAddress, "0.0.0.0:8443")
    .option("--advertise <host>", "the host at which other hub replicas reach this one", parseNonEmpty)
    .option(
      "--address <host:port>",
      "an address at which members reach the hub; repeatable, and tokens carry the first",
      (text, earlier?: string[]) => [...(earlier ?? []), parseHubAddress(text)],
    )
    .option(
      "--service <name>",
      "the Service whose address tokens carry when there is no --address",
      parseNonEmpty,
    );
  withAgentOptions(run).action(({ listen, advertise, address = [], service }: RunFlags) =>
    runAgent("hub", run, async (settings) => {
      const { runHub } = await import("@fleetward/hub-agent/agent");
      await runHub({ ...settings, listen, advertise, addresses: address, service });
    }),
  );
}
