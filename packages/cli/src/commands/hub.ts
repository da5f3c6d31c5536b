import type { InventorySettings } from "@fleetward/shared/api/inventory";
import { PRIVILEGED_KINDS } from "@fleetward/shared/api/tenancy";
import { parseRepository } from "@fleetward/shared/charts/repositories";
import { UserError } from "@fleetward/shared/errors";
import { Option, type Command } from "commander";
import { runAgent, withAgentOptions } from "../flags/agent.ts";
import {
  duration,
  parseHubAddress,
  parseListenAddress,
  parseNonEmpty,
  wholeNumber,
} from "../flags/values.ts";
import { outputOption } from "../terminal/output.ts";
import { onCluster } from "./action.ts";

interface RunFlags {
  listen: string;
  address?: string[];
  service?: string;
  advertise?: string;
  tlsSecret?: string;
  tenantKind?: string[];
  chartRepository?: string[];
  healthRules?: string;
  profileNamespace?: string;
  metricsNames: number;
  systemTrust?: boolean;
  certificateLifetime?: number;
  inventoryDir?: string;
  inventoryRules?: string;
  inventoryQuotaObjects: number;
  inventoryQuotaMib: number;
  inventoryStorageMib: number;
}

const MIB = 1 << 20;

async function inventorySettings(flags: RunFlags): Promise<InventorySettings> {
  const { inventoryRule, inventoryRules } = await import("@fleetward/shared/api/inventory");
  const settings = {
    folder: flags.inventoryDir,
    quota: { objects: flags.inventoryQuotaObjects, bytes: flags.inventoryQuotaMib * MIB },
    maxBytes: flags.inventoryStorageMib * MIB,
  };
  try {
    const rules = inventoryRule
      .strict()
      .array()
      .parse(JSON.parse(flags.inventoryRules ?? "[]"));
    return { ...settings, defaultRules: inventoryRules.parse(rules) };
  } catch {
    throw new UserError(
      `--inventory-rules is not a list of rules; write JSON such as [{"group":"apps","resources":["deployments"]}]`,
    );
  }
}

export function addHubCommands(program: Command): void {
  const hub = program.command("hub").description("run the hub agent, or release an uninstalled hub");
  hub
    .command("release")
    .description("after uninstalling the hub: drop Fleetward's finalizers, touching no member")
    .addOption(outputOption())
    .action(onCluster(async () => (await import("../hubs/release.ts")).releaseHub));

  const amount = wholeNumber(1, 100_000_000);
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
    )
    .option("--tls-secret <name>", "serve the certificate in this kubernetes.io/tls Secret", parseNonEmpty)
    .addOption(
      new Option(
        "--tenant-kind <kind...>",
        "a privileged kind that Placements may carry; repeatable",
      ).choices(Object.keys(PRIVILEGED_KINDS)),
    )
    .option(
      "--chart-repository <address>",
      "an oci:// or https:// address that charts may come from; repeatable",
      (text, earlier?: string[]) => [...(earlier ?? []), parseRepository(text)],
    )
    .option("--health-rules <json>", "health rules for every placement, after its own")
    .option(
      "--profile-namespace <name>",
      "where to publish ClusterProfiles (default: the agent's namespace)",
      parseNonEmpty,
    )
    .option(
      "--metrics-names <count>",
      "how many placements, and how many members, /metrics may name",
      wholeNumber(0, 10_000),
      0,
    )
    .option("--system-trust", "put no CA pin in tokens, for a proxy that ends TLS")
    .option(
      "--certificate-lifetime <time>",
      "how long a certificate from the hub's own CA lasts (default: 90d)",
      duration(5000),
    )
    .option("--inventory-dir <path>", "keep the inventory here, not in a temporary file", parseNonEmpty)
    .option(
      "--inventory-rules <json>",
      "what to ask of members that have no spec.inventory (default: nothing)",
    )
    .option(
      "--inventory-quota-objects <count>",
      "the most objects that one member may store",
      amount,
      100_000,
    )
    .option("--inventory-quota-mib <size>", "the most JSON that one member may store", amount, 512)
    .option("--inventory-storage-mib <size>", "the size at which the inventory takes no more", amount, 8192);
  withAgentOptions(run).action((flags: RunFlags) =>
    runAgent("hub", run, async (settings) => {
      const { runHub } = await import("@fleetward/hub-agent/agent");
      const { parseFleetRules } = await import("@fleetward/shared/kinds/fleet-rules");
      const { listen, advertise, address: addresses = [], service, tlsSecret, systemTrust } = flags;
      await runHub({
        ...settings,
        listen,
        advertise,
        addresses,
        service,
        tlsSecret,
        systemTrust,
        certificateLifetimeMs: flags.certificateLifetime,
        inventory: await inventorySettings(flags),
        profileNamespace: flags.profileNamespace,
        metricsNames: flags.metricsNames,
        tenantKinds: flags.tenantKind,
        chartRepositories: flags.chartRepository ?? [],
        healthRules: parseFleetRules(flags.healthRules ?? "[]"),
      });
    }),
  );
}
