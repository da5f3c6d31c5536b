import * as fc from "fast-check";
import { expect, test } from "vitest";
import { backoffDelay, parseDuration, pollUntil, timestamp } from "./time.ts";

test.each([
  ["90s", 90_000],
  ["1h30m", 5_400_000],
  ["7d", 604_800_000],
  ...["", "5", "-1s", "1.5h", "5ms", "1 h", "1H", "1h\n", "1234567s"].map((text) => [text, undefined]),
])("the duration %j is %s ms", (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test("backoff doubles up to its limit, and jitter takes off at most half", async () => {
  expect([1, 2, 3, 4, 5000].map((attempt) => backoffDelay(attempt, 100, 500, () => 1))).toEqual([
    100, 200, 400, 500, 500,
  ]);
  await fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 5000 }),
      fc.double({ min: 0, max: 1, noNaN: true }),
      (attempt, random) => {
        const share =
          backoffDelay(attempt, 100, 500, () => random) / backoffDelay(attempt, 100, 500, () => 1);
        expect(share).toBeGreaterThanOrEqual(0.5);
        expect(share).toBeLessThanOrEqual(1);
      },
    ),
    { seed: 1 },
  );
});

test("a timestamp is whole seconds in UTC", () => {
  expect(timestamp(1999)).toBe("1970-01-01T00:00:01Z");
});

test("polling ends on a yes, on the deadline, and on an abort", async () => {
  let asked = 0;
  expect(await pollUntil(async () => ++asked === 2, 60_000)).toBe(true);
  expect(await pollUntil(async () => false, 0)).toBe(false);
  expect(await pollUntil(async () => false, 60_000, AbortSignal.abort())).toBe(false);
});
