import { describe, expect } from "vitest";
import { hub } from "./harness/fleet.ts";
import { placement } from "./harness/objects.ts";
import { test } from "./harness/test.ts";

const picking = (fields: object) => ({ clusters: { names: ["*"], ...fields } });
const weighing = (weight: number, mode = "Weighted") => ({
  replicas: { mode, weights: [{ clusters: { names: ["*"] }, weight }] },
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
    ["failover without a time", { failover: {} }, "spec.failover.after"],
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
