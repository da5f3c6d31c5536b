import { expect, test } from "vitest";
import { CUT_DEPTH, isDeeperThan } from "../data/depth.ts";
import { WatchCache } from "./watch-cache.ts";

test("the answer to a request is cut off like a list or a watch", () => {
  const cache = new WatchCache({}, {}, { signal: AbortSignal.abort() });
  const deep = JSON.parse(`${'{"a":['.repeat(4900)}1${"]}".repeat(4900)}`);
  cache.observe({ metadata: { name: "deep", resourceVersion: "1" }, spec: { deep, flat: [1] } });
  expect([CUT_DEPTH - 10, CUT_DEPTH].map((levels) => isDeeperThan(cache.get("deep"), levels))).toEqual([
    true,
    false,
  ]);
  expect(cache.get("deep").spec.flat).toEqual([1]);
});
