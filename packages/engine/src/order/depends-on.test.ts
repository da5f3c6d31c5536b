import { expect, test } from "vitest";
import { awaitedDependent, awaitedPrerequisite, cycleProblem, prerequisitesOf } from "./depends-on.ts";

const graph = (edges) => (key) => edges[key];

test.each([
  ["shop/app", ["shop/db"]],
  ["app", ["db"]],
])("the names in %s stay in its namespace", (key, expected) => {
  expect(prerequisitesOf(key, () => ["db"])).toEqual(expected);
});

test.each([
  ["nothing", {}, undefined],
  ["a diamond", { a: ["b", "c"], b: ["d"], c: ["d"] }, undefined],
  ["a cycle that it is not in", { a: ["b"], b: ["c"], c: ["b"] }, undefined],
  ["itself", { a: ["a"] }, "depends on itself;"],
  ["a ring", { a: ["x", "b"], b: ["c"], c: ["a"] }, "depends on itself, through b, c;"],
])("the cycle of a placement that depends on %s", (_name, edges, expected) => {
  expect(cycleProblem("a", graph(edges))?.message).toEqual(expected && expect.stringContaining(expected));
});

const TARGET = {
  digest: "new",
  blocked: false,
  manifests: { size: 2 },
  rendering: { awaitingShare: new Set() },
};
const REPORT = { digest: "new", objects: 2, healthy: 2, pending: 0, failed: 0 };
const having = (fields) => ({ delivery: { target: TARGET, report: REPORT, isHeard: true, ...fields } });
const BEHIND = "is not up to date and healthy";

test.each([
  ["is healthy", {}, undefined],
  ["is missing", { exists: false }, "does not exist"],
  ["is elsewhere", { delivery: undefined }, "is not placed on this member"],
  ["is partly read", { isSelected: false }, BEHIND],
  ["is being rolled out", { awaitsRollout: true }, BEHIND],
  ["has no objects", having({ target: { ...TARGET, manifests: { size: 0 } } }), BEHIND],
  ["fails to render", having({ target: { ...TARGET, blocked: true } }), BEHIND],
  ["is being rendered", having({ isStale: true }), BEHIND],
  ["is not watched", having({ isHeard: false }), BEHIND],
  ["runs an old version", having({ report: { ...REPORT, digest: "old" } }), BEHIND],
  ["is being applied", having({ report: { ...REPORT, pending: 1 } }), BEHIND],
  ["has a failure", having({ report: { ...REPORT, failed: 1 } }), BEHIND],
  ["is unhealthy", having({ report: { ...REPORT, healthy: 1 } }), BEHIND],
])("the wait for a placement that %s", (_name, state, expected) => {
  const lookUp = () => ({ exists: true, isSelected: true, ...having({}), ...state });
  const problem = awaitedPrerequisite("app", graph({ app: ["db"] }), lookUp);
  expect(problem?.message).toEqual(expected && expect.stringContaining(`db, which ${expected}`));
});

test.each([
  ["one that depends on it", { "a/app": ["db"] }, true],
  ["another tenant's that names its own", { "b/app": ["db"] }, false],
  ["a ClusterPlacement that names a namesake", { app: ["db"] }, false],
  ["itself", { "a/db": ["db"] }, false],
  ["one in a cycle with it", { "a/app": ["db"], "a/db": ["x"], "a/x": ["app"] }, false],
  ["one outside its cycle", { "a/app": ["db"], "a/db": ["db"] }, true],
])("whether a removal waits for %s", (_name, edges, waits) => {
  expect(awaitedDependent("a/db", graph(edges), Object.keys(edges)) !== undefined).toBe(waits);
});
