import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Lanes } from "./lanes.ts";

const LIMITS = { each: 16, shared: 32, total: 128 };

function fill(lanes: Lanes, lane: string, count: number): void {
  for (let i = 0; i < count; i++) lanes.add(`${lane}/${i}`, lane);
}

function startAll(lanes: Lanes): string[] {
  const started: string[] = [];
  for (let key = lanes.start(); key !== undefined; key = lanes.start()) started.push(key);
  return started;
}

test.each([
  [0, 16],
  [1, 16],
  [3, 8],
  [15, 2],
  [50, 1],
])("beside %i lanes whose keys never finish, a lane starts %i keys at once", (stuck, expected) => {
  const lanes = new Lanes(LIMITS);
  for (let i = 0; i < stuck; i++) {
    fill(lanes, `stuck-${i}`, 200);
    startAll(lanes);
  }
  fill(lanes, "quick", 100);
  expect(startAll(lanes)).toEqual(Array.from({ length: expected }, (_, i) => `quick/${i}`));
  lanes.finish("quick/0");
  expect(startAll(lanes)).toEqual([`quick/${expected}`]);
});

test("at the total limit, lanes take turns however long they are", () => {
  const lanes = new Lanes({ each: 4, shared: 4, total: 1 });
  fill(lanes, "long", 1000);
  fill(lanes, "short", 2);
  const order = Array.from({ length: 6 }, () => {
    const [key = ""] = startAll(lanes);
    lanes.finish(key);
    return key;
  });
  expect(order).toEqual(["long/0", "short/0", "long/1", "short/1", "long/2", "long/3"]);
});

test("a waiting key that changes its lane no longer waits behind the old one", () => {
  const lanes = new Lanes(LIMITS);
  fill(lanes, "stuck", 100);
  startAll(lanes);
  lanes.add("stuck/99", "other");
  expect(startAll(lanes)).toEqual(["stuck/99"]);
  expect(lanes.size).toBe(100);
});

test("in any order of events, the limits hold and every key runs", async () => {
  const limits = { each: 3, shared: 4, total: 5 };
  const events = fc.array(fc.tuple(fc.nat(30), fc.constantFrom("a", "b", "c", "d")), { maxLength: 80 });
  await fc.assert(
    fc.asyncProperty(events, async (list) => {
      const lanes = new Lanes(limits);
      const [waiting, running] = [new Map<string, string>(), new Map<string, string | undefined>()];
      const step = (key: string, lane: string): void => {
        if (running.delete(key)) lanes.finish(key);
        else {
          lanes.add(key, lane);
          waiting.set(key, lane);
        }
        for (const started of startAll(lanes)) {
          running.set(started, waiting.get(started));
          expect(waiting.delete(started)).toBe(true);
        }
        const byLane = Map.groupBy(running.values(), (name) => name);
        expect(running.size).toBeLessThanOrEqual(limits.total);
        for (const keys of byLane.values()) expect(keys.length).toBeLessThanOrEqual(limits.each);
        if (running.size < limits.total)
          expect(waiting.values().every((name) => byLane.has(name))).toBe(true);
      };
      for (const [key, lane] of list) step(String(key), lane);
      for (const key of running.keys()) step(key, "");
      expect([waiting.size, lanes.size]).toEqual([0, 0]);
    }),
  );
});
