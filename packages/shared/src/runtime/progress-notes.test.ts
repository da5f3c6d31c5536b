import { expect, test } from "vitest";
import { VirtualClock } from "../testing/virtual-clock.ts";
import { ProgressNotes } from "./progress-notes.ts";

test("a few notes go at once, and none of a crowd waits longer than 15 seconds", async () => {
  const clock = new VirtualClock();
  const notes = new ProgressNotes(clock);
  const keys = Array.from({ length: 100 }, (_, n) => `key-${n}`);
  const waiting = keys.filter((key) => notes.waitMs(key) > 0);
  expect(waiting).toEqual(keys.slice(10));
  await clock.advance(15_000);
  expect(waiting.filter((key) => notes.waitMs(key) > 0)).toEqual([]);
});

test("a note's wait counts from when it first was due, until it is forgotten", async () => {
  const clock = new VirtualClock();
  const notes = new ProgressNotes(clock);
  expect(notes.waitMs("a", 3000)).toBe(3000);
  await clock.advance(1000);
  expect(notes.waitMs("a", 3000)).toBe(2000);
  notes.forget("a");
  expect(notes.waitMs("a", 3000)).toBe(3000);
});
