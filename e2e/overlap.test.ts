import { copyFileSync } from "node:fs";
import { claimPort } from "@fleetward/sandbox/layout/ports";
import { answers } from "@fleetward/sandbox/processes/wait";
import { fleetwardProgram } from "@fleetward/sandbox/tools/locations";
import { MEMBER_NAMESPACE } from "@fleetward/shared/api/names";
import { stringAt } from "@fleetward/shared/data/json";
import { SECRETS, secretValue } from "@fleetward/shared/kube/resource";
import { publicKeyOf } from "@fleetward/shared/link/member-key";
import { afterEach, expect } from "vitest";
import { FaultProxy } from "./harness/fault-proxy.ts";
import { hub, sandbox, scratchFile, spare } from "./harness/fleet.ts";
import { MEMBER_GUARD, memberCluster, secret } from "./harness/objects.ts";
import { reaches } from "./harness/reach.ts";
import { installSpare, newToken, resetSpare } from "./harness/spare.ts";
import { test } from "./harness/test.ts";
import { eventually, throughout } from "./harness/waiting.ts";

const STANDING_BY = "standing by";
const LINKED = "connected to the hub";

afterEach(resetSpare);

/** One of the spare cluster's agents. Its guard exempts a user of its name, and a proxy shows its requests. */
async function startAgent(name: string) {
  const proxy = await FaultProxy.before(spare);
  const kubeconfig = scratchFile("kubeconfig");
  copyFileSync(
    await spare.cluster.serviceAccountKubeconfig(MEMBER_NAMESPACE, "fleetward-member", proxy.url),
    kubeconfig,
  );
  const health = `127.0.0.1:${await claimPort(sandbox.layout.state)}`;
  const daemon = sandbox.layout.daemon(`spare.${name}`);
  const flags = [`--kubeconfig=${kubeconfig}`, `--health-listen=${health}`, `--exempt-user=${name}`];
  await daemon.start(fleetwardProgram(), [
    "member",
    "run",
    "--name=spare",
    "--token-secret=e2e-token",
    ...flags,
  ]);
  return {
    name,
    daemon,
    isReady: () => answers(`http://${health}/readyz`),
    standsBy: () => daemon.log().lastIndexOf(STANDING_BY) > daemon.log().lastIndexOf(LINKED),
    links: () => daemon.log().split(LINKED).length - 1,
    writes: () => proxy.requests.filter(({ method }) => method !== "GET").map(({ url }) => url),
    async [Symbol.asyncDispose]() {
      await daemon.stop("SIGKILL");
      proxy[Symbol.dispose]();
    },
  };
}
type Agent = Awaited<ReturnType<typeof startAgent>>;

/** Waits until one agent has the link and the other stands by, and gives them in that order. */
function roles(agents: Agent[]) {
  return eventually(() => {
    const [active, standby] = agents.toSorted((a, b) => Number(a.standsBy()) - Number(b.standsBy()));
    expect([active.standsBy(), standby.standsBy()]).toEqual([false, true]);
    return [active, standby];
  });
}

async function guardIsOf(active: () => Agent) {
  await eventually(async () =>
    expect(JSON.stringify((await spare.get(MEMBER_GUARD[0])).spec)).toContain(active().name),
  );
}

/**
 * Gives the active agent a change to apply, drift to repair and a guard to restore, and the other does none of it. The
 * other may rightly take over when the active one dials anew, as it does on finding an earlier test's objects. The
 * check then starts again.
 */
async function expectOnlyOneToWrite(ns: string, agents: Agent[], takeoversLeft = 2) {
  const [active, standby] = await roles(agents);
  const [links, writes] = [standby.links(), standby.writes().length];
  const probe = await reaches(ns);
  await spare.exempt.delete(probe);
  await spare.sees(probe, { data: probe.data });
  await spare.exempt.delete(MEMBER_GUARD[0]);
  await guardIsOf(() => (standby.standsBy() ? active : standby));
  await throughout(1500, () => {
    if (standby.links() === links) expect(standby.writes().slice(writes)).toEqual([]);
  });
  expect(await standby.isReady()).toBe(true);
  if (standby.links() === links) return [active, standby];
  expect(takeoversLeft).toBeGreaterThan(0);
  return expectOnlyOneToWrite(ns, agents, takeoversLeft - 1);
}

test("two agents of one member share one key, and only the one with the link writes", async ({ ns }) => {
  const [token] = await Promise.all([newToken(), installSpare()]);
  await using one = await startAgent(`${ns}-one`);
  await using two = await startAgent(`${ns}-two`);
  const agents = [one, two];
  const logged = (text: string) => agents.filter(({ daemon }) => daemon.log().includes(text));
  await eventually(() => expect(logged("there is no join token")).toHaveLength(2));
  await spare.apply(secret(MEMBER_NAMESPACE, "e2e-token", { token }));

  await roles(agents);
  const identity = await spare.client.get(SECRETS, {
    namespace: MEMBER_NAMESPACE,
    name: "fleetward-member-identity",
  });
  expect(stringAt(await hub.get(memberCluster("spare")), "spec", "publicKey")).toBe(
    publicKeyOf(secretValue(identity, "key")!),
  );
  const [first, second] = await expectOnlyOneToWrite(ns, agents);

  // An agent that freezes loses its link to the other, and wakes up holding objects that are no longer its own.
  process.kill(first.daemon.pid!, "SIGSTOP");
  await guardIsOf(() => second);
  process.kill(first.daemon.pid!, "SIGCONT");
  const [active, standby] = await expectOnlyOneToWrite(ns, agents);

  await active.daemon.stop();
  await guardIsOf(() => standby);
  await reaches(ns);
});
