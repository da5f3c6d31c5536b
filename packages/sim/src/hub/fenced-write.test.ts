import { writeFenced } from "@fleetward/hub-agent/tables/fenced-write";
import { HUB_NAMESPACE } from "@fleetward/shared/api/names";
import { RESOURCE_BINDINGS } from "@fleetward/shared/api/resource-binding";
import { KubeClient } from "@fleetward/shared/kube/client";
import { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import { testRuntime } from "@fleetward/shared/testing/virtual-clock";
import { expect, test } from "vitest";
import { TestApi } from "./test-api.ts";

const NAME = { name: "app.a", namespace: HUB_NAMESPACE };

test.each([
  ["nothing", () => undefined, "mine"],
  ["its status", (kube) => kube.applyStatus(RESOURCE_BINDINGS, NAME, { objects: 1 }, "other"), "mine"],
  ["its spec", (kube) => kube.patch(RESOURCE_BINDINGS, NAME, { spec: { revision: "newer" } }), "newer"],
])("a write to an object of which %s has changed since it was seen", async (_what, change, expected) => {
  const runtime = testRuntime();
  const kube = new KubeClient(new TestApi(runtime.clock, HUB_NAMESPACE));
  const cache = new WatchCache(kube, RESOURCE_BINDINGS, runtime);
  const seen = await kube.create(RESOURCE_BINDINGS, { metadata: NAME, spec: { member: "a" } });
  await change(kube);
  const status = await writeFenced(kube, cache, seen, (metadata) =>
    kube.patch(RESOURCE_BINDINGS, NAME, { metadata, spec: { revision: "mine" } }),
  ).then(
    () => 200,
    (error) => error.status,
  );
  expect([status, (await kube.get(RESOURCE_BINDINGS, NAME)).spec.revision]).toEqual([
    expected === "mine" ? 200 : 409,
    expected,
  ]);
});
