import { writeFileSync } from "node:fs";
import type { Outcome } from "@fleetward/sandbox/processes/run";
import { fleetward, hub, sandbox, scratchFile } from "./fleet.ts";
import { Running } from "./running.ts";

export interface FleetKubectl {
  config: string;
  kubectl: (...args: string[]) => Promise<Outcome>;
  /** For a kubectl that does not end by itself. */
  start: (...args: string[]) => Running;
}

/** Runs `fleetward kubeconfig` as a user of the hub, and gives what it printed and a kubectl that uses that. */
export async function fleetKubectl(
  flags: string[] = [],
  { as = hub.cluster.kubeconfig, env }: { as?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<FleetKubectl> {
  const { status, stdout, stderr } = await fleetward(["kubeconfig", `--kubeconfig=${as}`, ...flags], { env });
  if (status !== 0) throw new Error(stderr);
  const kubeconfig = scratchFile("fleet-kubeconfig");
  const options = { kubeconfig, env: { ...env, KUBECACHEDIR: scratchFile("cache") } };
  writeFileSync(kubeconfig, stdout);
  return {
    config: stdout,
    kubectl: (...args) => hub.cluster.tryKubectl(args, options),
    start: (...args) =>
      new Running(sandbox.layout.read().tools.kubectl, [`--kubeconfig=${kubeconfig}`, ...args], {
        ...process.env,
        ...options.env,
      }),
  };
}
