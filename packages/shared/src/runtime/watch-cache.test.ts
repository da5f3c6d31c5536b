import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { CUT_DEPTH, isDeeperThan } from "../data/depth.ts";
import { testRuntime } from "../testing/virtual-clock.ts";
import { UnreachableError } from "../kube/api-error.ts";
import { KubeClient } from "../kube/client.ts";
import { CRDS } from "../kube/resource.ts";
import { pause } from "./wait.ts";
import { WatchCache } from "./watch-cache.ts";

test("the answer to a request is cut off like a list or a watch", () => {
  const cache = new WatchCache({}, {}, { ...testRuntime(), signal: AbortSignal.abort() });
  const deep = JSON.parse(`${'{"a":['.repeat(4900)}1${"]}".repeat(4900)}`);
  cache.observe({ metadata: { name: "deep", resourceVersion: "1" }, spec: { deep, flat: [1] } });
  expect([CUT_DEPTH - 10, CUT_DEPTH].map((levels) => isDeeperThan(cache.get("deep"), levels))).toEqual([
    true,
    false,
  ]);
  expect(cache.get("deep").spec.flat).toEqual([1]);
});

test("a cache follows a watch, and after it expires drops what a new list lacks", async () => {
  const runtime = testRuntime();
  const named = (name, resourceVersion) => ({ metadata: { name, resourceVersion } });
  const lists = [[named("a", "1"), named("b", "2")], [named("c", "5")]];
  let events;
  const kube = new KubeClient({
    request: async () => ({ items: lists.shift(), metadata: { resourceVersion: "2" } }),
    stream: async () => (events = new PassThrough({ encoding: "utf8" })),
  });
  const told = [];
  new WatchCache(kube, CRDS, runtime).onChange(({ key, after, deleted }) =>
    told.push(`${key} ${after ? "set" : deleted ? "deleted" : "missing"}`),
  );
  await runtime.clock.settle();
  events.write(`${JSON.stringify({ type: "DELETED", object: named("a", "3") })}\n`);
  events.write(`${JSON.stringify({ type: "ERROR", object: { code: 410 } })}\n`);
  await runtime.clock.advance(200);
  expect(told).toEqual(["a set", "b set", "a deleted", "c set", "b missing"]);
});

test("a cache lists again after its server was down, and not after one cut connection", async () => {
  const runtime = testRuntime();
  const server = { isDown: false, version: "5", events: undefined };
  const kube = new KubeClient({
    async request() {
      if (server.isDown) throw new UnreachableError("refused");
      const items = [{ metadata: { name: "a", resourceVersion: server.version } }];
      return { items, metadata: { resourceVersion: "9" } };
    },
    stream: async () => (server.events = new PassThrough({ encoding: "utf8" })),
  });
  const cache = new WatchCache(kube, CRDS, runtime);
  async function cutFor(ms) {
    await runtime.clock.advance(11_000);
    Object.assign(server, { isDown: ms > 0, version: "3" }).events.destroy(new UnreachableError("reset"));
    await runtime.clock.advance(ms);
    server.isDown = false;
    await runtime.clock.advance(6000);
    return cache.get("a").metadata.resourceVersion;
  }
  expect([await cutFor(0), await cutFor(3000)]).toEqual(["5", "3"]);
});

test("a cache lists again after its server was down, when requests time out instead of being refused", async () => {
  const runtime = testRuntime();
  const server = { isDown: false, version: "5", events: undefined };
  const kube = new KubeClient({
    async request() {
      if (server.isDown) {
        await pause(runtime.clock, 30_000, runtime.signal);
        throw new UnreachableError("no answer");
      }
      const items = [{ metadata: { name: "a", resourceVersion: server.version } }];
      return { items, metadata: { resourceVersion: "9" } };
    },
    stream: async () => (server.events = new PassThrough({ encoding: "utf8" })),
  });
  const cache = new WatchCache(kube, CRDS, runtime);
  await runtime.clock.advance(11_000);
  Object.assign(server, { isDown: true, version: "3" }).events.destroy(new UnreachableError("reset"));
  await runtime.clock.advance(20_000);
  server.isDown = false;
  await runtime.clock.advance(20_000);
  expect(cache.get("a").metadata.resourceVersion).toBe("3");
});

test("a list from a restored server replaces what was held, though an answer showed the same first", async () => {
  const runtime = testRuntime();
  const [list, watch] = [Promise.withResolvers(), new PassThrough({ encoding: "utf8" })];
  const at = (resourceVersion) => ({ metadata: { name: "one", resourceVersion } });
  const lists = [{ items: [at("9")], metadata: { resourceVersion: "9" } }, list.promise];
  const watches = [watch, new PassThrough({ encoding: "utf8" })];
  const kube = new KubeClient({ request: async () => lists.shift(), stream: async () => watches.shift() });
  const cache = new WatchCache(kube, CRDS, runtime);
  await cache.ready;
  watch.write(`${JSON.stringify({ type: "ERROR", object: { code: 410 } })}\n`);
  await runtime.clock.advance(1000);
  cache.observe(at("4"));
  list.resolve({ items: [at("4")], metadata: { resourceVersion: "1009" } });
  await runtime.clock.settle();
  expect(cache.get("one").metadata.resourceVersion).toBe("4");
});

test("a list drops what an answer showed meanwhile, unless that is newer than the list", async () => {
  const runtime = testRuntime();
  const list = Promise.withResolvers();
  const kube = new KubeClient({
    request: () => list.promise,
    stream: async () => new PassThrough({ encoding: "utf8" }),
  });
  const cache = new WatchCache(kube, CRDS, runtime);
  await runtime.clock.settle();
  cache.observe({ metadata: { name: "deleted", resourceVersion: "4" } });
  cache.observe({ metadata: { name: "new", resourceVersion: "6" } });
  list.resolve({ items: [], metadata: { resourceVersion: "5" } });
  await cache.ready;
  expect([...cache.keys()]).toEqual(["new"]);
});

test.each([
  ["a few events are", 3, "", 1, 3],
  ["a stream of small events is gathered, and", 300, "", 1, 30],
  ["a stream of large events is not held up, and is", 300, "x".repeat(40_000), 250, 300],
])("%s read within 30 ms", async (_name, count, filler, leastReads, mostReads) => {
  const runtime = testRuntime();
  const events = new PassThrough({ encoding: "utf8" });
  const kube = new KubeClient({
    request: async () => ({ items: [], metadata: { resourceVersion: "1" } }),
    stream: async () => events,
  });
  const [sentAt, readAt] = [[], []];
  new WatchCache(kube, CRDS, runtime).onChange(() => readAt.push(runtime.clock.elapsed()));
  await runtime.clock.settle();
  for (let n = 0; n < count; n++) {
    const object = { metadata: { name: `item-${n}`, resourceVersion: String(n + 2) }, filler };
    events.write(`${JSON.stringify({ type: "ADDED", object })}\n`);
    sentAt.push(runtime.clock.elapsed());
    await runtime.clock.advance(1);
  }
  await runtime.clock.advance(30);
  expect(readAt).toHaveLength(count);
  expect(Math.max(...readAt.map((at, n) => at - sentAt[n]))).toBeLessThanOrEqual(30);
  expect(new Set(readAt).size).toBeGreaterThanOrEqual(leastReads);
  expect(new Set(readAt).size).toBeLessThanOrEqual(mostReads);
});
