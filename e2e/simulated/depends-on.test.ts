import { describe, expect, onTestFinished } from "vitest";
import { withSpec } from "../harness/applying.ts";
import { FaultProxy } from "../harness/fault-proxy.ts";
import { hub, member1, member2 } from "../harness/fleet.ts";
import { bindingOf, configMap, deployment, placement, selecting } from "../harness/objects.ts";
import { recordJournal } from "../harness/ordering.ts";
import { statusSays } from "../harness/reports.ts";
import { awaitsApproval, completes, letThrough, rolloutCommand, staged } from "../harness/rollouts.ts";
import { place, ready, restoreFleet, SETTLING_MS } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { throughout } from "../harness/waiting.ts";

/** The placement `db` of a Deployment, and `app` of the ConfigMaps, which depends on it. */
function pair(ns: string) {
  const server = deployment(ns, "db");
  const db = placement(ns, { resources: selecting(server) }, "db");
  return { server, db, settings: configMap(ns), app: placement(ns, { dependsOn: ["db"] }) };
}

const stays = (check: () => Promise<unknown>) => throughout(SETTLING_MS, check);

describe.concurrent("a placement with dependsOn", () => {
  test("waits on each member until the other exists, is placed there and is healthy", async ({ ns }) => {
    const { server, db, settings, app } = pair(ns);
    await hub.apply(settings, withSpec(app, { clusters: { names: ["member-?"] } }));
    await statusSays(app, ["member-1", "Waiting", `${ns}/db, which does not exist`]);
    await hub.apply(deployment(ns, "db", "broken"), db);
    await statusSays(app, ["member-1", "not up to date and healthy"], ["member-2", "is not placed on"]);
    expect(await member1.find(settings)).toBeUndefined();

    await hub.apply(server);
    await member1.sees(settings);
    await stays(async () => expect(await member2.find(settings)).toBeUndefined());
    await hub.apply(withSpec(db, { clusters: { names: ["member-?"] } }));
    await ready(app);
  });

  test("holds an update and its removals, but stays Ready without one and repairs drift", async ({ ns }) => {
    const { server, db, settings, app } = pair(ns);
    const old = configMap(ns, "old");
    await place(db, server);
    await place(app, settings, old);
    await hub.apply(deployment(ns, "db", "broken"));
    await hub.seesCondition(db, "Ready", { status: "False" });
    await stays(() => ready(app));

    const edited = configMap(ns, "settings", { value: "2" });
    await hub.apply(edited);
    await hub.delete(old);
    await hub.seesCondition(app, "Ready", { status: "False", reason: "Waiting" });
    await member1.exempt.delete(settings);
    await member1.sees(settings, { data: settings.data });
    await stays(() => member1.get(old));

    await hub.apply(server);
    await member1.sees(edited, { data: edited.data });
    await member1.loses(old);
    await ready(app);
  });

  test("waits on each member for the other's rollout to reach it, but not for what was undone", async ({
    ns,
  }) => {
    const { server, settings } = pair(ns);
    const db = staged(ns, { rest: { approval: true } }, { resources: selecting(server) });
    const app = placement(ns, { dependsOn: [db.metadata.name], clusters: { names: ["member-?"] } }, "shop");
    await hub.apply(server, db);
    await letThrough(db, 1);
    await place(app, settings);
    const [first, second] = [recordJournal(ns), recordJournal(ns, member2)];
    await hub.apply(deployment(ns, "db", "db:2"));
    await hub.apply(configMap(ns, "settings", { value: "2" }));
    await awaitsApproval(db, 2);
    await member1.sees(settings, { data: { value: "2" } });
    expect([first(), second()]).toEqual([["+db", "+settings"], []]);
    await letThrough(db, 2);
    await ready(app);
    expect(second()).toEqual(["+db", "+settings"]);

    await completes(db, 2);
    expect(await rolloutCommand("undo", db)).toMatchObject({ status: 0 });
    await letThrough(db, 1);
    await hub.apply(configMap(ns, "settings", { value: "3" }));
    await member2.sees(settings, { data: { value: "3" } });
  });

  test("reports a cycle on all who are in it, which holds up no deletion", async ({ ns }) => {
    const { server, db, settings, app } = pair(ns);
    await place(db, server);
    await place(app, settings);
    await hub.apply(withSpec(db, { dependsOn: ["app"] }));
    for (const one of [app, db]) await hub.seesCondition(one, "Ready", { reason: "DependsOnCycle" });
    await hub.apply(db);
    await ready(app);

    await hub.apply(withSpec(db, { dependsOn: ["app"] }));
    for (const one of [db, app]) await hub.delete(one);
    await member1.loses(server, settings);
  });

  test("lets the other go once it no longer names it", async ({ ns }) => {
    const { server, db, settings, app } = pair(ns);
    await place(db, server);
    await place(app, settings);
    await hub.delete(db);
    await hub.seesCondition(bindingOf(db), "Applied", { reason: "Waiting" });
    await hub.apply(placement(ns));
    await member1.loses(server);
    await ready(app);
  });
});

test("removal goes in reverse, also across a restart of the hub agent", async ({ ns }) => {
  const { server, db, settings, app } = pair(ns);
  await place(db, server);
  await place(app, settings);
  await member1.exempt.patch(settings, { metadata: { finalizers: ["example.com/slow"] } });
  await hub.delete(db);
  await hub.loses(db);
  await hub.seesCondition(bindingOf(db), "Applied", { reason: "Waiting" });
  expect(await hub.cli("status", "db", "-n", ns)).toContain(`until Placement ${ns}/app has left`);

  await hub.delete(app);
  await hub.loses(app);
  await hub.restartAgent();
  await restoreFleet();
  await stays(() => member1.get(server));
  await member1.exempt.patch(settings, { metadata: { finalizers: null } });
  await member1.loses(settings, server);
  await hub.loses(bindingOf(db), bindingOf(app));
});

test("a placement waits for a workload of the other that has yet to get its share", async ({ ns }) => {
  const proxy = await FaultProxy.before(hub);
  onTestFinished(async () => {
    await hub.agent.stop();
    proxy[Symbol.dispose]();
    await restoreFleet();
  });
  await hub.restartAgent({ server: proxy.url });
  await restoreFleet();
  const { server, settings, app } = pair(ns);
  await place(
    placement(ns, { resources: [{ kind: "Deployment" }], replicas: { mode: "Divide" } }, "db"),
    server,
  );
  await place(app, settings);
  const journal = recordJournal(ns);
  proxy.inject(({ method, url }) =>
    method !== "GET" && url.includes("/resourcebindings/") ? { status: 500 } : undefined,
  );
  await hub.apply(deployment(ns, "cache"));
  await hub.apply(configMap(ns, "settings", { value: "2" }));
  await stays(async () => expect(journal()).toEqual([]));
  proxy.heal();
  await member1.sees(settings, { data: { value: "2" } });
  expect(journal()).toEqual(["+cache", "+settings"]);
});
