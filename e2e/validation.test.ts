import { describe, expect } from "vitest";
import { hub, member1 } from "./harness/fleet.ts";
import { object, placement } from "./harness/objects.ts";
import { only, override } from "./harness/overriding.ts";
import { test } from "./harness/test.ts";

describe.concurrent("kubectl apply refuses a Placement, naming the field, for", () => {
  test.for([
    ["no resources", { resources: undefined }, "spec.resources"],
    ["an empty list of resources", { resources: [] }, "spec.resources"],
    ["a blank resource entry", { resources: [{}] }, "spec.resources[0]"],
    ["another namespace", { resources: [{ kind: "Secret", namespace: "x" }] }, "spec.resources[0].namespace"],
    ["blank member names", { clusters: { names: null } }, "spec.clusters"],
    ["an empty member selector", { clusters: { labelSelector: {} } }, "spec.clusters.labelSelector"],
    ["an impossible member name", { clusters: { names: ["EU 1"] } }, "spec.clusters.names[0]"],
    ["an unknown removal policy", { onRemove: "Delete" }, "spec.onRemove"],
    ["a misspelt field", { onremove: "Keep" }, "spec.onremove"],
  ] as const)("%s", async ([, spec, field], { ns }) => {
    const bad = placement(ns, spec);
    const { status, stderr } = await hub.cluster.tryKubectl(["apply", "-f", "-"], {
      input: JSON.stringify(bad),
    });
    expect(stderr).toContain(field);
    expect(status).toBe(1);
    expect(await hub.find(bad)).toBeUndefined();
  });
});

const picking = (fields: object) => ({ clusters: { names: ["*"], ...fields } });
const weighing = (weight: number, mode = "Weighted") => ({
  replicas: { mode, weights: [{ clusters: { names: ["*"] }, weight }] },
});

test("unhealthyFor needs no `after`, and a return waits five minutes by default", async ({ ns }) => {
  const [failover, preferred] = [{ unhealthyFor: "5m" }, { names: ["a"] }];
  const dryRun = async (spec: object) => {
    const input = JSON.stringify(placement(ns, { failover, ...spec }));
    const outcome = await hub.cluster.tryKubectl(["apply", "--dry-run=server", "-ojson", "-f-"], { input });
    expect(outcome).toMatchObject({ status: 0 });
    return JSON.parse(outcome.stdout).spec;
  };
  expect(await dryRun(weighing(1))).toMatchObject({ failover });
  expect((await dryRun(picking({ count: 1, preferred }))).clusters.preferred.returnAfter).toBe("5m");
});

describe.concurrent("kubectl refuses", () => {
  test.for([
    ["a count of zero", picking({ count: 0 }), "spec.clusters.count"],
    ["spreadBy without count", picking({ spreadBy: ["region"] }), "spreadBy needs count"],
    [
      "an impossible label in spreadBy",
      picking({ count: 2, spreadBy: ["a b"] }),
      "spec.clusters.spreadBy[0]",
    ],
    ["a toleration without a key", picking({ tolerations: [{}] }), "spec.clusters.tolerations[0].key"],
    ["failover without a time", { failover: {} }, "needs after, unhealthyFor or both"],
    [
      "unhealthyFor with nowhere to go",
      { failover: { unhealthyFor: "5m" } },
      "needs clusters.count or divided",
    ],
    [
      "unhealthyFor no time",
      { ...picking({ count: 1 }), failover: { unhealthyFor: "0m" } },
      "longer than zero",
    ],
    ["preferred without count", picking({ preferred: { names: ["a"] } }), "preferred needs count"],
    [
      "preferred without members",
      picking({ count: 1, preferred: { returnAfter: "5m" } }),
      "needs names or labelSelector",
    ],
    ["failover after a bad duration", { failover: { after: "5 minutes" } }, "spec.failover.after"],
    ["failover after no time", { failover: { after: "0s" } }, "longer than zero"],
    ["an unknown replica mode", { replicas: { mode: "Divided" } }, "spec.replicas.mode"],
    ["weights that are all zero", weighing(0), "all zero"],
    ["a negative weight", weighing(-1), "spec.replicas.weights[0].weight"],
    ["weights in another mode", weighing(1, "Packed"), "weights need mode: Weighted"],
  ] as const)("a Placement with %s", async ([, spec, cause], { ns }) => {
    const bad = placement(ns, spec);
    const outcome = await hub.cluster.tryKubectl(["apply", "-f", "-"], { input: JSON.stringify(bad) });
    expect(outcome).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
    expect(await hub.find(bad)).toBeUndefined();
  });

  test.for([
    ["an unknown effect", { key: "gpu", effect: "PreferNoSchedule" }, "spec.taints[0].effect"],
    ["an impossible key", { key: "a b", effect: "NoSchedule" }, "spec.taints[0].key"],
  ] as const)("a taint with %s", async ([, taint, cause]) => {
    const patch = JSON.stringify({ spec: { taints: [taint] } });
    const args = ["patch", "member", "member-1", "--type=merge", "--dry-run=server", "-p", patch];
    expect(await hub.cluster.tryKubectl(args)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(cause),
    });
  });
});

describe.concurrent("kubectl apply refuses a rollout, naming the field, for", () => {
  test.for([
    ["a timeout with no unit", { timeout: "10" }, "timeout"],
    ["a timeout of zero", { timeout: "0s" }, "timeout"],
    ["a soak in words", { stages: [{ name: "a", soak: "5 minutes" }] }, "stages[0].soak"],
    [
      "two stages of one name",
      { stages: [{ name: "a", clusters: { names: ["x"] } }, { name: "a" }] },
      "stages",
    ],
    ["a stage after one that takes the rest", { stages: [{ name: "a" }, { name: "b" }] }, "stages"],
    ["no member allowed to be unavailable", { maxUnavailable: 0 }, "maxUnavailable"],
    ["more than all members", { maxUnavailable: "101%" }, "maxUnavailable"],
  ] as const)("%s", async ([, rollout, field], { ns }) => {
    const input = JSON.stringify(placement(ns, { rollout }));
    const { status, stderr } = await hub.cluster.tryKubectl(["apply", "-f", "-"], { input });
    expect([status, stderr]).toEqual([1, expect.stringContaining(`spec.rollout.${field}`)]);
  });
});

describe.concurrent("of replicas by weight", () => {
  test.for([
    [{ mode: "Weighted", weights: [{ clusters: only(member1), weight: 0 }] }, "the weights are all zero"],
    [{ mode: "Weighted", weights: [{ clusters: only(member1), weight: -1 }] }, "weights[0].weight"],
    [
      {
        weights: [
          { clusters: only(member1), weight: 2 },
          { clusters: { names: ["*"] }, weight: 1 },
        ],
      },
      "weights need mode: Weighted",
    ],
    [{ mode: "Evenly" }, "spec.replicas.mode"],
  ] as const)("the API server refuses %j", async ([replicas, message]) => {
    await expect(hub.create(placement("default", { replicas }), { dryRun: true })).rejects.toThrow(message);
  });
});

describe.concurrent("kubectl apply refuses an Override, naming the field, for", () => {
  test.for([
    ["an entry that changes nothing", { target: { kind: "Service" } }, ""],
    ["negative replicas", { replicas: -1 }, ".replicas"],
    ["a misspelt field", { replica: 2 }, ".replica"],
    ["blank member names", { clusters: { names: null }, omit: true }, ".clusters"],
    ["a blank target", { target: {}, omit: true }, ".target"],
    ["an image with no part to change", { images: [{ container: "main" }] }, ".images[0]"],
    ["a label that is no string", { labels: { size: 1 } }, ".labels.size"],
    ["an unknown operation", { patches: [{ op: "set", path: "/a", value: 1 }] }, ".patches[0].op"],
    ["a path with dots", { patches: [{ op: "remove", path: "spec.paused" }] }, ".patches[0].path"],
    ["a patch of the name", { patches: [{ op: "add", path: "/metadata/name", value: "a" }] }, ".patches[0]"],
    ["a move from nowhere", { patches: [{ op: "move", path: "/a" }] }, ".patches[0]"],
  ] as const)("%s", async ([, entry, field], { ns }) => {
    const bad = override(ns, [entry]);
    const { status, stderr } = await hub.cluster.tryKubectl(["apply", "-f", "-"], {
      input: JSON.stringify(bad),
    });
    expect(stderr).toContain(`spec.entries[0]${field}`);
    expect(status).toBe(1);
    expect(await hub.find(bad)).toBeUndefined();
  });
});

test.concurrent.for(["clusters", "target"])(
  "server-side apply refuses an entry whose %s is blank",
  async (field, { ns }) => {
    await expect(hub.apply(override(ns, [{ [field]: null, omit: true }]))).rejects.toThrow("is blank");
  },
);

test.concurrent.for([
  [{}, "needs either placement or placements"],
  [{ placements: null }, "spec"],
  [{ placement: "app", placements: {} }, "needs either placement or placements"],
  [{ placements: { labelSelector: null } }, "is blank"],
  [{ placements: { names: null } }, "is blank"],
  [{ placements: { labelSelector: {} } }, "needs matchLabels or matchExpressions"],
  [{ placements: { names: [] } }, "spec.placements.names"],
  [{ placements: { matchLabels: { team: "a" } } }, "matchLabels"],
] as const)("server-side apply refuses a ClusterOverride for %j", async ([scope, message], { ns }) => {
  const spec = { ...scope, entries: [{ replicas: 1 }] };
  const input = JSON.stringify(object("fleetward.dev/v1", "ClusterOverride", ns, { spec }));
  const args = ["apply", "--server-side", "--dry-run=server", "-f", "-"];
  expect(await hub.cluster.tryKubectl(args, { input })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  });
});
