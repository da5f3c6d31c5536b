import { claimPort } from "@fleetward/sandbox/layout/ports";
import { fleetwardProgram } from "@fleetward/sandbox/tools/locations";
import { HUB_NAMESPACE } from "@fleetward/shared/api/names";
import { expect } from "vitest";
import { hub, sandbox } from "./fleet.ts";
import { eventually } from "./waiting.ts";

export const second = sandbox.layout.daemon("hub.second-agent");

/** Starts another replica. Members dial only the first, as if a Service always chose that one. */
export async function secondHubAgent(): Promise<{ address: string; healthUrl: string } & AsyncDisposable> {
  const [link, health] = [await claimPort(sandbox.layout.state), await claimPort(sandbox.layout.state)];
  const kubeconfig = await hub.cluster.serviceAccountKubeconfig(HUB_NAMESPACE, "fleetward-hub");
  const flags = [`--kubeconfig=${kubeconfig}`, `--address=${hub.agent.address}`];
  const [address, healthUrl] = [`127.0.0.1:${link}`, `http://127.0.0.1:${health}`];
  await second.start(fleetwardProgram(), [
    "hub",
    "run",
    ...flags,
    `--listen=${address}`,
    `--health-listen=127.0.0.1:${health}`,
  ]);
  await eventually(async () => expect((await fetch(`${healthUrl}/readyz`)).status).toBe(200));
  return { address, healthUrl, [Symbol.asyncDispose]: () => second.stop() };
}
