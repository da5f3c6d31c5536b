import { ManifestSet, toManifest, withOrder } from "@fleetward/engine/objects/manifest-set";
import { VirtualClock } from "@fleetward/shared/testing/virtual-clock";
import { expect, test } from "vitest";
import { LiveDelivery } from "./delivery.ts";
import { quietHost } from "./test-host.ts";
import { sequenceOf } from "./sequence.ts";

const clock = new VirtualClock();
const TABLES = {
  placements: new Map(),
  bindings: new Map(),
  selections: { peek() {}, current: () => ({ problems: () => [] }) },
  records: { peek() {} },
};

function manifestOf(name, hook?) {
  const metadata = { name, namespace: "shop", annotations: hook && { "helm.sh/hook": hook } };
  return toManifest({ apiVersion: "v1", kind: "ConfigMap", metadata }, 0);
}

/** A delivery that has sent these objects to a member with nothing. */
function delivered(keepsOrder, ...objects) {
  const manifests = new ManifestSet();
  for (const manifest of objects) manifests.set(manifest.key, manifest);
  const rendering = { renderInputs: {}, awaitingShare: new Set() };
  const target = { manifests, rendering, isFinished: true, digest: "all", policy: {} };
  const host = {
    ...quietHost(clock),
    keepsOrder: () => keepsOrder,
    sequenceOf: (...all) => sequenceOf(TABLES, ...all),
  };
  const delivery = new LiveDelivery("shop/app", "eu-1", host);
  const frames = [];
  delivery.open({ send() {}, wake() {}, sendFrame: (frame) => frames.push(JSON.parse(String(frame))) });
  delivery.takeHolding([], false);
  delivery.setTarget(target);
  delivery.sendNext();
  return { delivery, frames };
}

function putOf(keepsOrder, ...objects) {
  const [{ objects: sent, sequence, digest }] = delivered(keepsOrder, ...objects).frames;
  return { names: sent.map(({ manifest }) => manifest.metadata.name), sequence, digest };
}

const CHART = [
  manifestOf("plain"),
  manifestOf("migrate", "pre-upgrade,pre-delete"),
  manifestOf("wipe", "pre-delete"),
];

test("an earlier agent is not sent a delete hook, which it would run at once", () => {
  expect(putOf(false, ...CHART)).toEqual({ names: ["plain", "migrate"], digest: "all" });
});

test("a present one gets all hooks, and the release that they belong to", () => {
  expect(putOf(true, ...CHART)).toMatchObject({
    names: ["plain", "migrate", "wipe"],
    sequence: { releases: [{ origin: "", hooks: ["/ConfigMap/shop/migrate", "/ConfigMap/shop/wipe"] }] },
  });
});

test("a placement without waves or hooks is sent nothing about them", () => {
  expect(putOf(true, manifestOf("plain")).sequence).toBeUndefined();
});

test("giving way on a shared object does not end the wait for hooks", () => {
  const { delivery, frames } = delivered(true, ...CHART);
  const newer = { ...CHART[0], digest: "f".repeat(32) };
  delivery.freeze(true);
  delivery.target.manifests.set(newer.key, newer);
  delivery.concedeTo(delivered(true, newer).delivery);
  expect(frames.map(({ sequence }) => sequence)).toEqual([frames[0].sequence, frames[0].sequence]);
});

test("a hook in a revision that an earlier version stored is known for one", () => {
  const stored = CHART.map((manifest) => withOrder({ ...manifest, order: undefined }));
  expect(stored).toEqual(CHART);
});
