import { member, override } from "@fleetward/engine/render/overrides/test-fleet";
import { Selection } from "@fleetward/engine/select/selection";
import { ANNOTATION } from "@fleetward/shared/api/names";
import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { Catalog } from "@fleetward/shared/kube/discovery";
import { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import { Notifier } from "@fleetward/shared/runtime/table";
import { testRuntime } from "@fleetward/shared/testing/virtual-clock";
import { expect, onTestFinished, test, vi } from "vitest";
import { Bindings } from "../../tables/bindings.ts";
import { OmissionTable } from "../../tables/omissions.ts";
import { Overrides } from "../../tables/overrides.ts";
import { Placements } from "../../tables/placements.ts";
import { SelectionTable } from "../../tables/selections.ts";
import { startSelect } from "./stage.ts";

const KEY = "shop/shop";
const CONFIG_MAPS = { apiVersion: "v1", kind: "ConfigMap", namespaced: true, plural: "configmaps" };
const SETTINGS = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings", namespace: "shop" } };
let version = 1;
const placementAt = (generation, annotations = {}) => ({
  kind: "Placement",
  metadata: {
    name: "shop",
    namespace: "shop",
    uid: "1",
    generation,
    resourceVersion: `${version++}`,
    annotations,
  },
  spec: { resources: [{ kind: "ConfigMap" }], clusters: { names: ["*"] } },
});

/** The stage over real tables, on an API server that lists these objects and whose watches stay silent. */
async function start(placement = placementAt(1)) {
  const runtime = testRuntime();
  onTestFinished(runtime.stop);
  const { clock, log } = runtime;
  const listed = (resource) =>
    [placement, SETTINGS, member("paris")].filter(({ kind }) => kind === resource.kind);
  const kube = {
    pages: (resource) => [{ items: listed(resource), resourceVersion: "1" }],
    transport: {
      stream: () => ({ [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => undefined) }) }),
    },
    list: vi.fn(async () => []),
    get: async () => undefined,
    patch: vi.fn(async (_resource, _name, { metadata }) => placementAt(1, metadata.annotations)),
  };
  const ports = { ...runtime, kube };
  const placements = new Placements(ports);
  const overrides = new Overrides(ports, placements);
  const reads = {
    placements,
    overrides,
    bindings: new Bindings(ports, "hub"),
    members: new WatchCache(kube, MEMBER_CLUSTERS, runtime),
    catalog: Object.assign(new Notifier(log), {
      current: new Catalog([{ ...CONFIG_MAPS, verbs: ["list", "watch"] }], []),
    }),
    withheldApprovals: new Notifier(log),
    rules: { hubNamespace: "hub", tenantKinds: [], unchecked: new Set() },
  };
  const writes = {
    selections: new SelectionTable(log, placements),
    omissions: new OmissionTable(log, placements, overrides),
  };
  await clock.settle();
  startSelect(ports, reads, writes);
  await clock.advance(1000);
  const edit = (generation) => placements.cacheOf(KEY).observe(placementAt(generation));
  return { clock, kube, overrides, edit, ...writes };
}

const reasons = (problems) => problems.map(({ reason }) => reason);

test("an edited placement is unsettled and held at once, until its objects and Overrides are read", async () => {
  const { clock, selections, omissions, edit } = await start();
  const state = () => [
    selections.current(KEY)?.manifests.size,
    [...selections.unsettled()],
    omissions.freezes(KEY),
  ];
  expect(state()).toEqual([1, [], false]);
  edit(2);
  expect(state()).toEqual([undefined, [KEY], true]);
  await clock.settle();
  expect(state()).toEqual([1, [], false]);
});

test("an omission is in force before a later stage hears of its Override, and is then stored", async () => {
  const { clock, kube, overrides, omissions } = await start();
  const heard = [];
  overrides.onChange(() => heard.push(omissions.of(KEY).length));
  const omitting = override([{ omit: true }]);
  const metadata = { ...omitting.metadata, uid: "2", creationTimestamp: "2030-01-01T00:00:00Z" };
  overrides.watched.cacheOf(KEY).observe({ ...omitting, metadata });
  expect([heard, reasons(omissions.problems(KEY))]).toEqual([[1], ["Pending"]]);
  await clock.advance(1000);
  expect([kube.patch.mock.calls.length, omissions.problems(KEY)]).toEqual([1, []]);
});

test("nothing is sent while the Overrides cannot be read", async () => {
  const { clock, kube, omissions, edit } = await start();
  kube.list.mockRejectedValueOnce(new Error("forbidden"));
  edit(2);
  await clock.settle();
  expect(reasons(omissions.holds(KEY))).toEqual(["OverridesUnavailable"]);
  await clock.advance(5000);
  expect(omissions.holds(KEY)).toEqual([]);
});

test("a damaged record of omissions holds the placement, and is not overwritten", async () => {
  const { kube, omissions } = await start(placementAt(1, { [ANNOTATION.overrideRecord]: "{" }));
  expect([reasons(omissions.holds(KEY)), kube.patch.mock.calls]).toEqual([["OverridesUnavailable"], []]);
});

test("a selection that throws is failing and unsettled until it catches up", async () => {
  const { clock, selections, edit } = await start();
  const follow = vi.spyOn(Selection.prototype, "follow").mockImplementationOnce(() => {
    throw new Error("a fault");
  });
  onTestFinished(() => follow.mockRestore());
  const failed = [];
  selections.failures.onChange((key) => failed.push(key));
  edit(2);
  await clock.settle();
  expect([failed, selections.isFailing(KEY), selections.unsettled().has(KEY)]).toEqual([[KEY], true, true]);
  await clock.advance(10_000);
  expect([selections.isFailing(KEY), selections.unsettled().size]).toEqual([false, 0]);
});
