import { expect, test } from "vitest";
import { claimsOf } from "./volumes.ts";

const mounting = (volume) => ({ template: { spec: { volumes: [{ name: "v", ...volume }] } } });
const CLAIMED = mounting({ persistentVolumeClaim: { claimName: "data" } });

test.each([
  ["v1 PersistentVolumeClaim", {}, ["PersistentVolumeClaim shop/db"]],
  ["apps/v1 Deployment", CLAIMED, ["PersistentVolumeClaim shop/data"]],
  ["batch/v1 CronJob", { jobTemplate: { spec: CLAIMED } }, ["PersistentVolumeClaim shop/data"]],
  [
    "apps/v1 StatefulSet",
    { volumeClaimTemplates: [{ metadata: { name: "wal" } }] },
    ["claim template wal of StatefulSet shop/db"],
  ],
  [
    "example.com/v1 Metrics",
    { storage: { volumeClaimTemplate: {} } },
    ["claim template volumeClaimTemplate of Metrics shop/db"],
  ],
  ["apps/v1 StatefulSet", { volumeClaimTemplates: [], ...mounting({ emptyDir: {} }) }, []],
  ["apps/v1 Deployment", mounting({ ephemeral: { volumeClaimTemplate: {} } }), []],
  ["apiextensions.k8s.io/v1 CustomResourceDefinition", { properties: { volumeClaimTemplate: {} } }, []],
  ["v1 ConfigMap", undefined, []],
])("the claims of a %s with %j", (type, spec, expected) => {
  const [apiVersion, kind] = type.split(" ");
  expect(claimsOf({ apiVersion, kind, metadata: { name: "db", namespace: "shop" }, spec })).toEqual(expected);
});
