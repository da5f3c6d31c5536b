import { ADMIN_USER } from "@fleetward/sandbox/control-plane/cluster";
import { APPLIED_BINDINGS } from "@fleetward/shared/api/applied-binding";
import { MEMBER_NAMESPACE } from "@fleetward/shared/api/names";
import { afterAll, afterEach, expect } from "vitest";
import { hub, spare } from "./harness/fleet.ts";
import { configMap, MEMBER_GUARD, memberCluster, object, placement, secret } from "./harness/objects.ts";
import { joinSpare, newToken, resetSpare, startSpare } from "./harness/spare.ts";
import { DENIED, memberNames, place, restoreFleet } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

const IDENTITY = secret(MEMBER_NAMESPACE, "fleetward-member-identity");

afterEach(resetSpare);
afterAll(restoreFleet);

/** As a user would, with the agent running. */
async function helmUninstall() {
  await spare.cluster.helm(["uninstall", "fleetward-member", "-n", MEMBER_NAMESPACE, "--timeout=60s"]);
  await eventually(() => expect(spare.agent.process.running).toBe(false));
}

async function joinWithApp(ns: string) {
  await joinSpare();
  await place(placement(ns, { clusters: { names: ["spare"] } }), configMap(ns));
  return spare.uids(configMap(ns));
}

async function expectLeft(ns: string, uids: unknown[]) {
  for (const part of MEMBER_GUARD) expect(await spare.find(part)).toBeUndefined();
  expect(await spare.client.list(APPLIED_BINDINGS)).toEqual([]);
  expect(await spare.uids(configMap(ns))).toEqual(uids);
  await spare.patch(configMap(ns), { data: { value: "edited" } });
}

test("helm uninstall leaves and keeps the workload, even with an unused token at hand", async ({ ns }) => {
  const uids = await joinWithApp(ns);
  await spare.apply(secret(MEMBER_NAMESPACE, "e2e-token", { token: await newToken() }));
  await helmUninstall();
  await expectLeft(ns, uids);
  expect(await memberNames()).not.toContain("spare");
  await spare.loses(object("batch/v1", "Job", `${MEMBER_NAMESPACE}/fleetward-member-leave`));
});

test("with the hub away, helm uninstall succeeds both for a member and for an unfinished join", async ({
  ns,
}) => {
  const uids = await joinWithApp(ns);
  const token = await newToken();
  await hub.agent.stop();
  try {
    await helmUninstall();
    await expectLeft(ns, uids);

    await startSpare(token);
    await spare.sees(IDENTITY, { data: { state: btoa("Joining") } });
    await helmUninstall();
  } finally {
    await hub.agent.start();
  }
  await hub.cli("member", "remove", "spare");
  await hub.loses(memberCluster("spare"));
  await joinSpare(token);
});

test("an upgrade changes the exemptions, and with leaveOnUninstall off the membership stays", async ({
  ns,
}) => {
  const uids = await joinWithApp(ns);
  const annotate = () => spare.patch(configMap(ns), { metadata: { annotations: { by: "admin" } } });
  await expect(annotate()).rejects.toMatchObject(DENIED);

  await spare.agent.install({ leaveOnUninstall: false, guard: { exempt: { users: [ADMIN_USER] } } });
  await spare.restartAgent();
  await eventually(annotate);

  await helmUninstall();
  await spare.uids(...MEMBER_GUARD);
  expect((await spare.get(IDENTITY)).data).toMatchObject({ state: btoa("Joined") });
  expect(await memberNames()).toContain("spare");
  expect(await spare.uids(configMap(ns))).toEqual(uids);
});
