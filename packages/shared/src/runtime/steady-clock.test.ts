import { expect, test } from "vitest";
import { testRuntime } from "../testing/virtual-clock.ts";
import { steadyClock } from "./steady-clock.ts";

test.each([
  { stepMs: -3_600_000, forMs: 6000, shownMs: 0, isReported: true },
  { stepMs: 60_000, forMs: 6000, shownMs: 0, isReported: true },
  { stepMs: 3_600_000, forMs: 1000, shownMs: 0, isReported: false },
  { stepMs: 2000, forMs: 60_000, shownMs: 2000, isReported: false },
])("a step of $stepMs ms for $forMs ms shows as $shownMs ms", async ({ stepMs, forMs, ...expected }) => {
  const { clock, signal } = testRuntime();
  const trueTime = clock.now.bind(clock);
  let isReported = false;
  const steady = steadyClock(clock, signal, () => (isReported = true));
  await clock.advance(61_000);
  clock.now = () => trueTime() + stepMs;
  await clock.advance(forMs);
  const shownMs = steady.now() - trueTime();
  clock.now = trueTime;
  await clock.advance(60_000);
  expect({ shownMs, isReported }).toEqual(expected);
  expect(steady.now()).toBe(trueTime());
});
