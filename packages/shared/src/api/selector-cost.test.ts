import { expect, test } from "vitest";
import { overridesOverLimit, placementOverLimit } from "./selector-cost.ts";

const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const searching = { names: many(101, (n) => `*${n}*`) };
const labels = (count) => ({ matchLabels: Object.fromEntries(many(count, (n) => [`k${n}`, "v"])) });

test.each([
  ["plain names", { clusters: { names: many(1000, String), exclude: many(1000, String) } }, undefined],
  ["prefixes", { resources: many(500, (n) => ({ name: `app-${n}-*`, namespace: "*" })) }, undefined],
  ["resources", { resources: many(101, (n) => ({ name: `*${n}*` })) }, /101 name patterns with text.* 100;/],
  ["exclude", { clusters: { names: ["*"], exclude: many(1000, (n) => `${n}?`) } }, /1,001 name patterns/],
  ["weights", { replicas: { weights: [{ clusters: searching }] } }, /101 name patterns/],
  ["stages", { rollout: { stages: [{ name: "a", clusters: searching }] } }, /101 name patterns/],
  ["health rules", { health: many(101, (n) => ({ name: `*${n}*` })) }, /101 name patterns/],
  ["labels at the limit", { resources: [{ labelSelector: labels(5000) }] }, undefined],
  ["labels past it", { resources: many(2, () => ({ labelSelector: labels(2501) })) }, /5,002 label keys/],
])("the cost of a placement's %s is counted", (_name, spec, refusal) => {
  expect(placementOverLimit({ spec })?.message).toEqual(refusal && expect.stringMatching(refusal));
});

test.each([
  ["entries", many(11, () => many(100, () => ({ omit: true }))), /1,100 entries/],
  ["bytes", many(3, () => [{ merge: { data: "x".repeat(1 << 20) } }]), /bytes of entries/],
  ["targets", many(101, (n) => [{ target: { name: `*${n}*` } }]), /101 name patterns/],
  ["values, which are no patterns", [[{ merge: searching }]], undefined],
])("a placement's Overrides are limited together: %s", (_name, lists, refusal) => {
  const overrides = lists.map((entries) => ({ spec: { entries } }));
  expect(overridesOverLimit(overrides)?.message).toEqual(refusal && expect.stringMatching(refusal));
});
