import { ANNOTATION, API_VERSION } from "@fleetward/shared/api/names";
import { REGISTRY } from "@fleetward/sim/world/charts";
import { afterEach, expect } from "vitest";
import { hub, member1 } from "../harness/fleet.ts";
import { configMap, deployment, object, placement } from "../harness/objects.ts";
import { annotated, asHook, inWave, job, recordJournal } from "../harness/ordering.ts";
import { statusSays } from "../harness/reports.ts";
import { world } from "../harness/simulated/current.ts";
import { finish, running, slowHook } from "../harness/simulated/hooks.ts";
import { sleep } from "../harness/sleep.ts";
import { atRest, place, ready, restoreFleet, SETTLING_MS } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { throughout } from "../harness/waiting.ts";

afterEach(() => {
  world.charts.isStuck = false;
  return restoreFleet();
});

/** Longer than a restarted hub waits for its charts. */
const PAST_PATIENCE_MS = 15_000;

function chart(ns, objects, values = {}) {
  const source = { oci: `${REGISTRY}/app`, version: "1" };
  return object(API_VERSION, "Chart", `${ns}/app`, { spec: { source, values: { objects, ...values } } });
}

const app = (ns, spec = {}, name = "app") => placement(ns, { resources: [{ kind: "Chart" }], ...spec }, name);
const web = (ns, version) => deployment(ns, "web", `shop:${version}`);
const keeps = (journal, ...entries) => throughout(5 * SETTLING_MS, () => expect(journal()).toEqual(entries));

async function restartWithSlowChart(by) {
  world.charts.isStuck = true;
  await hub.restartAgent();
  await sleep(PAST_PATIENCE_MS);
  await hub.seesCondition(by, "Ready", { status: "False" });
}

test.for(["runs", "has failed"])(
  "an update waits for a migration that %s, while a restarted hub has yet to render the chart",
  async (state, { ns }) => {
    const migrate = slowHook(ns, "migrate", "pre-upgrade");
    const by = await place(app(ns), chart(ns, { web: web(ns, 1), migrate }));
    const journal = recordJournal(ns);
    await hub.apply(chart(ns, { web: web(ns, 2), migrate }));
    await (state === "runs" ? running(migrate) : finish(migrate, "Failed"));
    await restartWithSlowChart(by);
    await keeps(journal, "+migrate");
    world.charts.isStuck = false;
    if (state === "runs") {
      await finish(migrate, "Complete");
      await ready(by);
      await keeps(journal, "+migrate", "+web");
    } else await hub.seesCondition(by, "Ready", { reason: "HookFailed" });
  },
);

test("a wave waits for the one before, while a restarted hub has yet to render the chart", async ({ ns }) => {
  const objects = (image, version) => ({
    db: inWave(-1, deployment(ns, "db", image)),
    web: web(ns, version),
  });
  const by = await place(app(ns), chart(ns, objects("db:1", 1)));
  const journal = recordJournal(ns);
  await hub.apply(chart(ns, objects("broken", 2)));
  await statusSays(by, ["for wave -1"]);
  await restartWithSlowChart(by);
  await keeps(journal, "+db");
  world.charts.isStuck = false;
  await hub.apply(chart(ns, objects("db:2", 2)));
  await ready(by);
  await keeps(journal, "+db", "+db", "+web");
});

test("no hook runs for a chart that fails through restarts of both agents, and its delete hook still does", async ({
  ns,
}) => {
  const hook = (event) => asHook(event, job(ns, event), { policy: "hook-succeeded" });
  const objects = { web: web(ns, 1), a: hook("pre-install"), b: hook("pre-upgrade"), c: hook("pre-delete") };
  const by = await place(app(ns), chart(ns, objects));
  await atRest();
  const journal = recordJournal(ns);
  await hub.apply(chart(ns, objects, { fail: true }));
  for (const site of [hub, member1]) {
    await site.restartAgent();
    await restoreFleet();
    await keeps(journal);
  }
  await hub.apply(chart(ns, objects));
  await ready(by);
  await keeps(journal);
  await hub.delete(chart(ns, {}));
  await member1.loses(web(ns, 1));
  expect(journal()[0]).toBe("+pre-delete");
});

test.for([undefined, {}])(
  "an update waits for a migration that the Chart may not carry, with the rollout %j",
  async (rollout, { ns }) => {
    const carrying = (kinds, objects) => annotated(chart(ns, objects), { [ANNOTATION.kinds]: kinds });
    const by = await place(app(ns, { rollout }), carrying("Deployment.apps", { web: web(ns, 1) }));
    const journal = recordJournal(ns);
    const objects = { web: web(ns, 2), migrate: asHook("pre-upgrade", job(ns, "migrate")) };
    await hub.apply(carrying("Deployment.apps", objects));
    await statusSays(by, ["NotAllowed", `Job ${ns}/migrate`]);
    await keeps(journal);
    await hub.apply(carrying("Deployment.apps,Job.batch", objects));
    await member1.sees(web(ns, 2), { spec: web(ns, 2).spec });
    await ready(by);
    expect(journal()).toEqual(["+migrate", "+web"]);
  },
);

test("a dependent waits while the other's chart is being rendered", async ({ ns }) => {
  await place(app(ns, {}, "db"), chart(ns, { web: web(ns, 1) }));
  const by = await place(placement(ns, { dependsOn: ["db"] }), configMap(ns));
  const journal = recordJournal(ns);
  world.charts.isStuck = true;
  await hub.apply(chart(ns, { web: web(ns, 2) }));
  await hub.apply(configMap(ns, "settings", { value: "2" }));
  await keeps(journal);
  world.charts.isStuck = false;
  await ready(by);
  expect(journal()).toEqual(["+web", "+settings"]);
});

test("a chart moves to another placement with no hook", async ({ ns }) => {
  const hooks = ["pre-install", "pre-upgrade", "pre-delete"].map((event) => asHook(event, job(ns, event)));
  const from = await place(
    app(ns, {}, "from"),
    chart(ns, { web: web(ns, 1), ...Object.fromEntries(hooks.entries()) }),
  );
  const journal = recordJournal(ns);
  world.charts.isStuck = true;
  await hub.apply(app(ns, { clusters: { names: ["member-?"] } }, "to"));
  await hub.restartAgent();
  await hub.delete(from);
  await throughout(PAST_PATIENCE_MS, () => expect(journal()).toEqual([]));
  world.charts.isStuck = false;
  await ready(app(ns, {}, "to"));
  await atRest();
  expect(journal().filter((entry) => entry !== "+web")).toEqual([]);
});
