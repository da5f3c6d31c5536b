import { VirtualClock } from "@fleetward/shared/testing/virtual-clock";
import { expect, test } from "vitest";
import { Process } from "./process.ts";

test("turns of the event loop keep their order through a freeze", async () => {
  const world = new VirtualClock();
  const program = new Process("frozen", world);
  const [asked, taken] = [[1, 2, 3, 4, 5, 6, 7, 8], []];
  program.freeze();
  for (const turn of asked) program.clock.nextTurn(() => taken.push(turn));
  await world.advance(10);
  expect(taken).toEqual([]);
  program.thaw();
  await world.advance(10);
  expect(taken).toEqual(asked);
});
