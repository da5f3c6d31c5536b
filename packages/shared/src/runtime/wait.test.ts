import { getEventListeners } from "node:events";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { VirtualClock } from "../testing/virtual-clock.ts";
import { uuid } from "./clock.ts";
import { backoff, deadline, every, pause, pollUntil } from "./wait.ts";

const drawing = (value) => ({ random: () => value });

test("backoff doubles up to its limit, and jitter takes off at most half", async () => {
  expect([1, 2, 3, 4, 5000].map((attempt) => backoff(drawing(1), attempt, 100, 500))).toEqual([
    100, 200, 400, 500, 500,
  ]);
  await fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 5000 }),
      fc.double({ min: 0, max: 1, noNaN: true }),
      (attempt, random) => {
        const share = backoff(drawing(random), attempt, 100, 500) / backoff(drawing(1), attempt, 100, 500);
        expect(share).toBeGreaterThanOrEqual(0.5);
        expect(share).toBeLessThanOrEqual(1);
      },
    ),
    { seed: 1 },
  );
});

test("a pause ends on time or on an abort, and leaves no listener behind", async () => {
  const [clock, stop, ended] = [new VirtualClock(), new AbortController(), []];
  for (const ms of [500, 100]) void pause(clock, ms, stop.signal).then(() => ended.push(clock.elapsed()));
  await clock.advance(200);
  expect(getEventListeners(stop.signal, "abort")).toHaveLength(1);
  stop.abort();
  await pause(clock, 100, stop.signal);
  expect(ended).toEqual([100, 200]);
});

test("polling ends on a yes, on the deadline, and on an abort", async () => {
  const clock = new VirtualClock();
  let asked = 0;
  const answers = Promise.all([
    pollUntil(clock, async () => ++asked === 2, 60_000),
    pollUntil(clock, async () => false, 500),
    pollUntil(clock, async () => false, 60_000, AbortSignal.abort()),
  ]);
  await clock.advance(1000);
  expect(await answers).toEqual([true, false, false]);
});

test("a deadline aborts as a timeout", async () => {
  const clock = new VirtualClock();
  const signal = deadline(clock, 100);
  await clock.advance(99);
  expect(signal.aborted).toBe(false);
  await clock.advance(1);
  expect(signal.reason.name).toBe("TimeoutError");
});

test("a repeated task can end itself", async () => {
  const [clock, times] = [new VirtualClock(), []];
  const end = every(clock, 10, () => times.push(clock.elapsed()) === 3 && end());
  await clock.advance(100);
  expect(times).toEqual([10, 20, 30]);
});

test("UUIDs are of version 4, and a seed repeats them", () => {
  const [one, again, other] = [1, 1, 2].map((seed) => uuid(new VirtualClock({ seed })));
  expect(one).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
  expect([again === one, other === one]).toEqual([true, false]);
});
