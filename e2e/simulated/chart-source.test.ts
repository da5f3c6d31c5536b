import { API_VERSION, HUB_NAMESPACE, LABEL } from "@fleetward/shared/api/names";
import { SECRETS } from "@fleetward/shared/kube/resource";
import { REGISTRY } from "@fleetward/sim/world/charts";
import { afterEach, describe, expect } from "vitest";
import { runs, sized } from "../harness/dividing.ts";
import { hub, member1, member2, members } from "../harness/fleet.ts";
import {
  bindingOf,
  clusterPlacement,
  configMap,
  deployment,
  deploymentUsing,
  memberCluster,
  object,
  placement,
  secret,
  widgetCrd,
  withMetadata,
} from "../harness/objects.ts";
import { asHook, job, recordJournal } from "../harness/ordering.ts";
import { only, override } from "../harness/overriding.ts";
import { approve, naming } from "../harness/reports.ts";
import { awaitsApproval, completes, letThrough, staged } from "../harness/rollouts.ts";
import { world } from "../harness/simulated/current.ts";
import { sleep } from "../harness/sleep.ts";
import { atRest, place, ready, restoreFleet, SETTLING_MS } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { eventually, throughout } from "../harness/waiting.ts";

afterEach(() => {
  Object.assign(world.charts, { isDown: false, isStuck: false, pushes: 0 });
  return restoreFleet();
});

const BOTH = { clusters: { names: ["member-?"] } };

function chart(ns, objects, { version = "1", values = {}, ...spec } = {}) {
  const source = { oci: `${REGISTRY}/app`, version };
  return object(API_VERSION, "Chart", `${ns}/app`, {
    spec: { source, values: { objects, ...values }, ...spec },
  });
}

const app = (ns, spec = {}) => placement(ns, { resources: [{ kind: "Chart" }], ...BOTH, ...spec });
const versioned = (ns) => configMap(ns, "settings", { value: "$ARCHIVE" });
const login = (ns) => object("v1", "Secret", `${ns}/login`, { data: { password: "$GENERATED" } });
const has = (site, ns, value) => site.sees(configMap(ns), { data: { value } });
const isReady = async (by) =>
  JSON.parse((await hub.tryCli("status", ...naming(by), "-o", "json")).stdout)[0].ready;

async function restartHub() {
  await hub.restartAgent();
  await restoreFleet();
}

test("members with equal inputs share one rendering, and a member's values reach it alone", async ({
  ns,
}) => {
  const before = world.charts.renderings;
  await place(app(ns), chart(ns, { settings: configMap(ns) }));
  expect(world.charts.renderings - before).toBe(1);
  const data = { value: "for {{cluster.name}}" };
  await hub.apply(override(ns, [{ clusters: only(member2), values: { objects: { settings: { data } } } }]));
  await has(member2, ns, "for member-2");
  await has(member1, ns, "1");
  expect(world.charts.renderings - before).toBe(2);
});

test("a chart's hooks run where its objects change, and not after a restart of the hub", async ({ ns }) => {
  const hooks = Object.fromEntries(
    ["pre-install", "pre-upgrade", "pre-delete"].map((event) => [event, asHook(event, job(ns, event))]),
  );
  const journals = members.map((site) => recordJournal(ns, site));
  const applied = () => journals.map((journal) => journal().filter((entry) => entry.startsWith("+")));
  const by = await place(app(ns), chart(ns, { settings: configMap(ns), ...hooks }));
  const values = { objects: { settings: { data: { value: "2" } } } };
  await hub.apply(override(ns, [{ clusters: only(member2), values }]));
  await has(member2, ns, "2");
  await restartHub();
  await ready(by);
  await hub.delete(by);
  for (const site of members) await site.loses(configMap(ns));
  expect(applied()).toEqual([
    ["+pre-install", "+settings", "+pre-delete"],
    ["+pre-install", "+settings", "+pre-upgrade", "+settings", "+pre-delete"],
  ]);
});

test("a chart is rendered again when its member serves another API", async ({ ns }) => {
  const crd = widgetCrd(`${ns}.example.com`);
  await place(
    app(ns),
    chart(ns, { settings: configMap(ns, "settings", { value: `$HAS ${ns}.example.com/v1/Widget$` }) }),
  );
  await member2.apply(crd);
  await has(member2, ns, "true");
  await has(member1, ns, "false");
});

test("a CRD that a chart prints only while it is not served stays, and another's is left alone", async ({
  ns,
}) => {
  const theirs = widgetCrd(`${ns}.example.com`);
  const crd = withMetadata(theirs, { annotations: { "unless-served": `${ns}.example.com/v1` } });
  await member2.apply(theirs);
  await hub.sees(memberCluster("member-2"), { status: { apis: { [`${ns}.example.com/v1`]: "Widget" } } });
  const by = clusterPlacement(ns, {
    resources: [{ kind: "Chart", namespace: ns }],
    ...BOTH,
    onRemove: "DeleteAll",
  });
  const labels = { [LABEL.clusterWide]: "true" };
  await place(by, withMetadata(chart(ns, { crd, settings: configMap(ns) }), { labels }));
  const uids = await member1.uids(crd);
  await member1.restartAgent();
  await throughout(5 * SETTLING_MS, async () => expect(await member1.uids(crd)).toEqual(uids));
  await ready(by);
  expect((await member2.get(theirs)).metadata.labels).toBeUndefined();
});

test("a hub object that one member's values ask for does not replace the chart's own on the others", async ({
  ns,
}) => {
  const [ours, web] = [configMap(ns, "login", { value: "chart" }), deploymentUsing(ns, "web", "login")];
  await hub.apply(override(ns, [{ clusters: only(member2), values: { objects: { ours: false } } }]));
  await place(app(ns), configMap(ns, "login", { value: "hub" }), chart(ns, { ours, web }));
  await member1.sees(ours, { data: { value: "chart" } });
  await member2.sees(ours, { data: { value: "hub" } });
});

test("what only the defaults print, and no member gets, is no problem", async ({ ns }) => {
  await hub.apply(override(ns, [{ values: { objects: { outside: false } } }]));
  const by = await place(app(ns), chart(ns, { outside: configMap("default", ns), settings: configMap(ns) }));
  await hub.sees(by, { status: { objects: 1 } });
});

test.for([
  [
    "the hub has restarted while its chart fails",
    (ns, objects) => chart(ns, objects, { values: { fail: true } }),
  ],
  ["its values fail there", (ns) => override(ns, [{ clusters: only(member1), values: { fail: true } }])],
])("work with volumes does not leave a member when %s", async ([, breaking], { ns }) => {
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
  const objects = { db: deployment(ns, "db", "db:1", { volumes }) };
  const on = ({ name }) => app(ns, { clusters: { names: [name], count: 1 } });
  await place(on(member1), chart(ns, objects));
  await hub.apply(breaking(ns, objects));
  await restartHub();
  await hub.seesCondition(on(member1), "Ready", { reason: "ChartFailed" });
  await hub.apply(on(member2));
  await throughout(5 * SETTLING_MS, async () =>
    expect(await hub.find(bindingOf(on(member1), "member-2"))).toBeUndefined(),
  );
  await hub.apply(chart(ns, objects), override(ns, [{ values: { fail: false } }]));
  await hub.seesCondition(on(member1), "Ready", { reason: "MoveHeld" });
});

test("a member keeps its replicas while the chart's are not known", async ({ ns }) => {
  const [web, replicas] = [sized(ns, 6), { mode: "Weighted" }];
  await place(app(ns, { replicas }), chart(ns, { web }));
  await hub.apply(chart(ns, { web }, { values: { fail: true } }));
  await restartHub();
  await hub.apply(app(ns, { replicas, clusters: { names: ["member-1"] } }));
  await throughout(5 * SETTLING_MS, () => runs(web, [3, 3]));
  await hub.apply(chart(ns, { web }));
  await member1.sees(web, { spec: { replicas: 6 } });
  await member2.loses(web);
});

test("each member gets only the dependencies that its own rendering names", async ({ ns }) => {
  const web = deploymentUsing(ns, "web", "for-{{cluster.name}}");
  const own = members.map(({ name }) => configMap(ns, `for-${name}`));
  await hub.apply(override(ns, [{ values: { objects: { web } } }]));
  const by = await place(app(ns), ...own, chart(ns, {}));
  await member1.sees(own[0]);
  await member2.sees(own[1]);
  expect([await member1.find(own[1]), await member2.find(own[0])]).toEqual([undefined, undefined]);
  await eventually(async () => expect(await isReady(by)).toBe(true));
});

test("values come from a Secret that a controller owns, which is not sent, and an edit to it is", async ({
  ns,
}) => {
  const ownerReferences = [
    {
      apiVersion: "v1",
      kind: "Namespace",
      name: ns,
      uid: (await hub.uids(object("v1", "Namespace", ns)))[0],
      controller: true,
    },
  ];
  const source = (password) =>
    withMetadata(
      secret(ns, "values", { "values.yaml": `\xEF\xBB\xBF# ours\r\npassword: ${password}\r\n---\r\n` }),
      { ownerReferences },
    );
  const printed = object("v1", "Secret", `${ns}/login`, { data: { password: "$PASSWORD" } });
  const by = app(ns);
  await hub.apply(chart(ns, { printed }, { valuesFrom: [{ kind: "Secret", name: "values" }] }), by);
  await hub.seesCondition(by, "Ready", {
    reason: "ChartFailed",
    message: expect.stringContaining("it is missing"),
  });
  for (const password of ["first", "second"]) {
    await hub.apply(source(password));
    await member1.sees(printed, { data: { password: btoa(password) } });
  }
  expect(await member1.find(source(""))).toBeUndefined();
  await eventually(async () => expect(await isReady(by)).toBe(true));
});

test("a cluster-wide Chart takes values only from what is labelled so too", async ({ ns }) => {
  const wide = (one) => withMetadata(one, { labels: { [LABEL.clusterWide]: "true" } });
  const values = configMap(ns, "values", { "values.yaml": "a: 1" });
  const by = clusterPlacement(ns, { resources: [{ kind: "Chart", namespace: ns }] });
  await hub.apply(
    values,
    wide(chart(ns, { settings: configMap(ns) }, { valuesFrom: [{ kind: "ConfigMap", name: "values" }] })),
    by,
  );
  await hub.seesCondition(by, "Ready", {
    message: expect.stringContaining(`needs the label ${LABEL.clusterWide}`),
  });
  await hub.apply(wide(values));
  await has(member1, ns, "1");
});

test("what a Chart may not carry is reported, and sent to no member, whichever values bring it", async ({
  ns,
}) => {
  const [outside, by] = [
    configMap("default", ns),
    clusterPlacement(ns, { resources: [{ kind: "Chart", namespace: ns }] }),
  ];
  await hub.apply(chart(ns, { outside, settings: configMap(ns) }), by);
  await hub.seesCondition(by, "Ready", { reason: "NotAllowed" });
  await has(member1, ns, "1");
  expect(await member1.find(outside)).toBeUndefined();
});

test("an entry that would omit a Chart stops its member, and does not pass for nothing", async ({ ns }) => {
  const by = app(ns);
  await hub.apply(override(ns, [{ clusters: only(member2), target: { kind: "Chart" }, omit: true }]));
  await hub.apply(chart(ns, { settings: configMap(ns) }), by);
  await has(member1, ns, "1");
  await hub.seesCondition(by, "Ready", {
    reason: "OverrideFailed",
    message: expect.stringContaining("omit does not apply"),
  });
  expect(await member2.find(configMap(ns))).toBeUndefined();
});

describe("a chart that is slow or fails", () => {
  const withSibling = (ns) => app(ns, { resources: [{ kind: "Chart" }, { kind: "ConfigMap" }] });

  test.for([
    ["hangs", { isStuck: true }, {}, "Pending"],
    ["cannot be fetched", { isDown: true }, {}, "ChartFailed"],
    ["does not render", {}, { fail: true }, "ChartFailed"],
  ])(
    "and %s holds up no other object, loses nothing, and is not Ready",
    async ([, state, values, reason], { ns }) => {
      const by = await place(withSibling(ns), chart(ns, { settings: versioned(ns) }));
      Object.assign(world.charts, state);
      await hub.apply(chart(ns, {}, { version: "2", values }), configMap(ns, "sibling"));
      await member1.sees(configMap(ns, "sibling"));
      await hub.seesCondition(by, "Ready", { status: "False", reason });
      await throughout(2 * SETTLING_MS, () => has(member1, ns, "1"));
      await hub.restartAgent();
      await hub.apply(configMap(ns, "later"));
      await member1.sees(configMap(ns, "later"));
      await throughout(2 * SETTLING_MS, () => has(member1, ns, "1"));
      expect(await isReady(by)).toBe(false);

      Object.assign(world.charts, { isDown: false, isStuck: false });
      await hub.apply(chart(ns, { settings: versioned(ns) }, { version: "2" }));
      await eventually(() => has(member1, ns, "2"), 90_000);
      await ready(by);
    },
  );

  test("for one member stops only that one, and its message has no Secret's data", async ({ ns }) => {
    const valuesFrom = [{ kind: "Secret", name: "values", key: "password", path: "password" }];
    const at = (version) => chart(ns, { settings: versioned(ns) }, { version, valuesFrom });
    const by = await place(app(ns), secret(ns, "values", { password: "hunter2-of-mine" }), at("1"));
    await hub.apply(override(ns, [{ clusters: only(member2), values: { fail: true } }]), at("2"));
    await has(member1, ns, "2");
    await hub.seesCondition(by, "Ready", {
      reason: "ChartFailed",
      message: expect.stringMatching(/^on member-2: .*"password":"\*\*\*"/),
    });
    await has(member2, ns, "1");
  });
});

test("a restart needs no registry, follows no moved tag, keeps passwords, and writes nothing to members", async ({
  ns,
}) => {
  const objects = { settings: versioned(ns), login: login(ns) };
  const by = await place(app(ns), chart(ns, objects, { version: "moved" }));
  const { data } = await member1.get(login(ns));
  await atRest();
  world.charts.pushes++;
  world.charts.isDown = true;
  const writes = member1.recordWrites();
  await restartHub();
  await ready(by);
  expect(writes().filter(({ uri }) => uri.includes(ns))).toEqual([]);
  world.charts.isDown = false;
  await hub.apply(chart(ns, objects, { version: "2" }));
  await has(member1, ns, "2, push 1");
  await hub.apply(chart(ns, objects, { version: "moved" }));
  await has(member1, ns, "moved");
  for (const site of members) expect((await site.get(login(ns))).data).toEqual(data);
});

describe("what the hub keeps for a Chart", () => {
  const kept = async (ns) => {
    const all = await hub.client.list(SECRETS, { namespace: HUB_NAMESPACE });
    const record = all.find(({ metadata }) => metadata.annotations?.["fleetward.dev/chart"] === `${ns}/app`);
    return all.filter(({ metadata }) => record && metadata.name.startsWith(record.metadata.name));
  };

  test("can be lost without a password changing", async ({ ns }) => {
    const by = await place(app(ns), chart(ns, { login: login(ns) }));
    const { data } = await member1.get(login(ns));
    await hub.agent.stop();
    for (const one of await kept(ns)) await hub.delete(one);
    await restoreFleet();
    await eventually(async () => expect(await kept(ns)).toHaveLength(2));
    await ready(by);
    expect((await member1.get(login(ns))).data).toEqual(data);
  });

  test("has only the last twenty archives", async ({ ns }) => {
    await hub.apply(app(ns));
    for (let version = 1; version <= 22; version++) {
      await hub.apply(chart(ns, { settings: versioned(ns) }, { version: String(version) }));
      await has(member1, ns, String(version));
    }
    expect(await kept(ns)).toHaveLength(21);
  });
});

test("an object that one member's values turn off is removed there, and a large loss waits for a person", async ({
  ns,
}) => {
  const names = ["a", "b", "c", "d", "e", "f"];
  const by = await place(
    app(ns),
    chart(ns, Object.fromEntries(names.map((name) => [name, configMap(ns, name)]))),
  );
  const without = (...some) =>
    override(ns, [
      { clusters: only(member2), values: { objects: Object.fromEntries(some.map((name) => [name, false])) } },
    ]);
  await hub.apply(without("a"));
  await member2.loses(configMap(ns, "a"));
  await ready(by);
  await hub.apply(without("a", "b", "c", "d", "e"));
  await hub.seesCondition(by, "Ready", { reason: "RemovalHeld" });
  await member2.get(configMap(ns, "b"));
  await sleep(SETTLING_MS);
  await approve(by);
  await member2.loses(configMap(ns, "b"));
  await member1.get(configMap(ns, "a"));
  await hub.delete(chart(ns, {}));
  await member1.loses(...names.map((name) => configMap(ns, name)));
});

test("an object that moves into a slow chart is not deleted on the way", async ({ ns }) => {
  await place(
    app(ns, { resources: [{ kind: "Chart" }, { kind: "ConfigMap" }] }),
    configMap(ns),
    configMap(ns, "other"),
  );
  const uids = await member1.uids(configMap(ns));
  world.charts.isStuck = true;
  await hub.apply(chart(ns, { settings: configMap(ns, "settings", { value: "2" }) }));
  await hub.delete(configMap(ns));
  await sleep(3 * SETTLING_MS);
  world.charts.isStuck = false;
  await has(member1, ns, "2");
  expect(await member1.uids(configMap(ns))).toEqual(uids);
});

test("a chart's replicas are divided among the members whose values have the workload", async ({ ns }) => {
  const web = sized(ns, 6);
  await place(app(ns, { replicas: { mode: "Weighted" } }), chart(ns, { web, settings: configMap(ns) }));
  await runs(web, [3, 3]);
  await hub.apply(override(ns, [{ clusters: only(member2), values: { objects: { web: false } } }]));
  await member1.sees(web, { spec: { replicas: 6 } });
  await member2.loses(web);
});

test("a new version rolls out in stages, a member's new API makes no revision, and an undo needs no registry", async ({
  ns,
}) => {
  const by = staged(ns, { rest: { approval: true } }, { resources: [{ kind: "Chart" }] });
  const at = (version) => chart(ns, { settings: versioned(ns) }, { version });
  await hub.apply(at("1"), by);
  await letThrough(by, 1);
  await completes(by, 1);
  await member2.apply(widgetCrd(`${ns}.example.com`));
  await sleep(2 * SETTLING_MS);
  await hub.apply(at("2"));
  await awaitsApproval(by, 2);
  await has(member1, ns, "2");
  world.charts.isDown = true;
  await restartHub();
  await awaitsApproval(by, 2);
  await has(member2, ns, "1");
  await hub.cli("rollout", "undo", ...naming(by));
  await has(member1, ns, "1");
});

test("a stage is unchanged by another member's values, and changed by a new hook alone", async ({ ns }) => {
  const by = staged(ns, { rest: { approval: true } }, { resources: [{ kind: "Chart" }] });
  const settings = configMap(ns, "settings", { value: "1" });
  await hub.apply(chart(ns, { settings }), by);
  await letThrough(by, 1);
  await completes(by, 1);
  const values = { objects: { settings: { data: { value: "2" } } } };
  await hub.apply(override(ns, [{ clusters: only(member1), values }]));
  expect((await completes(by, 2)).stages).toMatchObject([{ state: "Complete" }, { state: "Unchanged" }]);
  await has(member1, ns, "2");
  await hub.apply(chart(ns, { settings, hook: asHook("pre-upgrade", configMap(ns, "hook")) }));
  await awaitsApproval(by, 3);
});
