import { VirtualClock } from "@fleetward/shared/testing/virtual-clock";
import { expect, test } from "vitest";
import { Rests } from "./rests.ts";

test("large placements take turns, and a small one does not wait for them", () => {
  const rests = new Rests(new VirtualClock());
  for (let n = 0; n < 60; n++) rests.begin(`large-${n}`, 2000);
  rests.begin("small", 2);
  const left = ["large-0", "large-9", "large-59", "small"].map((key) => Math.round(rests.leftMs(key)));
  expect(left).toEqual([600, 6000, 30_000, 30]);
});
