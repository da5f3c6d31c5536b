import { expect, test } from "vitest";
import { parseNameKey } from "../kube/resource.ts";
import { FOREIGN_ENTRY, overrideFor } from "./override-scope.ts";

const PLACEMENTS = {
  platform: { tier: "prod" },
  "shop/web": { tier: "prod" },
  "shop/jobs": undefined,
  "team-a/web": { tier: "dev" },
};
const PROD = { matchLabels: { tier: "prod" } };
const rule = (scope, entries = [{ replicas: 1 }], key = "rule") => ({
  metadata: parseNameKey(key),
  spec: { ...scope, entries },
});
const covered = (override) =>
  Object.entries(PLACEMENTS).flatMap(([key, labels]) =>
    overrideFor({ ...parseNameKey(key), labels }, override) ? key : [],
  );

test.each([
  [{ placement: "platform" }, ["platform"]],
  [{ placement: "shop/web" }, ["shop/web"]],
  [{ placement: "web" }, []],
  [{ placements: {} }, Object.keys(PLACEMENTS)],
  [{ placements: { labelSelector: PROD } }, ["platform", "shop/web"]],
  [
    {
      placements: {
        labelSelector: { matchExpressions: [{ key: "tier", operator: "NotIn", values: ["prod"] }] },
      },
    },
    ["shop/jobs", "team-a/web"],
  ],
  [{ placements: { names: ["*/*"] } }, ["shop/web", "shop/jobs", "team-a/web"]],
  [{ placements: { names: ["shop/*"], labelSelector: PROD } }, ["shop/web"]],
  [{ placements: { exclude: ["*/*"] } }, ["platform"]],
  [{ placements: { exclude: ["web", "team-*/*"] } }, ["platform", "shop/web", "shop/jobs"]],
  [{}, []],
])("a ClusterOverride with %j holds for %j", (scope, keys) => {
  expect(covered(rule(scope))).toEqual(keys);
});

test("an Override holds only in its own namespace", () => {
  expect(covered(rule({ placement: "web" }, undefined, "shop/rule"))).toEqual(["shop/web"]);
});

test("a Placement does not get the entries about other namespaces, and a ClusterPlacement gets all", () => {
  const [teams, any] = [{ target: { namespace: "team-*" }, omit: true }, { replicas: 1 }];
  const entriesFor = (key) =>
    overrideFor(parseNameKey(key), rule({ placements: {} }, [teams, any])).spec.entries;
  expect(["shop/web", "team-a/web", "platform"].map(entriesFor)).toEqual([
    [FOREIGN_ENTRY, any],
    [teams, any],
    [teams, any],
  ]);
  expect(covered(rule({ placements: {} }, [teams]))).toEqual(["platform", "team-a/web"]);
});
