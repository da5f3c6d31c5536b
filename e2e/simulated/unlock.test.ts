import { valueAt } from "@fleetward/shared/data/json";
import { liftsIn } from "@fleetward/shared/guard/unlocked";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { afterAll, afterEach, beforeAll, describe, expect } from "vitest";
import { boundTo, namesOf, settlesOn, Troupe } from "../harness/acting-member.ts";
import { hub, member1, member2, spare } from "../harness/fleet.ts";
import {
  appliedBindingOf,
  bindingOf,
  configMap,
  deployment,
  MEMBER_GUARD,
  object,
  placement,
  secret,
  selecting,
} from "../harness/objects.ts";
import { naming } from "../harness/reports.ts";
import { agentOf } from "../harness/simulated/current.ts";
import { sleep } from "../harness/sleep.ts";
import { joinSpare, resetSpare } from "../harness/spare.ts";
import { place, ready, restoreFleet } from "../harness/steps.ts";
import { EDIT, keep, killBoth, ORIGINAL } from "../harness/stored-copies.ts";
import { test } from "../harness/test.ts";
import { hubSeesUnlock, lock, unlock } from "../harness/unlocking.ts";
import { eventually, throughout } from "../harness/waiting.ts";

const MINUTE = 60_000;

function stays(item: KubeObject, fields: object, site = member1) {
  return throughout(5000, async () => expect(await site.get(item)).toMatchObject(fields));
}

function returns(item: KubeObject, site = member1) {
  return eventually(async () => expect((await site.get(item)).data).toEqual(item.data));
}

async function lifted(ns: string, site = spare) {
  return liftsIn(await site.get(MEMBER_GUARD[0]))?.has(`${ns}/app`);
}

afterEach(() => restoreFleet());

test("edits stay and show on the hub, and at the end they are undone and still shown", async ({ ns }) => {
  const [edited, deleted, login] = [
    configMap(ns),
    configMap(ns, "deleted"),
    secret(ns, "login", { password: "old-password" }),
  ];
  const app = await place(
    placement(ns, { resources: selecting(edited, deleted, login) }),
    edited,
    deleted,
    login,
  );
  expect(await unlock(app, "2m")).toContain("is unlocked on this member until");
  await member1.patch(edited, { data: { value: "edited", extra: "x" } });
  await member1.patch(login, { data: { password: btoa("new-password") } });
  await member1.delete(deleted);

  const changes = [
    { object: `ConfigMap ${ns}/deleted`, action: "Deleted" },
    { object: `ConfigMap ${ns}/settings`, action: "Added", path: "/data/extra", to: '"x"' },
    {
      object: `ConfigMap ${ns}/settings`,
      action: "Changed",
      path: "/data/value",
      from: '"1"',
      to: '"edited"',
    },
    { object: `Secret ${ns}/login`, action: "Changed", path: "/data/password" },
  ];
  expect((await hubSeesUnlock(app, { phase: "Unlocked", changedObjects: 3 })).changes).toEqual(changes);
  await hub.seesCondition(bindingOf(app), "Unlocked");
  await hub.seesCondition(app, "Ready", { status: "False", reason: "Unlocked" });
  await stays(edited, EDIT);
  expect(await member1.find(deleted)).toBeUndefined();

  await sleep(2 * MINUTE);
  for (const item of [edited, deleted, login]) await returns(item);
  await ready(app);
  await hub.seesCondition(bindingOf(app), "Unlocked", { status: "False" });
  expect((await hubSeesUnlock(app, { phase: "Ended" })).changes).toEqual(changes);
  expect(await hub.cli("status", ...naming(app))).toContain(
    `ConfigMap ${ns}/settings: changed /data/value from "1" to "edited"`,
  );
});

test("the hub's changes and removals wait, and a fix that was carried to the hub is never taken away", async ({
  ns,
}) => {
  const [fixed, dropped, added] = [configMap(ns), configMap(ns, "dropped"), configMap(ns, "new")];
  const app = await place(placement(ns), fixed, dropped, configMap(ns, "other"));
  await unlock(app);
  await member1.patch(fixed, EDIT);
  await hub.apply(configMap(ns, "settings", { value: "edited", more: "1" }), added);
  await hub.delete(dropped);
  await hubSeesUnlock(app, {
    changes: [{ path: "/data/value", from: '"1"' }],
    waiting: ["dropped", "new", "settings"].map((name) => `ConfigMap ${ns}/${name}`),
  });
  await hub.seesCondition(app, "Ready", {
    message: expect.stringContaining("3 objects wait for the unlock to end"),
  });
  expect((await member1.get(fixed)).data).toEqual(EDIT.data);
  expect(await member1.find(added)).toBeUndefined();
  await member1.get(dropped);

  const writes = member1.recordWrites();
  expect(await lock(app)).toContain("changed /data/value");
  await member1.sees(fixed, { data: { value: "edited", more: "1" } });
  await member1.loses(dropped);
  await ready(app);
  expect(
    writes().filter(({ uri }) => uri.includes("/configmaps/settings?fieldManager=fleetward&")),
  ).toHaveLength(1);
});

test("other placements are still repaired, and so is an object that one of them shares", async ({ ns }) => {
  const [own, shared, others] = [configMap(ns, "own"), configMap(ns, "shared"), configMap(ns, "others")];
  const app = await place(placement(ns, { resources: selecting(own, shared) }), own, shared);
  const other = await place(placement(ns, { resources: selecting(shared, others) }, "other"), others);
  expect(await unlock(app)).toContain(`ConfigMap ${ns}/shared stays guarded`);
  for (const item of [own, shared, others]) await member1.patch(item, EDIT);
  for (const item of [shared, others]) await returns(item);
  await stays(own, EDIT);

  await unlock(other);
  await member1.patch(shared, { data: { extra: "x" } });
  await stays(shared, { data: { extra: "x" } });
  await lock(app);
  await returns(shared);
  await lock(other);
});

test("what controllers add stays, and so does what a person had added before", async ({ ns }) => {
  const item = configMap(ns);
  const add = (manager: string, key: string, value = "x") =>
    member1.client.patch(
      { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps", namespaced: true },
      item.metadata,
      { data: { [key]: value } },
      { manager },
    );
  const app = await place(placement(ns), item);
  await add("operator", "first");
  await add("kubectl-edit", "before");
  await unlock(app);
  await add("operator", "second");
  await add("kubectl-edit", "during");
  await add("some-desktop-app", "clicked");
  await lock(app);
  await returns(configMap(ns, "settings", { value: "1", first: "x", second: "x", before: "x" }));
});

test("an object that was made anew by hand is taken back, and a claim is never deleted", async ({ ns }) => {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const [item, claim] = [configMap(ns), object("v1", "PersistentVolumeClaim", `${ns}/data`, { spec })];
  const app = placement(ns, { resources: selecting(item, claim) });
  await hub.apply(item, claim, app);
  await member1.patchSubresource(await member1.sees(claim), "status", { status: { phase: "Bound" } });
  await ready(app);
  await unlock(app);
  await member1.delete(item);
  await member1.create(configMap(ns, "settings", { value: "2", extra: "x" }));
  const { metadata } = await member1.patch(claim, {
    metadata: { labels: { by: "hand" } },
    spec: { volumeName: "rescued" },
  });
  await lock(app);
  await returns(item);
  await ready(app);
  const after = await member1.get(claim);
  expect(after).toMatchObject({ metadata: { uid: metadata.uid }, spec: { volumeName: "rescued" } });
  expect(after.metadata.labels).not.toHaveProperty("by");
  expect((await hubSeesUnlock(app, { phase: "Ended" })).changes).toContainEqual({
    object: `ConfigMap ${ns}/settings`,
    action: "Replaced",
  });
});

test("under drift: Report, the edits stay after the unlock and keep the member from being Ready", async ({
  ns,
}) => {
  const app = await place(placement(ns, { apply: { drift: "Report" } }), configMap(ns));
  await unlock(app);
  await member1.patch(configMap(ns), { data: { extra: "x" } });
  await lock(app);
  await member1.restartAgent();
  await hub.seesCondition(app, "Ready", { status: "False", reason: "Drifted" });
  await stays(configMap(ns), { data: { extra: "x" } });
});

test("an unlocked member holds up its stage of a rollout, which does not time out", async ({ ns }) => {
  const stages = [
    { name: "first", clusters: { names: ["member-1"] } },
    { name: "second", clusters: { names: ["member-2"] } },
  ];
  const spec = {
    resources: [{ kind: "Deployment" }],
    clusters: { names: ["member-?"] },
    rollout: { stages, timeout: "30s" },
  };
  const app = await place(placement(ns, spec), deployment(ns));
  const imageOn = async (site = member2) =>
    valueAt(await site.get(deployment(ns)), "spec", "template", "spec", "containers", "0", "image");
  await unlock(app);
  await hub.apply(deployment(ns, "web", "shop:2"));
  await hubSeesUnlock(app, { waiting: [`Deployment ${ns}/web`] });
  await throughout(MINUTE, async () => expect(await imageOn()).toBe("shop:1"));
  await lock(app);
  await eventually(async () => expect(await imageOn()).toBe("shop:2"));
});

test("a move that has begun orders no removal until the old copy is locked again", async ({ ns }) => {
  await using troupe = new Troupe(ns);
  const preferred = { ...troupe.clusters, returnAfter: "20s" };
  const clusters = { names: [member1.name, ...troupe.clusters.names], count: 1, preferred };
  const app = await place(placement(ns, { clusters }), configMap(ns));
  const home = await troupe.add("home");
  await settlesOn(app, member1, home);
  await unlock(app);
  await throughout(MINUTE, async () => expect(await boundTo(app)).toEqual(namesOf([member1, home])));
  await hub.seesCondition(bindingOf(app), "Scheduled", {
    message: expect.stringContaining("its copy is unlocked"),
  });
  await lock(app);
  await settlesOn(app, home);
});

test("the command refuses what it cannot do, and says what would work", async ({ ns }) => {
  const app = await place(placement(ns), configMap(ns));
  await place(placement(ns, {}, "other"));
  const refusal = async (...args: string[]) => {
    const { status, stderr } = await member1.tryCli("member", ...args);
    expect(status).not.toBe(0);
    return stderr;
  };
  expect(await refusal("unlock", "-n", ns)).toContain(`app -n ${ns}, other -n ${ns}`);
  expect(await refusal("unlock", "missing", "-n", ns)).toContain("no such placement");
  expect(await refusal("unlock", ...naming(app), "--for=25h")).toContain("from 10s to 1d");
  expect(await refusal("lock", "-n", ns)).toContain("no placement is unlocked");
  expect((await hub.tryCli("member", "unlock")).stderr).toContain("choose the member");
  expect(await lock(app)).toContain("is not unlocked");
});

describe("on a member that is cut off", () => {
  beforeAll(() => joinSpare());
  afterEach(async () => {
    agentOf("spare").skewMs = 0;
    if (!spare.agent.process.running) await spare.agent.start();
  });
  afterAll(() => resetSpare());

  test("it lasts through restarts, ends by itself, and the hub learns of it afterwards", async ({ ns }) => {
    const [edited, deleted] = [configMap(ns), configMap(ns, "deleted")];
    const app = await keep(ns, "app", [edited, deleted]);
    await killBoth();
    await unlock(app, "5m", spare);
    expect(await lifted(ns)).toBe(true);
    await spare.patch(edited, { data: { value: "edited", extra: "x" } });
    await spare.delete(deleted);

    const writes = spare.recordWrites();
    await spare.agent.start();
    await stays(edited, EDIT, spare);
    await spare.restartAgent();
    await stays(edited, EDIT, spare);
    expect(writes().filter(({ uri }) => uri.includes("validatingadmissionpolic"))).toEqual([]);
    await sleep(5 * MINUTE);
    for (const item of [edited, deleted]) await returns(item, spare);
    expect(await lifted(ns)).toBe(false);

    await spare.restartAgent();
    await hub.agent.start();
    const changes = [{ action: "Deleted" }, { action: "Added" }, { action: "Changed", from: '"1"' }];
    await hubSeesUnlock(app, { phase: "Ended", changedObjects: 2, changes }, "spare");
    await ready(app);
  });

  test("an agent that was down for all of it records the edits and undoes them", async ({ ns }) => {
    const app = await keep(ns, "app", [configMap(ns)]);
    await spare.agent.stop("SIGKILL");
    await unlock(app, "1h", spare);
    await spare.patch(configMap(ns), { data: { extra: "x" } });
    await lock(app, spare);
    expect(await lifted(ns)).toBe(false);
    await spare.agent.start();
    await returns(configMap(ns), spare);
    await hubSeesUnlock(app, { phase: "Ended", changes: [{ path: "/data/extra" }] }, "spare");
  });

  test.for([-3, 3])(
    "a jump of the agent's clock by %i hours does not move the end of an extended unlock",
    async (hours, { ns }) => {
      const app = await keep(ns, "app", [configMap(ns)]);
      await unlock(app, "1m", spare);
      await spare.patch(configMap(ns), EDIT);
      await unlock(app, "4m", spare);
      agentOf("spare").skewMs = hours * 60 * MINUTE;
      await sleep(3 * MINUTE);
      await stays(configMap(ns), EDIT, spare);
      await sleep(MINUTE);
      await spare.sees(configMap(ns), ORIGINAL);
      expect(valueAt(await spare.get(appliedBindingOf(app)), "status", "unlocks")).toHaveLength(1);
    },
  );

  test("a leave during an unlock releases the objects with their edits", async ({ ns }) => {
    const app = await keep(ns, "app", [configMap(ns)]);
    await unlock(app, "1m", spare);
    await spare.patch(configMap(ns), EDIT);
    await spare.cli("member", "leave", "--yes");
    await sleep(2 * MINUTE);
    expect(await spare.get(configMap(ns))).toMatchObject(EDIT);
    for (const gone of [...MEMBER_GUARD, appliedBindingOf(app)])
      expect(await spare.find(gone)).toBeUndefined();
  });
});
