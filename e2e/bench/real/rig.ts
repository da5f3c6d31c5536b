import { readFileSync } from "node:fs";
import type { Agent } from "@fleetward/sandbox/agents/agent";
import { startFleet } from "@fleetward/sandbox/fleet";
import { run } from "@fleetward/sandbox/processes/run";
import type { Sandbox } from "@fleetward/sandbox/sandbox";
import { connectKube } from "@fleetward/shared/connection/connect";
import type { KubeClient } from "@fleetward/shared/kube/client";

export interface Site {
  agent: Agent;
  /** On the hub an ordinary cluster admin. On a member its agent's own account, so that both are audited alike. */
  client: KubeClient;
  /** A user whom the guard lets delete a placed object. */
  exempt: KubeClient;
}

/** A real hub and real members, with their charts' default values. */
export interface Rig {
  sandbox: Sandbox;
  hub: Site;
  members: Site[];
  signal: AbortSignal;
}

export async function withRig<T>(memberCount: number, use: (rig: Rig) => Promise<T>): Promise<T> {
  const names = Array.from({ length: memberCount }, (_, i) => `member-${i + 1}`);
  const sandbox = await startFleet({ members: names });
  const stop = new AbortController();
  const { signal } = stop;
  const site = async (name: string): Promise<Site> => {
    const [cluster, agent] = [sandbox.cluster(name), sandbox.agent(name)];
    const { mastersKubeconfig } = cluster;
    const kubeconfig =
      name === "hub"
        ? cluster.kubeconfig
        : await cluster.serviceAccountKubeconfig(agent.namespace, "fleetward-member");
    return {
      agent,
      client: connectKube({ kubeconfig }, { signal }),
      exempt: connectKube({ kubeconfig: mastersKubeconfig }, { signal }),
    };
  };
  try {
    return await use({
      sandbox,
      hub: await site("hub"),
      members: await Promise.all(names.map(site)),
      signal,
    });
  } finally {
    stop.abort();
    await sandbox.down();
  }
}

export async function residentMiB({ process }: Agent): Promise<number> {
  return Number(await run("ps", ["-o", "rss=", "-p", String(process.pid)])) / 1024;
}

/** Linux counts a process's time in hundredths of a second. */
const TICK_MS = 10;

/** The CPU time of all of a process's threads so far. */
export function cpuMs(pid: number | undefined): number {
  const [, afterName = ""] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ");
  const [user, system] = afterName.split(" ").slice(11, 13);
  return (Number(user) + Number(system)) * TICK_MS;
}

/** The most that a process has had resident. */
export function peakMiB(pid: number | undefined): number {
  return Number(/^VmHWM:\s*(\d+) kB/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}
