import { expect, test } from "vitest";
import { roomOn } from "./facts.ts";

const node = (allocatable, ready = "True", spec = {}) => ({
  spec,
  status: { allocatable, conditions: [{ type: "Ready", status: ready }] },
});

test.each([
  [
    { cpu: "3500m", memory: "16Gi", pods: "110" },
    { cpuMillis: 3500, memoryMiB: 16_384, pods: 110 },
  ],
  [
    { cpu: "0.5", memory: "2G", pods: "1k" },
    { cpuMillis: 500, memoryMiB: 1907, pods: 1000 },
  ],
  [
    { cpu: "1e1", memory: "lots" },
    { cpuMillis: 10_000, memoryMiB: 0, pods: 0 },
  ],
])("a node that allocates %o offers %o", (allocatable, room) => {
  expect(roomOn(node(allocatable))).toEqual(room);
});

test("a node that is not Ready or is cordoned offers nothing", () => {
  expect(roomOn(node({ cpu: "1" }, "Unknown"))).toBeUndefined();
  expect(roomOn(node({ cpu: "1" }, "True", { unschedulable: true }))).toBeUndefined();
});
