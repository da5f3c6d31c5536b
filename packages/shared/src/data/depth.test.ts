import * as fc from "fast-check";
import { expect, test } from "vitest";
import { CUT_DEPTH, cutJson, cutValue, isDeeperThan } from "./depth.ts";
import { canonicalJson, parseJson } from "./json.ts";

test("cutting text leaves all but what is too deep, whatever its strings hold", async () => {
  await fc.assert(
    fc.property(fc.array(fc.jsonValue({ maxDepth: 5 })), fc.integer({ min: 1, max: 4 }), (list, depth) => {
      const text = JSON.stringify(['{[\\"', ...list]);
      expect(cutJson(text, depth)).toBe(JSON.stringify(cutValue(JSON.parse(text), depth)));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("a list with one object as deep as an API server allows keeps the others whole", () => {
  const deep = `${'{"a":'.repeat(9990)}1${"}".repeat(9990)}`;
  const { items } = parseJson(cutJson(`{"items":[${deep},{"n":9007199254740993}]}`)) as { items: unknown[] };
  expect(canonicalJson(items)).toContain('{"n":9007199254740993}');
  expect([CUT_DEPTH - 10, CUT_DEPTH].map((levels) => isDeeperThan(items[0], levels))).toEqual([true, false]);
});
