import { expect, test } from "vitest";
import { timeLeft, withRequest } from "./period.ts";

const MINUTE = 60_000;
const at = (time: string) => `2030-01-02T${time}:00Z`;
const request = { by: "ada", since: at("10:00"), until: at("11:00") };

test.each([
  ["on time", {}, "10:20", undefined, 40],
  ["past the end", {}, "11:01", 30, 0],
  ["locked early", { lockedAt: at("10:10") }, "10:20", 40, 0],
  ["the server's clock set back", {}, "10:05", 20, 20],
  ["the server's clock set back past the start", {}, "08:00", 20, 0],
  ["the server's clock set forward", {}, "10:55", 40, 5],
  ["an end that was written by hand", { until: "2040-01-01T00:00:00Z" }, "10:00", undefined, 24 * 60],
  ["an end that is no time", { until: "soon" }, "10:00", undefined, 0],
])("the minutes left with %s", (_case, change, now, counted, left) => {
  expect(timeLeft({ ...request, ...change }, Date.parse(at(now)), counted && counted * MINUTE)).toBe(
    left * MINUTE,
  );
});

test("an extension keeps the changes, and a new unlock keeps the two before it", () => {
  const first = { ...request, phase: "Ended" as const, changedObjects: 2 };
  expect(withRequest([first], request)).toEqual([first]);
  const extended = { ...request, by: "bob", until: at("12:00") };
  expect(withRequest([first], extended)).toEqual([{ ...extended, phase: "Unlocked", changedObjects: 2 }]);
  const next = { by: "bob", since: at("13:00"), until: at("14:00") };
  expect(withRequest([first, first, first], next)).toEqual([
    { ...next, phase: "Unlocked", changedObjects: 0 },
    first,
    first,
  ]);
});
