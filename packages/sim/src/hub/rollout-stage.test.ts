import { ManifestSet, toManifest } from "@fleetward/engine/objects/manifest-set";
import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { FINALIZER } from "@fleetward/shared/api/names";
import { CLUSTER_PLACEMENTS } from "@fleetward/shared/api/placement";
import { bindingName, RESOURCE_BINDINGS } from "@fleetward/shared/api/resource-binding";
import { KubeClient } from "@fleetward/shared/kube/client";
import { SECRETS } from "@fleetward/shared/kube/resource";
import { Notifier } from "@fleetward/shared/runtime/table";
import { testRuntime } from "@fleetward/shared/testing/virtual-clock";
import { expect, onTestFinished, test, vi } from "vitest";
import { Bindings } from "@fleetward/hub-agent/tables/bindings";
import { Members } from "@fleetward/hub-agent/tables/members";
import { Placements } from "@fleetward/hub-agent/tables/placements";
import { RevisionTable } from "@fleetward/hub-agent/tables/revisions";
import { RecordTable } from "@fleetward/hub-agent/tables/rollout-records";
import { RolloutTable } from "@fleetward/hub-agent/tables/rollouts";
import { RevisionWriter } from "@fleetward/hub-agent/placement/rollout/revisions";
import { startRollout } from "@fleetward/hub-agent/placement/rollout/stage";
import { TestApi } from "./test-api.ts";

const APP = { name: "app" };
const SETTINGS = {
  namespace: "hub",
  salt: "salt",
  ownCluster: "hub",
  healthRules: [],
  hadRevisions: () => false,
};

/** The real tables that the stage writes and watches. Those of other stages follow `state`. */
async function tablesOver(ports, state) {
  const table = (reads) => Object.assign(new Notifier(ports.log), reads);
  const selection = { manifests: state.manifests, problems: () => [] };
  const selections = table({ current: () => (state.isBusy ? undefined : selection) });
  const [placements, bindings, records] = [
    new Placements(ports),
    new Bindings(ports, "hub"),
    new RecordTable(ports, "hub"),
  ];
  const members = new Members(ports);
  const revisions = new RevisionTable(ports.log, bindings, selections);
  await ports.clock.settle();
  return {
    placements,
    bindings,
    members,
    records,
    revisions,
    selections,
    rollouts: new RolloutTable(ports, revisions),
    overrides: table({ of: () => state.overrides }),
    omissions: table({ of: () => [], holds: () => [] }),
    scalableKinds: Object.assign(table(), { get: () => undefined }),
    targets: table({ for: () => undefined, isFinished: () => true, lacksRules: () => false }),
    confirmations: table({ has: () => false }),
    events: { record: vi.fn<() => void>() },
  };
}

async function start() {
  const runtime = testRuntime();
  onTestFinished(runtime.stop);
  const { clock } = runtime;
  const kube = new KubeClient(new TestApi(clock, "hub"));
  const ports = { ...runtime, kube };
  const state = { isBusy: false, overrides: [], manifests: new ManifestSet(() => clock.now()) };
  await kube.create(CLUSTER_PLACEMENTS, {
    metadata: { ...APP, finalizers: [FINALIZER] },
    spec: { rollout: {}, clusters: {} },
  });
  return { ports, clock, kube, state, tables: await tablesOver(ports, state) };
}

async function startWriter() {
  const hub = await start();
  const writer = new RevisionWriter(hub.ports, hub.tables, SETTINGS);
  const editFor = async (seconds) => {
    for (let second = 0; second < seconds; second++) {
      hub.tables.selections.notify("app");
      await hub.clock.advance(1000);
    }
  };
  return { ...hub, writer, editFor };
}

/** Compression runs on other threads, which the virtual clock does not wait for. */
function until(clock, check) {
  return vi.waitFor(() => clock.advance(500).then(check), { interval: 5, timeout: 20_000 });
}

/** Starts the stage with one member, and waits until that is pinned. */
async function startPinned() {
  const hub = await start();
  const { ports, clock, kube, state, tables } = hub;
  const settings = toManifest(
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "c", namespace: "n" } },
    0,
  );
  state.manifests.set(settings.key, settings);
  await kube.create(MEMBER_CLUSTERS, { metadata: { name: "a" }, spec: { clusterId: "a" } });
  await kube.create(RESOURCE_BINDINGS, {
    metadata: bindingName("app", "a", "hub"),
    spec: { member: "a", placement: { kind: "ClusterPlacement", name: "app" } },
  });
  await clock.settle();
  startRollout(ports, tables, tables, SETTINGS);
  tables.selections.notify("app");
  const pin = () => tables.bindings.get("app", "a").spec.revision;
  await until(clock, () => expect(pin()).toBeDefined());
  return { ...hub, pin };
}

test("a minute of edits makes one revision, although they go on", async () => {
  const { writer, tables, editFor } = await startWriter();
  await editFor(59);
  expect(await writer.save("app")).toBeUndefined();
  await editFor(3);
  const saved = await writer.save("app");
  expect(saved).toMatchObject({ objects: 0 });
  expect(tables.revisions.current("app")).toBeUndefined();
  writer.recorded("app", saved.id);
  expect(await writer.save("app")).toBeUndefined();
});

test("a selection that is busy as the minute ends does not start it over", async () => {
  const { writer, state, editFor } = await startWriter();
  state.isBusy = true;
  await editFor(61);
  state.isBusy = false;
  await editFor(2);
  expect(await writer.save("app")).toBeDefined();
});

test("a revision that was not recorded is dropped when the placement changes", async () => {
  const { writer, kube, clock, editFor } = await startWriter();
  await editFor(62);
  await kube.patch(CLUSTER_PLACEMENTS, APP, { spec: { clusters: { count: 1 } } });
  await clock.settle();
  expect(await writer.save("app")).toBeUndefined();
});

test("a rollout stands still while its Overrides are over a limit, and no timeout counts that time", async () => {
  const { clock, state, tables } = await startPinned();
  const before = tables.rollouts.progress.get("app").plan;
  state.overrides = [{ spec: { entries: Array.from({ length: 1001 }, () => ({})) } }];
  tables.targets.notify("app");
  await clock.advance(3_600_000);
  expect(tables.rollouts.progress.get("app").plan).toBe(before);

  state.overrides = [];
  tables.targets.notify("app");
  await until(clock, () => expect(tables.rollouts.progress.get("app").plan).not.toBe(before));
  expect(tables.records.peek("app").end).toBeUndefined();
  await clock.advance(3_600_000);
  expect(tables.records.peek("app").end?.phase).toBe("Failed");
});

test("a new leader reads the pinned revision unasked, and says so if its Secrets are missing", async () => {
  const { ports, clock, kube, state, pin } = await startPinned();
  const lead = async () => {
    const tables = await tablesOver(ports, state);
    startRollout(ports, tables, tables, SETTINGS);
    return tables.revisions;
  };
  const revisions = await lead();
  expect(revisions.isRead("app", pin())).toBe(false);
  await until(clock, () => expect(revisions.get("app", pin())?.manifests.size).toBe(1));
  expect(revisions.isRead("app", pin())).toBe(true);

  for (const { metadata } of await kube.list(SECRETS))
    if (metadata.name.includes(pin())) await kube.delete(SECRETS, metadata);
  const next = await lead();
  await clock.settle();
  expect(next.isRead("app", pin())).toBe(false);
  expect(next.problems("app")).toMatchObject([
    { message: expect.stringContaining("its Secrets are missing") },
  ]);
});

test("a damaged record stops the rollout, and the report says how to go on", async () => {
  const { clock, kube, tables } = await startPinned();
  await kube.patch(SECRETS, tables.records.nameOf("app"), { data: { record: "" } });
  await clock.advance(1000);
  expect(tables.rollouts.report("app", tables.placements.get("app")).problems).toMatchObject([
    { message: expect.stringContaining("is not a rollout record; restore it") },
  ]);
});

test("taking the rollout off a placement drops its pins, revisions and record", async () => {
  const { clock, kube, tables, pin } = await startPinned();
  await kube.patch(CLUSTER_PLACEMENTS, APP, { spec: { rollout: null } });
  await clock.advance(1000);
  expect([pin(), tables.records.has("app"), await kube.list(SECRETS)]).toEqual([undefined, false, []]);
});
