import * as fc from "fast-check";
import { expect, test } from "vitest";
import { firstBy, sortedBy } from "./order.ts";

const keyOf = ([key]) => key;

test("firstBy gives the start of the sorted list, with equal keys in their given order", async () => {
  const items = fc.array(fc.tuple(fc.stringMatching(/^[abc]{0,2}$/), fc.nat()));
  await fc.assert(
    fc.property(items, fc.nat(5), (list, count) => {
      expect(firstBy(list, count, keyOf)).toEqual(sortedBy(list, keyOf).slice(0, count));
    }),
    { seed: 1 },
  );
});
