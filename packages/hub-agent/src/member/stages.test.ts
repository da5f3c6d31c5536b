// Render, deliver and remove together, joined only by their tables.
import { member, override } from "@fleetward/engine/render/overrides/test-fleet";
import { ManifestSet, toManifest } from "@fleetward/engine/objects/manifest-set";
import { bindingName } from "@fleetward/shared/api/resource-binding";
import { Notifier, WritableTable } from "@fleetward/shared/runtime/table";
import { testRuntime } from "@fleetward/shared/testing/virtual-clock";
import { expect, onTestFinished, test, vi } from "vitest";
import { Bindings } from "../tables/bindings.ts";
import { Confirmations } from "../tables/confirmations.ts";
import { DeliveryTable } from "../tables/deliveries.ts";
import { WritableLinks } from "../tables/links.ts";
import { Placements } from "../tables/placements.ts";
import { TargetTable } from "../tables/targets.ts";
import { startDeliver } from "./deliver/stage.ts";
import { startRemove } from "./remove/stage.ts";
import { startRender } from "./render/stage.ts";

vi.mock("@fleetward/shared/runtime/watch-cache", () => ({
  WatchCache: class extends WritableTable {
    constructor(_kube, resource, { log }) {
      super(log);
      this.resource = resource;
    }
    observe() {}
  },
}));

const APP = "shop/app";
const keyOf = (name) => `/ConfigMap/shop/${name}`;

/** A placement of two ConfigMaps on the member `paris`, which is connected and has been sent them. */
async function running() {
  const runtime = testRuntime();
  onTestFinished(runtime.stop);
  const { clock, log } = runtime;
  const ports = { ...runtime, kube: { list: async () => [], get: async () => undefined } };
  const table = (fields) => Object.assign(new Notifier(log), fields);
  const manifests = new ManifestSet(() => clock.now());
  for (const name of ["a", "b"]) {
    const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: "shop" } };
    manifests.set(keyOf(name), toManifest(object, 0));
  }
  const selection = { manifests, intended: manifests, whyAbsent: () => "deleted" };
  const state = { overrides: [], isDue: false, isBroken: false };
  const placements = new Placements(ports);
  const tables = {
    placements,
    bindings: new Bindings(ports, "hub"),
    members: Object.assign(new WritableTable(log), { cache: { resource: { plural: "members" } } }),
    selections: table({
      peek: () => selection,
      current: () => selection,
      unsettled: () => new Set(),
      catchingUp: () => new Set(),
      watches: new Map(),
    }),
    overrides: table({ of: () => state.overrides, watched: placements }),
    omissions: table({
      freezes: () => false,
      of: () => {
        if (state.isBroken) throw new Error("broken");
        return [];
      },
    }),
    schedules: { isDue: () => state.isDue, undecided: () => new Set() },
    revisions: table(),
    records: { values: table(), peek: () => undefined, has: () => false },
    catalog: { current: { preferred: () => ({ apiVersion: "v1" }) } },
    targets: new TargetTable(log, placements, []),
    deliveries: new DeliveryTable(log),
    links: new WritableLinks(log),
    reviews: table(),
    confirmations: new Confirmations(log),
    withdrawn: new WritableTable(log),
    memberPlacements: new WritableTable(log),
    withheldApprovals: table(),
    salt: "salt",
    ownCluster: "hub",
    healthRules: [],
  };
  for (const start of [startRender, startDeliver, startRemove]) void start(ports, tables, tables);

  const { name, namespace } = bindingName(APP, "paris", "hub");
  let generation = 0;
  const bind = (spec) =>
    tables.bindings.cache.set(
      `${namespace}/${name}`,
      spec && {
        metadata: {
          name,
          namespace,
          uid: "u",
          generation: ++generation,
          creationTimestamp: "2029-01-01T00:00:00Z",
        },
        spec: { placement: { kind: "Placement", name: "app" }, member: "paris", onRemove: "Delete", ...spec },
      },
    );
  tables.members.set("paris", member("paris"));
  const place = (spec) =>
    placements.cacheOf(APP).set(APP, {
      metadata: { name: "app", namespace: "shop", generation: ++generation },
      spec: { clusters: { names: ["paris"] }, resources: [], ...spec },
    });
  place({});
  tables.selections.notify(APP);
  bind({});

  const sent = [];
  const link = {
    member: "paris",
    drained: true,
    send: (message) => sent.push(message),
    sendFrame: (frame) => sent.push(JSON.parse(String(frame))),
    wake: (sender) => queueMicrotask(() => sender.sendNext()),
  };
  const say = (message) => tables.links.received(link, { placement: APP, ...message });
  tables.links.set("paris", link);
  say({ type: "hello", features: [], placements: [APP] });
  say({ type: "holding", objects: [], more: false });
  await clock.advance(1000);
  expect(sent.splice(0).flatMap(({ objects = [] }) => objects)).toHaveLength(2);
  const setOverride = (entries) => {
    state.overrides = [override(entries)];
    tables.overrides.notify(APP);
  };
  const target = () => tables.targets.for(tables.bindings.get(APP, "paris"));
  const delivery = tables.deliveries.get(APP, "paris");
  return { ...tables, clock, state, manifests, sent, place, bind, say, setOverride, target, delivery };
}

test("from the moment that an Override omits an object, its target is unfinished and an edit is not sent", async () => {
  const { clock, manifests, sent, targets, target, delivery, setOverride } = await running();
  const told = [];
  targets.onChange((key) => told.push(targets.isFinished(key)));
  manifests.set(keyOf("b"), { ...manifests.get(keyOf("b")), digest: "ed" });
  setOverride([{ target: { name: "b" }, omit: true }]);
  expect([target().isFinished, targets.isFinished(APP), delivery.isFrozen]).toEqual([false, false, true]);
  await clock.settle();
  expect([...target().manifests.keys()]).toEqual([keyOf("a")]);
  expect(sent.flatMap(({ objects = [] }) => objects)).toEqual([]);
  expect(told).toEqual([true]);
});

test("readers are told when a long change to the source has been rendered", async () => {
  const { clock, manifests, targets } = await running();
  const told = [];
  targets.onChange((key) => told.push(targets.isFinished(key)));
  manifests.beginChange();
  expect(targets.isFinished(APP)).toBe(false);
  manifests.endChange();
  await clock.advance(1000);
  expect(told).toEqual([true]);
});

test("a delivery whose target throws is tried again until it has one", async () => {
  const { clock, state, delivery, setOverride } = await running();
  state.isBroken = true;
  setOverride([{ labels: { a: "b" } }]);
  await clock.advance(5000);
  expect(delivery.isStale).toBe(true);
  state.isBroken = false;
  await clock.advance(60_000);
  expect(delivery.isStale).toBe(false);
});

test("a deleted object is removed once, and not while its placement waits to be scheduled", async () => {
  const { clock, state, manifests, sent, delivery } = await running();
  const removals = () => sent.filter(({ type }) => type === "remove");
  state.isDue = true;
  manifests.set(keyOf("b"), undefined);
  await clock.advance(5000);
  expect([removals(), delivery.isReviewed]).toEqual([[], false]);
  state.isDue = false;
  await clock.advance(5000);
  expect(removals()).toEqual([{ type: "remove", placement: APP, keys: [keyOf("b")] }]);
  expect(delivery.isReviewed).toBe(true);
});

test("a withdrawal counts as confirmed only once it has been sent", async () => {
  const { clock, sent, bind, say, withdrawn } = await running();
  bind({ withdraw: true });
  say({ type: "withdrawn" });
  expect(withdrawn.size).toBe(0);
  await clock.advance(1000);
  say({ type: "withdrawn" });
  expect([...withdrawn.values()]).toEqual(["u"]);
  bind(undefined);
  expect(sent).toEqual([{ type: "withdraw", placement: APP, onRemove: "Delete", spare: [] }]);
  expect(withdrawn.size).toBe(0);
});

test("a binding that goes without a withdrawal removes nothing", async () => {
  const { clock, sent, bind, deliveries } = await running();
  bind(undefined);
  await clock.advance(5000);
  expect([sent, deliveries.get(APP, "paris")]).toEqual([[{ type: "orphan", placement: APP }], undefined]);
});

test("a withdrawn binding has no target until it is revived", async () => {
  const { clock, bind, target } = await running();
  bind({ withdraw: true });
  await clock.settle();
  expect(target()).toBeUndefined();
  bind({});
  expect(target().manifests.size).toBe(2);
});

test.each([
  ["its share of a revision that was divided", true, 3],
  ["the full count of one that was not", false, 8],
])("after a change to Duplicate, a pinned member runs %s", async (_name, divided, replicas) => {
  const { clock, revisions, place, bind, target } = await running();
  const metadata = { name: "web", namespace: "shop" };
  const web = toManifest({ apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { replicas: 8 } }, 0);
  const manifests = new ManifestSet(() => 0);
  manifests.set(web.key, web);
  revisions.get = () => ({ id: "old", created: 0, divided, manifests, overrides: [] });
  bind({ revision: "old", shares: [{ object: web.key, path: ["spec", "replicas"], replicas: 3 }] });
  place({ rollout: {}, replicas: { mode: "Duplicate" } });
  await clock.settle();
  expect(JSON.parse(target().manifests.get(web.key).json).spec).toEqual({ replicas });
});
