import { expect, test } from "vitest";
import { deployment, member, override } from "../overrides/test-fleet.ts";
import { ManifestSet, toManifest } from "../selection/manifest-set.ts";
import { keysRead, rendersAlike, valuesOf, withValues } from "./member-values.ts";
import { recipeFor, Rendering } from "./rendering.ts";

const REGION = "topology.kubernetes.io/region";
const inRegion = (region) => ({ labelSelector: { matchLabels: { [REGION]: region } } });
const manifests = new ManifestSet();
const web = toManifest(deployment(), 0);
manifests.set(web.key, web);
const paris = member("paris", { size: "1" });

test.each([
  [{ labels: { a: "{{cluster.name}}" } }, []],
  [{ replicas: '{{ cluster.vars.size | default "1" }}' }, ["vars.size"]],
  [{ target: { name: "{{cluster.labels.a.b/c}}" } }, ["labels.a.b/c"]],
  [{ clusters: inRegion("eu") }, [`labels.${REGION}`]],
  [
    { clusters: { labelSelector: { matchExpressions: [{ key: "gpu", operator: "Exists" }] } } },
    ["labels.gpu"],
  ],
])("the entry %j reads %j", (entry, keys) => {
  expect(keysRead([override([entry])])).toEqual(keys);
});

test("values set, change and unset only the keys that they name", () => {
  const values = { "vars.size": null, "vars.new": "2", "labels.size": "3" };
  const changed = withValues(paris, values);
  expect(valuesOf(changed, [...Object.keys(values), `labels.${REGION}`])).toEqual({
    ...values,
    [`labels.${REGION}`]: "eu",
  });
});

const sized = { labels: { size: "{{cluster.vars.size}}" } };
test.each([
  ["a variable in use", [sized], false, false],
  ["a variable whose target matches nothing", [{ ...sized, target: { kind: "Job" } }], false, true],
  ["a variable that a later entry overrules", [sized, { labels: { size: "9" } }], false, true],
  ["a variable in an omitted object", [sized, { omit: true }], false, true],
  ["a label that selects an entry", [{ clusters: inRegion("us"), replicas: 3 }], false, false],
  ["a label that selects an omission", [{ clusters: inRegion("us"), omit: true }], false, false],
  ["a divided count", [{ replicas: "{{cluster.vars.size}}" }], true, true],
])("whether a member gets the same after a change to %s", (_name, entries, divided, alike) => {
  const changed = withValues(paris, { "vars.size": "2", [`labels.${REGION}`]: "us" });
  expect(rendersAlike({ manifests, overrides: [override(entries)], divided }, paris, changed)).toBe(alike);
});

test.each([
  ["begins", [{ clusters: inRegion("eu"), omit: true }]],
  ["loses its exception", [{ omit: true }, { clusters: inRegion("us"), omit: false }]],
  ["is lifted in a revision that has yet to come", [{ clusters: inRegion("us"), omit: true }]],
])("after a change of label, an object is omitted when its omission %s", (_name, entries) => {
  const overrides = [override(entries)];
  const recipe = recipeFor(overrides, paris, "hub", {
    pinned: overrides,
    values: { [`labels.${REGION}`]: "us" },
  });
  const rendering = new Rendering(manifests, recipe);
  expect([rendering.omits(web.key), rendering.barred.size]).toEqual([true, 0]);
});
