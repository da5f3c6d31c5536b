import { expect, test } from "vitest";
import { replicaCountOf } from "./replica-count.ts";

test.each([
  ["apps/v1", "Deployment", { replicas: 3 }, { readyReplicas: 2 }, { ready: 2, wanted: 3 }],
  ["apps/v1", "Deployment", { replicas: 3 }, { readyReplicas: 4 }, { ready: 3, wanted: 3 }],
  ["apps/v1", "StatefulSet", {}, {}, { ready: 0, wanted: 1 }],
  ["apps/v1", "StatefulSet", { replicas: -1.5 }, {}, { ready: 0, wanted: 0 }],
  ["apps/v1", "DaemonSet", {}, { desiredNumberScheduled: 5, numberReady: 4 }, { ready: 4, wanted: 5 }],
  ["batch/v1", "Job", {}, { ready: 1 }, undefined],
  ["example.com/v1", "Deployment", { replicas: 3 }, {}, undefined],
])("the replicas of a %s %s with %j and %j", (apiVersion, kind, spec, status, count) => {
  expect(replicaCountOf({ apiVersion, kind, metadata: { name: "x" }, spec, status })).toEqual(count);
});
