import { existsSync } from "node:fs";
import { checkServerIdentity } from "node:tls";
import { INVENTORY_ROUTE } from "@fleetward/shared/api/inventory-reading";
import { connectKube } from "@fleetward/shared/connection/connect";
import { defaultKubeconfigs, loadKubeconfig } from "@fleetward/shared/connection/kubeconfig";
import { HUB_SERVER_NAME } from "@fleetward/shared/link/routes";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { timestamp } from "@fleetward/shared/runtime/time";
import { memberRoot } from "@fleetward/shared/streams/names";
import type { ResultFlags } from "../cluster/flags.ts";
import { printData } from "../terminal/output.ts";
import { inventoryCredential } from "./credential.ts";
import { GatewayReader, type InventoryOptions } from "./gateway.ts";
import path from "node:path";

const EXEC_VERSION = "client.authentication.k8s.io/v1";

export interface KubeconfigFlags extends ResultFlags, InventoryOptions {
  member?: string;
  credential?: boolean;
}

/** By name where that finds it, which outlasts an upgrade, and otherwise the files that are running now. */
function ownCommand(): string[] {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  // npx and package scripts put node_modules/.bin on the PATH only while they run.
  const lasting = folders.filter((folder) => path.isAbsolute(folder) && !folder.includes("node_modules"));
  if (lasting.some((folder) => existsSync(path.join(folder, "fleetward")))) return ["fleetward"];
  return [process.execPath, ...process.argv.slice(1, 2)];
}

/** The plugin names the hub's kubeconfig and context, since kubectl will run it with KUBECONFIG set to another. */
function execPlugin(flags: KubeconfigFlags, context: string): object {
  const [command, ...args] = ownCommand();
  const files = flags.kubeconfig ? [flags.kubeconfig] : defaultKubeconfigs().filter(Boolean);
  const account = flags.serviceAccount ? [`--service-account=${flags.serviceAccount}`] : [];
  return {
    apiVersion: EXEC_VERSION,
    command,
    args: [...args, "kubeconfig", "--credential", `--context=${context}`, ...account],
    env: [{ name: "KUBECONFIG", value: files.map((file) => path.resolve(file)).join(path.delimiter) }],
    interactiveMode: "Never",
  };
}

export async function printKubeconfig(kube: Kube, flags: KubeconfigFlags): Promise<void> {
  const gateway = new GatewayReader(kube, flags);
  const root = flags.member ? memberRoot(flags.member) : INVENTORY_ROUTE;
  const { certificate } = await gateway.get(`${root}/version`);
  const { address, ca } = await gateway.hub();
  const host = new URL(`https://${address}`).hostname.replaceAll(/[[\]]/g, "");
  const cluster = {
    server: `https://${address}${root}`,
    "certificate-authority-data": ca && btoa(ca),
    // Only where it must be, since a proxy that passes TLS through routes by this name.
    "tls-server-name": checkServerIdentity(host, certificate) && HUB_SERVER_NAME,
  };
  const hubContext = loadKubeconfig(flags).context;
  const name = `${hubContext}-${flags.member ? `inventory-${flags.member}` : "inventory"}`;
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name, cluster }],
    users: [{ name, user: { exec: execPlugin(flags, hubContext) } }],
    contexts: [
      { name, context: { cluster: name, user: name, namespace: flags.namespace ?? kube.namespace } },
    ],
  };
  await printData(config, flags.output ?? "yaml");
}

/** What kubectl asks of the plugin, on every run. */
export async function printCredential(flags: KubeconfigFlags): Promise<void> {
  const kube = connectKube(flags);
  const { token, renewAt } = await inventoryCredential(kube, flags.serviceAccount).finally(() =>
    kube.close(),
  );
  const status = { token, expirationTimestamp: timestamp(renewAt) };
  await printData({ apiVersion: EXEC_VERSION, kind: "ExecCredential", status }, "json");
}
