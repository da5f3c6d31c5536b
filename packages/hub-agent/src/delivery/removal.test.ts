import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isDrastic, planRemoval } from "./removal.ts";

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
  ["undecided", true, true, "waiting"],
])("an object that is %s (recorded: %s, settled: %s) is %s", (absence, recorded, settled, outcome) => {
  const plan = planRemoval([{ key: "k", absence, recorded }], 5, settled);
  expect(plan).toEqual({
    remove: outcome === "removed" ? ["k"] : [],
    waiting: outcome === "waiting",
    held: ["removed", "waiting"].includes(outcome) ? [] : [{ key: "k", cause: outcome }],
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
      const { remove } = planRemoval(extras, left, settled);
      for (const { absence, recorded } of extras.filter(({ key }) => remove.includes(key))) {
        expect(recorded).toBe(true);
        expect(left === 0 ? ["deleted"] : ["deleted", "unmatched"]).toContain(absence);
      }
    },
  );
  await fc.assert(property, { seed: 1 });
});
