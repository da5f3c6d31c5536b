import { describe, expect } from "vitest";
import { hub } from "./harness/fleet.ts";
import { placement } from "./harness/objects.ts";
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
