import { createSlicer } from "@fleetward/shared/runtime/slices";
import { expect, test } from "vitest";
import { Pump } from "./pump.ts";

/** A pump whose slices last ten messages. */
function pumping() {
  const [sent, nextTurns] = [[], []];
  const clock = { elapsed: () => sent.length, nextTurn: (task) => nextTurns.push(task) };
  const pump = new Pump(createSlicer(clock, 10));
  const wake = (name, messages) => pump.add(() => sent.push(name) && --messages > 0);
  return { sent, wake, nextTurn: () => nextTurns.splice(0).forEach((task) => task()) };
}

test("links that wake together take turns, until each has sent all", async () => {
  const { sent, wake } = pumping();
  wake("a", 3);
  wake("b", 1);
  wake("c", 2);
  await Promise.resolve();
  expect(sent.join("")).toBe("abcaca");
});

test("a link that wakes during a broadcast does not wait for its end", async () => {
  const { sent, wake, nextTurn } = pumping();
  for (let link = 0; link < 100; link++) wake("fleet", 1);
  await Promise.resolve();
  expect(sent).toHaveLength(10);
  wake("small", 1);
  await Promise.resolve();
  for (let turn = 0; turn < 10; turn++) nextTurn();
  expect(sent).toHaveLength(101);
  expect(sent.indexOf("small")).toBe(10);
});
