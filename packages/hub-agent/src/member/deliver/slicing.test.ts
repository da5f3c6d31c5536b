// With a slice of no length, every step is interrupted, so these tests see each state that a large change passes through.
import { setImmediate as nextTurn } from "node:timers/promises";
import { EMPTY_RECORD } from "@fleetward/shared/api/override-record";
import { VirtualClock } from "@fleetward/shared/testing/virtual-clock";
import { expect, test } from "vitest";
import { hasYetToSend } from "@fleetward/engine/removal/claims";
import { Quota } from "@fleetward/engine/render/growth";
import { LiveDelivery } from "./delivery.ts";
import { quietHost } from "./test-host.ts";
import { member, override } from "@fleetward/engine/render/overrides/test-fleet";
import { ManifestSet, toManifest } from "@fleetward/engine/objects/manifest-set";
import { OverrideMemory } from "@fleetward/engine/render/override-memory";
import { renderInputsFor } from "@fleetward/engine/render/rendering";
import { SharedTargets } from "@fleetward/engine/render/shared-targets";

const clock = new VirtualClock({ sliceMs: 0 });
const host = quietHost(clock);

const keyOf = (name) => `/ConfigMap/shop/${name}`;
const manifestOf = (name, value = "1") =>
  toManifest(
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: "shop" }, data: { value } },
    0,
  );
const LABELLED = [{ labels: { a: "b" } }];

function sourceOf(...names) {
  const source = new ManifestSet(() => clock.now());
  for (const name of names) source.set(keyOf(name), manifestOf(name));
  return source;
}

/** A delivery to a member that holds an earlier version of each of the source's objects. */
function deliver(source, entries, pacing = clock) {
  const sent = [];
  const shared = new SharedTargets({ source, policy: {}, salt: "salt" }, new Quota(pacing));
  const delivery = new LiveDelivery("shop/app", "paris", host);
  const setTarget = (list) =>
    delivery.setTarget(shared.assign("paris", renderInputsFor([override(list)], member("paris"), "hub")));
  delivery.open({ send() {}, wake() {}, sendFrame: (frame) => sent.push(JSON.parse(String(frame))) });
  delivery.takeHolding(
    [...source.keys()].map((key) => ({ key, digest: "old", since: 1 })),
    false,
  );
  setTarget(entries);
  const expectIdle = () => {
    const before = sent.length;
    delivery.sendNext();
    expect([sent.length, delivery.isFrozen, delivery.isReviewed]).toEqual([before, true, false]);
  };
  /** Gives the names that are sent in the end, having checked that nothing is before. */
  const finish = async () => {
    for (expectIdle(); delivery.isPreparing; await nextTurn()) expectIdle();
    delivery.sendNext();
    expect(sent.at(-1).digest).toBe(delivery.target.digest);
    return sent.splice(0).flatMap(({ objects }) => objects.map(({ manifest }) => manifest.metadata.name));
  };
  return { delivery, setTarget, expectIdle, finish };
}

test("a half-built rendering sends nothing, and makes no object unwanted", async () => {
  const { delivery, finish } = deliver(sourceOf("a", "b", "c"), [{ target: { name: "b" }, omit: true }]);
  expect([delivery.target.blocked, delivery.memberObjects.unwanted.size]).toEqual([true, 0]);
  expect(await finish()).toEqual(["a", "c"]);
  expect([...delivery.memberObjects.unwanted]).toEqual([keyOf("b")]);
});

test("an object that is yet to be rendered is still claimed, and is not taken for omitted", () => {
  const { delivery } = deliver(sourceOf("a", "b", "c"), LABELLED);
  delivery.memberObjects.forget(keyOf("c"));
  expect([delivery.target.rendering.omits(keyOf("c")), hasYetToSend(delivery, keyOf("c"))]).toEqual([
    false,
    true,
  ]);
});

test("changes to the source and to the render inputs in the middle of a rendering all arrive", async () => {
  const source = sourceOf("a", "b", "c", "d");
  const { delivery, setTarget, finish } = deliver(source, [{ labels: { first: "renderInputs" } }]);
  await nextTurn();
  setTarget(LABELLED);
  await nextTurn();
  source.set(keyOf("a"), manifestOf("a", "2"));
  source.set(keyOf("c"), undefined);
  expect(await finish()).toEqual(["a", "b", "d"]);
  expect(delivery.target.digest).toBe(deliver(source, LABELLED, new VirtualClock()).delivery.target.digest);
});

test.each([[[]], [LABELLED]])(
  "nothing is sent from half of a change to the source, with the entries %j",
  async (entries) => {
    const source = sourceOf("a", "b");
    const { delivery, expectIdle, finish } = deliver(source, entries);
    await finish();
    source.beginChange();
    source.set(keyOf("a"), undefined, true);
    source.set(keyOf("c"), manifestOf("c"));
    await nextTurn();
    expectIdle();
    expect(delivery.memberObjects.inDoubt).toBe(true);
    source.endChange();
    await expect.poll(() => delivery.isPreparing).toBe(false);
    expect([...delivery.memberObjects.unwanted]).toEqual([keyOf("a")]);
  },
);

test("an omitted object that a long change renames stays omitted", async () => {
  let now = clock.now();
  const source = sourceOf("private");
  const memory = new OverrideMemory(
    EMPTY_RECORD,
    () => now,
    () => undefined,
  );
  memory.takeOverrides(
    [override([{ target: { name: "private" }, omit: true }])],
    [],
    [member("paris")],
    "uid",
  );
  memory.follow(source);
  await nextTurn();
  source.beginChange();
  source.set(keyOf("renamed"), manifestOf("renamed"));
  await nextTurn();
  now += 1000;
  source.set(keyOf("private"), undefined);
  source.endChange();
  expect(memory.record.omissions[0].objects).toContain(keyOf("renamed"));
});

test("an object that makes the renderer throw blocks its own target, and ends nothing else", async () => {
  const specReplicasPath = `.spec${".a".repeat(50_000)}`;
  const versions = [{ name: "v1", subresources: { scale: { specReplicasPath } } }];
  const source = sourceOf("a");
  for (const object of [
    {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "widgets.a.io" },
      spec: { group: "a.io", names: { kind: "Widget" }, versions },
    },
    { apiVersion: "a.io/v1", kind: "Widget", metadata: { name: "w", namespace: "shop" } },
  ]) {
    const manifest = toManifest(object, 0);
    source.set(manifest.key, manifest);
  }
  const shares = [{ object: "a.io/Widget/shop/w", replicas: 1 }];
  const renderInputs = renderInputsFor([], member("paris"), "hub", { shares });
  const target = new SharedTargets({ source, policy: {}, salt: "salt" }, new Quota(clock)).assign(
    "paris",
    renderInputs,
  );
  while (!target.isFinished) await nextTurn();
  expect(target.blocked).toBe(true);
  expect(target.rendering.problems()).toMatchObject([
    { message: expect.stringContaining("specReplicasPath") },
  ]);
});

test("entries that add too much in all block the target, until there are fewer objects", async () => {
  const source = sourceOf(...Array.from({ length: 66 }, (_, n) => `c${n}`));
  const { delivery } = deliver(source, [{ merge: { data: { large: "x".repeat(1 << 20) } } }]);
  const { target } = delivery;
  while (!target.isFinished) await nextTurn();
  expect([target.blocked, target.manifests.size]).toEqual([true, 63]);
  expect(target.rendering.problems()[0]).toMatchObject({ reason: "OverLimit" });
  for (const name of ["c0", "c1", "c2"]) source.set(keyOf(name), undefined);
  while (!target.isFinished) await nextTurn();
  expect([target.blocked, target.manifests.size]).toEqual([false, 63]);
}, 60_000);
