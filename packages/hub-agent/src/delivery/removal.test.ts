import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isDrastic, planRemoval } from "./removal.ts";

const fresh = { held: new Map(), inheritsHold: false };

test.each([
  [0, 1, true],
  [1, 1, false],
  [1, 2, false],
  [1, 3, true],
  [2, 2, false],
  [2, 3, true],
  [50, 50, false],
  [49, 51, true],
  [0, 0, false],
])("with %i left and %i leaving, drastic is %s", (left, leaving, drastic) => {
  expect(isDrastic(left, leaving)).toBe(drastic);
});

test.each([
  ["deleted", true, false, "removed"],
  ["deleted", false, true, "unrecorded"],
  ["unmatched", true, false, "waiting"],
  ["unmatched", true, true, "removed"],
  ["unmatched", false, true, "unrecorded"],
  ["kindGone", true, true, "kindGone"],
  ["ineligible", true, true, "ineligible"],
  ["undecided", true, true, "waiting"],
])("an object that is %s (recorded: %s, settled: %s) is %s", (absence, recorded, settled, outcome) => {
  const plan = planRemoval([{ key: "k", absence, recorded }], { ...fresh, left: 5, settled });
  expect(plan).toEqual({
    remove: outcome === "removed" ? ["k"] : [],
    waiting: outcome === "waiting",
    held: new Map(["removed", "waiting"].includes(outcome) ? [] : [["k", outcome]]),
  });
});

test("only a recorded object that was deleted or stopped matching is ever removed, and never the last by a selector", async () => {
  const extra = fc.record({
    key: fc.uuid(),
    absence: fc.constantFrom("deleted", "unmatched", "kindGone", "undecided"),
    recorded: fc.boolean(),
  });
  const property = fc.property(
    fc.uniqueArray(extra, { selector: (e) => e.key }),
    fc.nat(6),
    fc.boolean(),
    (extras, left, settled) => {
      const { remove } = planRemoval(extras, { ...fresh, left, settled });
      for (const { absence, recorded } of extras.filter(({ key }) => remove.includes(key))) {
        expect(recorded).toBe(true);
        expect(left === 0 ? ["deleted"] : ["deleted", "unmatched"]).toContain(absence);
      }
    },
  );
  await fc.assert(property, { seed: 1 });
});

test.each([
  ["unmatched", "unmatched", []],
  ["unmatched", "deleted", ["k"]],
  ["kindGone", "deleted", []],
])(
  "an object held as %s that is now %s, with plenty left, leads to removing %j",
  (cause, absence, remove) => {
    const circumstances = { ...fresh, left: 100, settled: true, held: new Map([["k", cause]]) };
    expect(planRemoval([{ key: "k", absence, recorded: true }], circumstances).remove).toEqual(remove);
  },
);

test("a hold from before a restart stands whatever the numbers now are", () => {
  const circumstances = { ...fresh, left: 100, settled: true, inheritsHold: true };
  expect(planRemoval([{ key: "k", absence: "unmatched", recorded: true }], circumstances).remove).toEqual([]);
});

test.each([
  ["deleted", ["workload", "dependency"]],
  ["unmatched", []],
  ["undecided", []],
])("when its workload is %s and nothing is left, a dependency goes with %j", (absence, remove) => {
  const extras = [
    { key: "dependency", absence: "unneeded", recorded: true },
    { key: "workload", absence, recorded: true },
  ];
  expect(planRemoval(extras, { ...fresh, left: 0, settled: true }).remove).toEqual(remove);
});

test("the dependencies that would follow a workload count towards the brake", () => {
  const extras = ["unmatched", "unneeded", "unneeded", "unneeded"].map((absence, i) => ({
    key: `k${i}`,
    absence,
    recorded: true,
  }));
  expect(planRemoval(extras, { ...fresh, left: 1, settled: true }).remove).toEqual([]);
});
