import { expect, test } from "vitest";
import { sweep } from "./sweep.ts";

const DAY = 24 * 3600_000;
const SINCE = "fleetward.dev/unused-since";

function hub() {
  const record = { metadata: { name: "record", annotations: { "fleetward.dev/chart": "shop/app" } } };
  const state = { chart: undefined, inUse: new Set(), deleted: [] };
  const kube = {
    list: async (_kind, { labelSelector }) => [
      labelSelector.includes("archive") ? { metadata: { name: "archive" } } : record,
    ],
    get: async () => state.chart,
    patch: async (_kind, _name, { metadata }) =>
      (record.metadata.annotations[SINCE] = metadata.annotations[SINCE] ?? undefined),
    delete: async (_kind, { name }) => state.deleted.push(name),
  };
  return {
    state,
    onDay: (day) => sweep({ kube, clock: { now: () => day * DAY } }, "hub", () => state.inUse),
  };
}

test("what is kept for a Chart goes a week after it is first missed", async () => {
  const { state, onDay } = hub();
  for (const day of [100, 106]) await onDay(day);
  expect(state.deleted).toEqual([]);
  await onDay(108);
  expect(state.deleted).toEqual(["archive", "record"]);
});

test.each([{ chart: {} }, { inUse: new Set(["shop/app"]) }])(
  "%o in between starts the week afresh",
  async (use) => {
    const { state, onDay } = hub();
    await onDay(1);
    Object.assign(state, use);
    await onDay(20);
    Object.assign(state, { chart: undefined, inUse: new Set() });
    for (const day of [21, 27]) await onDay(day);
    expect(state.deleted).toEqual([]);
  },
);
