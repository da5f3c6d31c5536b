import { expect, test } from "vitest";
import { DEPENDENCY } from "../objects/manifest-set.ts";
import { couldSelect, hasYetToSend, mayBeNeeded, withContainers } from "./claims.ts";

const [WEB, SETTINGS] = ["apps/Deployment/shop/web", "/ConfigMap/shop/settings"];
const WIDGETS = [{ kind: "Widget" }, "example.com/Widget"] as const;
const DEPLOYMENTS = [{ kind: "Deployment" }, "apps/Deployment"] as const;

test.each([
  ["its own kind", "shop", DEPLOYMENTS, {}, WEB, true],
  ["another namespace", "blog", DEPLOYMENTS, {}, WEB, false],
  ["another name", "shop", [{ kind: "Deployment", name: "api-*" }, "apps/Deployment"], {}, WEB, false],
  ["another kind", undefined, WIDGETS, {}, WEB, false],
  ["a dependency", "shop", DEPLOYMENTS, {}, SETTINGS, true],
  ["a dependency that it does not follow", "shop", DEPLOYMENTS, { dependencies: false }, SETTINGS, false],
  ["a dependency of a kind that has none", "shop", WIDGETS, {}, SETTINGS, false],
  ["anything in an envelope", undefined, [{ kind: "Secret", name: "pack" }, "/Secret"], {}, WEB, true],
])("an unread placement and %s", (_name, namespace, [selector, kind], spec, key, expected) => {
  const placement = { metadata: { name: "app", namespace }, spec: { resources: [selector], ...spec } };
  expect(couldSelect(placement, [kind], key)).toBe(expected);
});

const delivery = ({ isOpen = true, holds = false, omits = false, lacks = false, fails = false }) => ({
  isOpen,
  memberObjects: { get: () => (holds ? {} : undefined) },
  target: { rendering: { omits: () => omits, lacks: () => lacks, failures: new Set(fails ? [WEB] : []) } },
});

test.each([
  [undefined, true],
  [{}, true],
  [{ holds: true }, false],
  [{ holds: true, isOpen: false }, true],
  [{ omits: true }, false],
  [{ omits: true, fails: true }, true],
  [{ lacks: true }, false],
  [{ lacks: true, fails: true }, true],
])("a delivery that is %j has yet to send its object: %s", (state, expected) => {
  expect(hasYetToSend(state && delivery(state), WEB)).toBe(expected);
});

test("an object that waits keeps its Namespace and its CRD, and no others", () => {
  const crd = (name) => `apiextensions.k8s.io/CustomResourceDefinition//${name}`;
  const staying = ["example.com/Widget/shop/one", "/Namespace//shop", crd("widgets.example.com")];
  const going = [WEB, "/Namespace//blog", crd("gadgets.example.org")];
  expect(withContainers(new Set(staying.slice(0, 1)), [...staying, ...going])).toEqual(new Set(staying));
});

test.each([
  ["what came as a dependency", WEB, SETTINGS, DEPENDENCY, true],
  ["what came in an envelope", WEB, "/Secret/shop/login", "/Secret/shop/pack", true],
  ["what was selected for itself", WEB, SETTINGS, undefined, false],
  ["another namespace's", WEB, "/ConfigMap/blog/settings", DEPENDENCY, false],
  ["another workload", WEB, "apps/Deployment/shop/api", "/Secret/shop/pack", false],
  ["anything, if it runs no pod", "/ConfigMap/shop/shared", SETTINGS, DEPENDENCY, false],
])("whether an object that waits may need %s", (_name, waiting, key, origin, needed) => {
  expect(mayBeNeeded([waiting], [[key, { origin }]])).toEqual(needed ? [key] : []);
});
