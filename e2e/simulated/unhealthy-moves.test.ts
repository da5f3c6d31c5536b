import type { JsonRecord } from "@fleetward/shared/data/json";
import { EVENTS, type KubeObject } from "@fleetward/shared/kube/resource";
import { afterAll, describe, expect } from "vitest";
import {
  bindingsOf,
  boundTo,
  namesOf,
  settlesOn,
  staysHealthy,
  Troupe,
  type ActingMember,
} from "../harness/acting-member.ts";
import { withSpec } from "../harness/applying.ts";
import { hub, member1, member2 } from "../harness/fleet.ts";
import { configMap, deployment, memberCluster, placement, selecting } from "../harness/objects.ts";
import { naming } from "../harness/reports.ts";
import { place, ready, restoreFleet } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { eventually, throughout } from "../harness/waiting.ts";

const failover = { unhealthyFor: "3s" };
/** Long enough for a move that is wrongly due to show. */
const OVERDUE_MS = 12_000;
const WEIGHTED = { replicas: { mode: "Weighted" } };

function following(ns: string, troupe: Troupe, clusters: JsonRecord = {}, spec: JsonRecord = {}) {
  return placement(ns, { clusters: { ...troupe.clusters, count: 1, ...clusters }, failover, ...spec });
}

async function placeProven(app: KubeObject, ...objects: KubeObject[]) {
  await place(app, ...objects);
  await staysHealthy(app);
  return app;
}

function preferring({ name }: { name: string }, returnAfter = "5s") {
  return { preferred: { names: [name], returnAfter } };
}

function staysOn(app: KubeObject, ...members: { name: string }[]) {
  return throughout(OVERDUE_MS, async () => expect(await boundTo(app)).toEqual(namesOf(members)));
}

/** Notes on moves show whether the placement is Ready or not. */
function statusSays(app: KubeObject, words: string[]) {
  return eventually(async () => {
    const lines = (await hub.cli("status", ...naming(app))).split("\n");
    expect(lines).toContainEqual(expect.toSatisfy((line) => words.every((word) => line.includes(word))));
  });
}

function puts({ orders }: ActingMember) {
  return orders.filter((order) => order === "put").length;
}

function hasEvents(ns: string, ...reasons: string[]) {
  return eventually(async () => {
    const events = await hub.client.list(EVENTS, { namespace: ns });
    expect(events.map(({ reason }) => reason)).toEqual(expect.arrayContaining(reasons));
  });
}

async function sharesOf(app: KubeObject) {
  return (await bindingsOf(app)).flatMap(({ spec }) => (spec.withdraw ? [] : spec.shares![0]!.replicas));
}

function claim(ns: string): KubeObject {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  return { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data", namespace: ns }, spec };
}

afterAll(restoreFleet);

describe.concurrent("work that stays unhealthy", () => {
  test("moves, says why, and stays where it went", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    const old = await troupe.add("a");
    const app = await placeProven(following(ns, troupe), configMap(ns));
    const next = await troupe.add("b");
    old.setHealthy(false);
    await settlesOn(app, next);
    await ready(app);
    await statusSays(app, [`${old.name}: Moved: `, "stayed unhealthy"]);
    await hasEvents(ns, "MoveDue", "FailingOver", "Moved");
    old.setHealthy(true);
    await staysOn(app, next);
    expect(await hub.cli("explain", ...naming(app))).toMatch(/-a +passed over .*has failed on it lately/);
  });

  test("does not move for a bad revision, and says so", async ({ ns }) => {
    const web = deployment(ns);
    const clusters = { names: ["member-?"], count: 1 };
    const app = await placeProven(placement(ns, { resources: selecting(web), clusters, failover }), web);
    const [host] = await boundTo(app);
    await hub.apply(JSON.parse(JSON.stringify(web).replace(/"image":"[^"]*"/, '"image":"broken"')));
    await statusSays(app, [`${host}: NotMoved: `, "may be the cause"]);
    await staysOn(app, { name: host! });
    await hub.apply(web);
    await ready(app);
    expect(await (host === member1.name ? member2 : member1).find(web)).toBeUndefined();
  });

  test("does not move for a revision that was healthy only for a moment", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    const host = await troupe.add("a");
    const app = await placeProven(following(ns, troupe), configMap(ns));
    await troupe.add("b");
    await hub.apply(configMap(ns, "settings", { value: "crashes soon" }));
    await eventually(async () => expect((await bindingsOf(app))[0]!.status).toHaveProperty("proving"));
    host.setHealthy(false);
    await statusSays(app, [`${host.name}: NotMoved: `, "may be the cause"]);
    await staysOn(app, host);
  });

  test("moves after an edit only once the edit is healthy on another member", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    const web = withSpec(deployment(ns), { replicas: 5 });
    const [sick, other] = [await troupe.add("a"), await troupe.add("b")];
    const spec = { resources: selecting(web), ...WEIGHTED, failover: { unhealthyFor: "1h" } };
    const app = await placeProven(following(ns, troupe, { count: 2 }, spec), web);
    const next = await troupe.add("c");
    for (const member of [sick, other]) member.setHealthy(false);
    await hub.apply(withSpec(web, { minReadySeconds: 1 }));
    await statusSays(app, ["may be the cause"]);
    await hub.apply(withSpec(app, { failover }));
    await staysOn(app, sick, other);
    other.setHealthy(true);
    await settlesOn(app, other, next);
    expect((await sharesOf(app)).sort((a, b) => a - b)).toEqual([2, 3]);
  });

  test("stays when it fails on most of its members at once", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    const pair = await troupe.addAll("a", "b");
    const app = await placeProven(following(ns, troupe, { count: 2 }), configMap(ns));
    await troupe.add("c");
    for (const member of pair) member.setHealthy(false);
    await statusSays(app, ["fails on most members"]);
    await staysOn(app, ...pair);
  });

  test("gives its replicas to the others, and has them back when it can run them", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    const web = withSpec(deployment(ns), { replicas: 6 });
    const [sick, ...rest] = await troupe.addAll("a", "b", "c");
    const spec = { resources: selecting(web), clusters: troupe.clusters, failover, ...WEIGHTED };
    const app = await placeProven(placement(ns, spec), web);
    sick!.setHealthy(false);
    await eventually(async () => expect(await sharesOf(app)).toEqual([3, 3]));
    await eventually(() => expect(puts(sick!)).toBe(2));
    expect(await sharesOf(app)).toEqual([2, 3, 3]);
    await settlesOn(app, ...rest);
    sick!.setHealthy(true);
    await eventually(async () => expect(await sharesOf(app)).toEqual([2, 2, 2]));
    await ready(app);
  });

  test("waits while the placement is suspended", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    const old = await troupe.add("a");
    const app = await placeProven(following(ns, troupe), configMap(ns));
    const next = await troupe.add("b");
    await hub.cli("suspend", ...naming(app));
    old.setHealthy(false);
    await statusSays(app, ["NotMoved", "because the placement is suspended"]);
    await staysOn(app, old);
    await hub.cli("resume", ...naming(app));
    await settlesOn(app, next);
  });
});

describe.concurrent("a preferred member", () => {
  test("gets the work when it joins, after an outage and after a drain, each after the set time", async ({
    ns,
  }) => {
    await using troupe = new Troupe(ns);
    await using bystanders = new Troupe(`x${ns}`);
    await bystanders.addAll("a", "b");
    const guest = await troupe.add("a");
    const clusters = preferring({ name: `${ns}-home` }, "20s");
    const app = await placeProven(
      following(ns, troupe, clusters, { failover: { after: "2s" } }),
      configMap(ns),
    );
    await statusSays(app, ["preferred names no member"]);
    const home = await troupe.add("home");
    const returns = async () => {
      await statusSays(app, [`${home.name}: ReturnDue: `]);
      await staysOn(app, guest);
      await settlesOn(app, home);
    };
    await returns();
    home.cutOff();
    await settlesOn(app, guest);
    await statusSays(app, ["ReturnWaits", "unreachable"]);
    await home.connect();
    await returns();
    await hub.patch(memberCluster(home.name), { spec: { taints: [{ key: "x", effect: "NoExecute" }] } });
    await settlesOn(app, guest);
    await staysOn(app, guest);
    await hub.patch(memberCluster(home.name), { spec: { taints: null } });
    await returns();
    await hasEvents(ns, "ReturnDue", "Returning");
  });

  test("on which the work still fails is tried ever more seldom, and the good copy stays", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    const [home, guest] = [await troupe.add("a"), await troupe.add("b")];
    const app = await placeProven(following(ns, troupe, preferring(home)), configMap(ns));
    expect(await boundTo(app)).toEqual([home.name]);
    home.setHealthy(false);
    await eventually(() => expect(puts(home)).toBe(3), 120_000);
    await settlesOn(app, guest);
    await statusSays(app, ["MoveCalledOff", "3 failures here"]);
    await staysOn(app, guest);
    expect(guest.orders).toEqual(["put"]);
    home.setHealthy(true);
    await settlesOn(app, home);
  });

  test("loses and regains work with volumes only when a person approves", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    const [home, guest] = [await troupe.add("a"), await troupe.add("b")];
    const spec = { resources: selecting(claim(ns)) };
    const app = await placeProven(following(ns, troupe, preferring(home), spec), claim(ns));
    home.setHealthy(false);
    for (const [from, to] of [
      [home, guest],
      [guest, home],
    ] as const) {
      await hub.seesCondition(app, "Scheduled", { status: "False", reason: "MoveHeld" });
      await staysOn(app, from);
      await hub.cli("approve", ...naming(app), "--yes");
      await settlesOn(app, to);
      home.setHealthy(true);
    }
  });
});

test("stand-ins that fail too are called off, three at most, and a new leader tries no more", async ({
  ns,
}) => {
  await using troupe = new Troupe(ns);
  const old = await troupe.add("a");
  const app = await placeProven(following(ns, troupe), configMap(ns));
  const others = await troupe.addAll("b", "c", "d", "e", "f");
  for (const member of troupe.members) member.setHealthy(false);
  await eventually(() => expect(others.filter(puts)).toHaveLength(2));
  await hub.agent.stop("SIGKILL");
  await hub.agent.start();
  await Promise.all(troupe.members.map((member) => member.connect()));
  await eventually(() => expect(others.filter(puts)).toHaveLength(3), 120_000);
  await statusSays(app, ["NotMoved", "too within a day"]);
  await staysOn(app, old);
  expect(others.map(puts).sort((a, b) => a - b)).toEqual([0, 0, 1, 1, 1]);
  expect(old.orders).toEqual(["put"]);

  for (const member of others) member.setHealthy(true);
  await hub.cli("rebalance", ...naming(app));
  await ready(app);
  expect(await boundTo(app)).not.toContain(old.name);
});
