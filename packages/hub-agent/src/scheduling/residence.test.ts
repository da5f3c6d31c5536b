import { expect, test } from "vitest";
import { residenceOf } from "./residence.ts";

const [WEB, DB, CONFIG] = [
  "apps/Deployment/shop/web",
  "apps/StatefulSet/shop/db",
  "/ConfigMap/shop/settings",
];

test.each([
  ["where its workload runs", [WEB, CONFIG], { a: [WEB], b: [CONFIG] }, { a: 1 }],
  ["most where most of it runs", [WEB, DB], { a: [WEB], b: [WEB, DB] }, { a: 1, b: 2 }],
  ["where its other objects are, if it has no workload", [CONFIG], { a: [WEB], b: [CONFIG] }, { b: 1 }],
  ["nowhere for sharing a ConfigMap", [WEB, CONFIG], { a: [DB, CONFIG] }, {}],
])("a placement is at home %s", (_name, objects, placed, expected) => {
  const neighbours = Object.entries(placed).map(([member, keys]) => ({
    has: (key) => keys.includes(key),
    bindings: [{ member }],
  }));
  expect(Object.fromEntries(residenceOf(objects, neighbours).shared)).toEqual(expected);
});

test("a placement takes over the shares of its own workloads only", () => {
  const shares = [WEB, DB].map((object) => ({ object, path: ["spec", "replicas"], replicas: 3 }));
  const residence = residenceOf([WEB], [{ has: () => true, bindings: [{ member: "a", shares }] }]);
  expect(residence.shares.get("a")).toEqual(shares.slice(0, 1));
});
