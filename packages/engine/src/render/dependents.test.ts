import type { OverrideEntry } from "@fleetward/shared/api/override";
import { objectKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { expect, test } from "vitest";
import { deployment, member, object, override } from "./overrides/test-fleet.ts";
import { DEPENDENCY, ManifestSet, toManifest } from "../objects/manifest-set.ts";
import { renderInputsFor, Rendering, type RenderOptions } from "./rendering.ts";

const WEB = deployment({}, { serviceAccountName: "web" });
const TWIN = { ...WEB, metadata: { name: "twin", namespace: "shop" } };
const NEEDED = [
  object("v1", "Secret"),
  object("v1", "ServiceAccount", { imagePullSecrets: [{ name: "web" }] }),
];
const OMIT_WEB = { target: { kind: "Deployment", name: "web" }, omit: true };

function rendered(entries: OverrideEntry[], options?: RenderOptions): [Rendering, ManifestSet] {
  const source = new ManifestSet();
  for (const one of NEEDED) source.set(objectKey(one), { ...toManifest(one, 0), origin: DEPENDENCY });
  source.set(objectKey(WEB), toManifest(WEB, 0));
  return [
    new Rendering(source, renderInputsFor([override(entries)], member("paris"), "hub", options)),
    source,
  ];
}

function keysOf(...objects: KubeObject[]): Set<string> {
  return new Set(objects.map(objectKey));
}

test("a dependency goes to a member only while something that is sent there refers to it", () => {
  const [{ manifests }, source] = rendered([OMIT_WEB]);
  expect(manifests.size).toBe(0);
  source.set(objectKey(TWIN), toManifest(TWIN, 0));
  expect(new Set(manifests.keys())).toEqual(keysOf(TWIN, ...NEEDED));
  source.set(objectKey(TWIN), undefined);
  expect(manifests.size).toBe(0);
});

test("an omitted object that leaves the placement before its dependencies does not release them", () => {
  const [{ manifests }, source] = rendered([OMIT_WEB]);
  source.set(objectKey(WEB), undefined);
  expect(manifests.size).toBe(0);
});

test("a rendering that differs only in its shares takes over what its dependencies are needed by", () => {
  const source = rendered([])[1];
  const renderInputs = renderInputsFor([override([{ merge: {} }])], member("paris"), "hub", { shares: [] });
  const pod = object("v1", "Pod", { spec: { serviceAccountName: "web" } });
  source.set(objectKey(WEB), undefined);
  source.set(objectKey(pod), toManifest(pod, 0));
  const { manifests } = new Rendering(source, renderInputs, new Rendering(source, renderInputs));
  expect(new Set(manifests.keys())).toEqual(keysOf(pod, ...NEEDED));
  source.set(objectKey(pod), undefined);
  expect(manifests.size).toBe(0);
});

test("a lapsed omission bars the object and its dependencies", () => {
  const [{ manifests, barred, lapsed }] = rendered([], { omissions: [{ target: OMIT_WEB.target }] });
  expect([manifests.size, new Set(barred.keys()), lapsed]).toEqual([0, keysOf(WEB, ...NEEDED), keysOf(WEB)]);
});

test("a revision from before an omission does not send what is omitted now", () => {
  const [{ manifests, barred, lapsed }] = rendered([OMIT_WEB], { pinned: [] });
  expect([manifests.size, new Set(barred.keys()), lapsed.size]).toEqual([0, keysOf(WEB, ...NEEDED), 0]);
});
