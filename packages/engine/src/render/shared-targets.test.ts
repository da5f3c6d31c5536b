import { expect, test } from "vitest";
import { ManifestSet, toManifest } from "../objects/manifest-set.ts";
import { Quota } from "./growth.ts";
import { renderInputsFor } from "./rendering.ts";
import { SharedTargets } from "./shared-targets.ts";

const KEY = "/ConfigMap/shop/settings";
const settings = (data) =>
  toManifest(
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings", namespace: "shop" }, data },
    0,
  );
const member = (name, region) => ({ metadata: { name, labels: { region } }, spec: { clusterId: name } });

function targetsWith(entry, quota?) {
  const source = new ManifestSet();
  source.set(KEY, settings({ a: "1" }));
  const shared = new SharedTargets({ source, policy: {}, salt: "salt" }, quota);
  const overrides = [
    { metadata: { name: "o", namespace: "shop" }, spec: { placement: "p", entries: [entry] } },
  ];
  return {
    source,
    shared,
    assign: (name, region) => shared.assign(name, renderInputsFor(overrides, member(name, region), "hub")),
  };
}

test("members with the same effective overrides share one rendering, which ends with its last member", () => {
  const { source, shared, assign } = targetsWith({ labels: { region: "{{cluster.labels.region}}" } });
  const [a, b, c] = [assign("a", "eu"), assign("b", "eu"), assign("c", "us")];
  expect(a).toBe(b);
  expect(c.digest).not.toBe(a.digest);
  expect(source.listeners.size).toBe(2);
  shared.release("a");
  expect(assign("c", "eu")).toBe(b);
  expect(source.listeners.size).toBe(1);
});

test("a member that no entry picks gets the source itself", () => {
  const { source, assign } = targetsWith({ clusters: { names: ["other"] }, omit: true });
  expect(assign("a", "eu").manifests).toBe(source);
});

test("a failure blocks the target, and its end is announced even when the result is as before", () => {
  const { source, assign } = targetsWith({ patches: [{ op: "remove", path: "/data/a" }] });
  const target = assign("a", "eu");
  const [good, heard] = [target.digest, []];
  target.manifests.listeners.add((key) => heard.push(key));
  source.set(KEY, settings({}));
  expect([target.blocked, heard]).toEqual([true, []]);
  source.set(KEY, settings({ a: "2" }));
  expect([target.blocked, target.digest, heard]).toEqual([false, good, [KEY]]);
});

test("renderings share one total, and one that is refused goes ahead when another ends", async () => {
  const quota = new Quota(undefined, undefined, undefined, 1000);
  const { shared, assign } = targetsWith({ labels: { name: "{{cluster.name}}" } }, quota);
  const targets = ["a", "b", "c"].map((name) => assign(name, "eu"));
  expect(targets.map(({ blocked }) => blocked)).toEqual([false, false, true]);
  expect(targets[2].rendering.problems()).toMatchObject([{ reason: "OverLimit" }]);
  expect([targets[2].manifests.size, targets[2].rendering.omits(KEY)]).toEqual([0, false]);
  shared.release("a");
  await expect.poll(() => targets[2].blocked).toBe(false);
  expect(targets[2].manifests.get(KEY).json).toContain('"name":"c"');
  shared.close();
  expect([quota.left, quota.waiting.size]).toEqual([1000, 0]);
});

test("an object that an entry matches and does not change takes no quota", () => {
  const { source, assign } = targetsWith(
    { images: [{ tag: "{{cluster.name}}" }] },
    new Quota(undefined, undefined, undefined, 0),
  );
  expect(assign("a", "eu").manifests.get(KEY)).toBe(source.get(KEY));
});
