import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { HUB_LEASE, HUB_NAMESPACE } from "@fleetward/shared/api/names";
import { afterEach, expect } from "vitest";
import { hub, member1 } from "./harness/fleet.ts";
import { configMap, object, placement } from "./harness/objects.ts";
import { second, secondHubAgent } from "./harness/second-hub-agent.ts";
import { place, restoreFleet } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

const LEASE = object("coordination.k8s.io/v1", "Lease", `${HUB_NAMESPACE}/${HUB_LEASE}`);

async function metric(healthUrl, name) {
  const lines = (await (await fetch(`${healthUrl}/metrics`)).text()).split("\n");
  const samples = lines.filter((line) => line.startsWith(`fleetward_${name}`));
  expect(samples, name).not.toEqual([]);
  return samples.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}

async function delivers(ns, value) {
  await hub.apply(configMap(ns, "settings", { value }));
  await member1.sees(configMap(ns), { data: { value } });
}

afterEach(async () => {
  await second.stop();
  await restoreFleet();
});

test("a follower relays members to the leader, and takes over when the leader is killed", async ({ ns }) => {
  await place(placement(ns), configMap(ns));
  const uids = await member1.uids(configMap(ns));
  const memberWrites = member1.recordWrites();
  const { healthUrl: secondUrl } = await secondHubAgent();
  expect(await metric(secondUrl, "leader")).toBe(0);

  await hub.agent.stop();
  const waiting = hub.tryCli("status", "app", "-n", ns, "--wait");
  await eventually(async () => expect(await metric(secondUrl, "leader")).toBe(1));
  await hub.agent.start();
  expect(await waiting).toMatchObject({ status: 0 });
  await delivers(ns, "relayed");
  expect(await metric(hub.agent.healthUrl, "leader")).toBe(0);
  await eventually(async () => expect(await metric(secondUrl, "members_connected")).toBe(2));

  await second.stop("SIGKILL");
  await delivers(ns, "after the kill");
  expect(await metric(hub.agent.healthUrl, "leader")).toBe(1);
  expect(await member1.uids(configMap(ns))).toEqual(uids);
  expect(memberWrites().filter(({ verb, uri }) => verb === "delete" && uri.includes(ns))).toEqual([]);
});

test("a leader that loses its Lease closes its links", async ({ ns }) => {
  await place(placement(ns), configMap(ns));
  const log = member1.recordLog();
  const rival = createServer((socket) => socket.destroy());
  await once(rival.listen(0, "127.0.0.1"), "listening");
  const annotations = { "fleetward.dev/address": `127.0.0.1:${(rival.address() as AddressInfo).port}` };
  const relayed = once(rival, "connection");

  await hub.patch(LEASE, { metadata: { annotations }, spec: { holderIdentity: "a rival" } });
  await eventually(() => expect(log()).toContain("the link to the hub closed"));
  await relayed;
  expect(await metric(hub.agent.healthUrl, "leader")).toBe(0);

  rival.close();
  await hub.patch(LEASE, { spec: { holderIdentity: "" } });
  await delivers(ns, "2");
});

test("the hub's identity comes back when it is deleted", async () => {
  const identity = object("v1", "Secret", `${HUB_NAMESPACE}/fleetward-hub-identity`);
  const { data } = await hub.get(identity);
  await hub.exempt.delete(identity);
  await hub.sees(identity, { data });
});

test("a replica that could never lead does not start", async () => {
  const flags = ["--tls-secret=missing", "--listen=127.0.0.1:0", "--health-listen=127.0.0.1:0"];
  expect(await hub.tryCli("hub", "run", ...flags)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("missing"),
  });
});

test("both agents count their work in Prometheus metrics", async ({ ns }) => {
  await place(placement(ns), configMap(ns));
  const deliveries = await metric(hub.agent.healthUrl, "delivery_seconds_count");
  await delivers(ns, "2");
  await member1.apply(configMap(ns, "taken"));
  await hub.apply(configMap(ns, "taken"));

  await eventually(async () => {
    expect(await metric(hub.agent.healthUrl, "delivery_seconds_count")).toBeGreaterThan(deliveries);
    expect(await metric(hub.agent.healthUrl, "members_connected")).toBe(2);
    expect(
      await metric(member1.agent.healthUrl, 'apply_errors_total{reason="AlreadyExists"}'),
    ).toBeGreaterThan(0);
    for (const { agent } of [hub, member1]) {
      expect(await metric(agent.healthUrl, 'api_requests_total{method="PATCH",code="200"}')).toBeGreaterThan(
        0,
      );
      expect(await metric(agent.healthUrl, "queue_depth")).toBe(0);
    }
  });
});
