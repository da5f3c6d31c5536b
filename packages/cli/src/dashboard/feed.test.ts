import { PassThrough } from "node:stream";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Feed } from "./feed.ts";
import { HEARTBEAT_MS } from "./model.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout"] }));
afterEach(() => void vi.useRealTimers());

function open(entries, highWaterMark = 65_536) {
  const feed = new Feed(() => entries);
  const page = new PassThrough({ highWaterMark, encoding: "utf8" });
  feed.add(page);
  const updates = () =>
    [...(page.read() ?? "").matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json));
  return { feed, page, updates };
}

test("a page gets everything first, and then one update for a burst of changes", () => {
  const entries = new Map([
    ["a", { state: "1" }],
    ["b", { state: "1" }],
    ["c", { state: "1" }],
  ]);
  const { feed, updates } = open(entries);
  expect(updates()).toEqual([Object.fromEntries(entries)]);
  for (const state of ["2", "3"]) {
    entries.set("a", { state }).delete("b");
    feed.changed();
  }
  vi.runAllTimers();
  expect(updates()).toEqual([{ a: { state: "3" }, b: null }]);
  feed.changed();
  vi.runAllTimers();
  expect(updates()).toEqual([]);
});

test("a page hears from a command that has no news, until it closes", () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const { page, updates } = open(new Map());
  vi.advanceTimersByTime(2 * HEARTBEAT_MS);
  expect(updates()).toEqual([{}, {}]);
  page.emit("close");
  expect(vi.getTimerCount()).toBe(0);
});

test("nothing piles up for a page that does not read, and it then gets the latest state", async () => {
  const entries = new Map([["a", { state: "0" }]]);
  const { feed, page } = open(entries, 1);
  for (let state = 1; state <= 100; state++) {
    entries.set("a", { state: String(state) });
    feed.changed();
    vi.runAllTimers();
  }
  let text = "";
  page.on("data", (chunk) => (text += chunk));
  await vi.waitFor(() => expect(text).toContain('"100"'), { timeout: 20_000 });
  expect(text).not.toContain('"50"');
});
