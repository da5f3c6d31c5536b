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
    [
      "volumes from field storage of Metrics shop/db",
      "claim template volumeClaimTemplate of Metrics shop/db",
    ],
  ],
  ["example.com/v1 Rollout", CLAIMED, ["PersistentVolumeClaim shop/data"]],
  ["storage.k8s.io/v1 CSIDriver", { storageCapacity: true }, []],
  ["apps/v1 StatefulSet", { persistentVolumeClaimRetentionPolicy: {} }, []],
  ["apps/v1 StatefulSet", { volumeClaimTemplates: [], ...mounting({ emptyDir: {} }) }, []],
  ["apps/v1 Deployment", mounting({ ephemeral: { volumeClaimTemplate: {} } }), []],
  ["apiextensions.k8s.io/v1 CustomResourceDefinition", { properties: { volumeClaimTemplate: {} } }, []],
  ["v1 ConfigMap", undefined, []],
])("the claims of a %s with %j", (type, spec, expected) => {
  const [apiVersion, kind] = type.split(" ");
  expect(claimsOf({ apiVersion, kind, metadata: { name: "db", namespace: "shop" }, spec })).toEqual(expected);
});

test.each([
  [{ storage: { size: "1Gi" } }, "storage"],
  [{ walStorage: {} }, "walStorage"],
  [{ nodes: [{ storageClassName: "" }] }, "storageClassName"],
  [{ storageClass: "fast" }, "storageClass"],
  [{ values: { persistence: { enabled: true } } }, "persistence"],
  [{ volume: { size: "1Gi" } }, "volume"],
  [{ instances: [{ dataVolumeClaimSpec: {} }] }, "dataVolumeClaimSpec"],
  [{ data: { persistentVolumeClaim: { resources: {} } } }, "persistentVolumeClaim"],
  [{ persistence: { enabled: false } }, undefined],
  [{ persistent: false, storage: null }, undefined],
  [{ resources: { limits: { "ephemeral-storage": "1Gi" } } }, undefined],
  [{ nodeSelector: { "example.com/storage": "ssd" } }, undefined],
  [{ volumeMounts: [], ...mounting({ emptyDir: {} }) }, undefined],
])("a custom resource with %j has volumes from the field %s", (spec, field) => {
  const database = { apiVersion: "example.com/v1", kind: "Database", metadata: { name: "db" }, spec };
  expect(claimsOf(database)).toEqual(field ? [`volumes from field ${field} of Database db`] : []);
});
