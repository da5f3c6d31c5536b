import * as fc from "fast-check";
import { expect, test } from "vitest";
import { matchesGlob, matchesLabels, matchesMember, matchesObject } from "./matching.ts";

test("a glob matches what the equivalent regular expression does", async () => {
  await fc.assert(
    fc.property(fc.stringMatching(/^[ab*?]{0,6}$/), fc.stringMatching(/^[ab*]{0,6}$/), (glob, name) => {
      const expression = new RegExp(`^${glob.replaceAll("?", ".").replaceAll("*", ".*")}$`);
      expect(matchesGlob(glob, name)).toBe(expression.test(name));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("a glob treats dots as text, and finishes on a pattern that makes a regular expression backtrack", () => {
  expect(matchesGlob("a.b", "axb")).toBe(false);
  expect(matchesGlob(`${"*a".repeat(100)}b`, "a".repeat(253))).toBe(false);
});

test.each([
  ["tier", "In", ["web", "db"], true],
  ["tier", "In", ["db"], false],
  ["zone", "In", [""], false],
  ["tier", "NotIn", ["web"], false],
  ["zone", "NotIn", ["a"], true],
  ["blank", "Exists", undefined, true],
  ["constructor", "Exists", undefined, false],
  ["tier", "DoesNotExist", undefined, false],
  ["zone", "DoesNotExist", undefined, true],
])("the requirement %s %s %j gives %s", (key, operator, values, result) => {
  expect(matchesLabels({ matchExpressions: [{ key, operator, values }] }, { tier: "web", blank: "" })).toBe(
    result,
  );
});

test.each([
  [{}, false],
  [{ exclude: ["us-1"] }, false],
  [{ names: [] }, false],
  [{ names: ["*"] }, true],
  [{ names: ["*"], exclude: ["eu-?"] }, false],
  [{ labelSelector: { matchLabels: { env: "prod" } } }, true],
  [{ names: ["us-*"], labelSelector: { matchLabels: { env: "prod" } } }, false],
  [{ names: ["eu-*"], labelSelector: { matchLabels: { env: "dev" } } }, false],
])("the clusters %j pick eu-1: %s", (selector, result) => {
  expect(matchesMember(selector, { name: "eu-1", labels: { env: "prod" } })).toBe(result);
});

test.each([
  [{ kind: "*" }, true],
  [{ kind: "Service" }, false],
  [{ apiVersion: "apps/v1beta2", kind: "Deployment" }, true],
  [{ apiVersion: "v1", kind: "Deployment" }, false],
  [{ name: "w*", namespace: "sh*" }, true],
  [{ name: "web", namespace: "other" }, false],
  [{ name: "web", labelSelector: { matchLabels: { app: "shop" } } }, false],
])("the resources %j pick Deployment shop/web: %s", (selector, result) => {
  const web = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web", namespace: "shop" } };
  expect(matchesObject(selector, web)).toBe(result);
});

test("a namespace pattern never picks a cluster-wide object", () => {
  const object = { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } };
  expect(matchesObject({ kind: "*", namespace: "*" }, object)).toBe(false);
});

test("a piece between two stars is found when it is longer than a machine word", async () => {
  const piece = fc.stringMatching(/^[a?]{20,100}[ab?]{0,3}$/, { size: "max" });
  const name = fc.stringMatching(/^a{0,120}b?a{0,120}$/, { size: "max" });
  await fc.assert(
    fc.property(piece, name, (middle, text) => {
      expect(matchesGlob(`*${middle}*a`, text)).toBe(
        new RegExp(`${middle.replaceAll("?", ".")}.*a$`).test(text),
      );
    }),
    { seed: 1, numRuns: 1000 },
  );
});
