import { ensureIdentity, type HubIdentity } from "@fleetward/hub-agent/edge/identity/authority";
import { startFleet } from "@fleetward/sandbox/fleet";
import type { Sandbox } from "@fleetward/sandbox/sandbox";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { Crowd } from "./crowd.ts";
import { CrowdedHub } from "./crowded-hub.ts";

/** Most of the time is the API server's, so it collects its garbage less often, as far as memory allows. */
const GO_SETTINGS = { GOGC: "400", GOMEMLIMIT: "12GiB" };

/** A size from the environment, for a machine that cannot hold the usual one. */
export function sizeFrom(variable: string, usual: number, least: number): number {
  const size = Number(process.env[variable] ?? usual);
  if (!Number.isInteger(size) || size < least)
    throw new Error(`${variable} must be a whole number, ${least} or more`);
  return size;
}

export async function withHub<T>(use: (sandbox: Sandbox) => Promise<T>): Promise<T> {
  const unset = Object.entries(GO_SETTINGS).filter(([name]) => !(name in process.env));
  Object.assign(process.env, Object.fromEntries(unset));
  const sandbox = await startFleet({ members: [] }).finally(() => {
    for (const [name] of unset) delete process.env[name];
  });
  try {
    return await use(sandbox);
  } finally {
    await sandbox.down();
  }
}

/** A real API server and hub agent, with this many simulated members that have yet to be registered. */
export function withCrowd<T>(
  members: number,
  use: (hub: CrowdedHub, identity: HubIdentity, sandbox: Sandbox) => Promise<T>,
): Promise<T> {
  return withHub((sandbox) => {
    const agent = sandbox.agent("hub");
    return agent.cluster.withClient(async (client) => {
      const identity = await ensureIdentity({ kube: client, clock: systemClock }, agent.namespace);
      using crowd = new Crowd(members, identity);
      return await use(new CrowdedHub(agent, client, crowd), identity, sandbox);
    });
  });
}
