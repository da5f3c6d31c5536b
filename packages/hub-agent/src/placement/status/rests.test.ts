import { VirtualClock } from "@fleetward/shared/testing/virtual-clock";
import { expect, test } from "vitest";
import { mayRest, Rests } from "./rests.ts";

test("large placements take turns, and a small one does not wait for them", () => {
  const rests = new Rests(new VirtualClock());
  for (let n = 0; n < 60; n++) rests.begin(`large-${n}`, 2000);
  rests.begin("small", 2);
  const left = ["large-0", "large-9", "large-59", "small"].map((key) => Math.round(rests.leftMs(key)));
  expect(left).toEqual([600, 6000, 30_000, 30]);
});

const saying = (type, status = "True") => ({ observedGeneration: 2, conditions: [{ type, status }] });

test.each([
  ["has no status yet", {}, true],
  ["is not Ready", { status: saying("Ready", "False") }, true],
  ["is Ready", { status: saying("Ready") }, false],
  ["is Healthy", { status: saying("Healthy") }, false],
  ["has been edited", { status: { observedGeneration: 1 } }, false],
  ["has a rollout", { spec: { rollout: {} } }, false],
  ["moves unhealthy work", { spec: { failover: { unhealthyFor: "1m" } } }, false],
  ["has a held move", { isHeld: true }, false],
])("whether the status of a placement that %s may rest", (_name, { status, spec, isHeld }, expected) => {
  const placement = { metadata: { generation: 2 }, spec: { clusters: {}, ...spec }, status };
  expect(mayRest(placement, isHeld === true)).toBe(expected);
});
