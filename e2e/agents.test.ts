import { once } from "node:events";
import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { fleetwardProgram } from "@fleetward/sandbox/tools/locations";
import { afterAll, describe, expect } from "vitest";
import { FaultProxy } from "./harness/fault-proxy.ts";
import { hub, member1, type Site } from "./harness/fleet.ts";
import { HUB_GUARDS, MEMBER_GUARD } from "./harness/objects.ts";
import { restoreFleet } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

afterAll(restoreFleet);

/** Runs a site's agent as a child of the test, since only a parent learns a process's exit status. */
async function runAsChild({ agent, cluster }: Site, server: string) {
  const kubeconfig = await cluster.serviceAccountKubeconfig(agent.namespace, agent.release, server);
  const own =
    agent.role === "hub"
      ? [`--listen=${agent.address}`, `--address=${agent.address}`]
      : [`--name=${cluster.name}`];
  const common = [
    `--namespace=${agent.namespace}`,
    `--kubeconfig=${kubeconfig}`,
    `--health-listen=127.0.0.1:${cluster.ports.health}`,
  ];
  return spawn(fleetwardProgram(), [agent.role, "run", ...common, ...own], {
    stdio: ["ignore", "ignore", "pipe"],
  });
}

describe.for([
  { role: "member", site: member1, guards: MEMBER_GUARD },
  { role: "hub", site: hub, guards: HUB_GUARDS },
])("the $role agent", ({ site, guards }) => {
  const probe = async (path: string) => (await fetch(site.agent.healthUrl + path)).status;

  test("is healthy at once, ready when synced, logs JSON, and stops cleanly with its guard left", async ({
    onTestFinished,
  }) => {
    const uids = await site.uids(...guards);
    using proxy = await FaultProxy.before(site);
    proxy.inject(() => "hold");
    await site.agent.stop();
    const child = await runAsChild(site, proxy.url);
    onTestFinished(() => void child.kill("SIGKILL"));
    const log = text(child.stderr);

    await eventually(async () => expect(await probe("/healthz")).toBe(200));
    expect(await probe("/readyz")).toBe(503);
    proxy.heal();
    await eventually(async () => expect(await probe("/readyz")).toBe(200));

    const exit = once(child, "exit");
    child.kill("SIGTERM");
    expect(await exit).toEqual([0, null]);
    const entries = (await log)
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line) as { level: string });
    expect(entries.filter(({ level }) => level === "error")).toEqual([]);
    expect(await site.uids(...guards)).toEqual(uids);
  });
});
