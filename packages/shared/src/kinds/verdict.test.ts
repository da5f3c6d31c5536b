import { expect, test } from "vitest";
import { whyUnhealthy } from "./health.ts";

const has = (type: string, status: string, reason?: string) => ({ conditions: [{ type, status, reason }] });

test.each([
  ["apps/v1", "Deployment", {}, {}, "Progressing"],
  ["apps/v1", "Deployment", {}, has("ReplicaFailure", "True"), "Unhealthy"],
  ["apps/v1", "StatefulSet", {}, {}, "Progressing"],
  ["apps/v1", "DaemonSet", {}, { desiredNumberScheduled: 1 }, "Progressing"],
  ["batch/v1", "Job", {}, { active: 1 }, "Progressing"],
  ["batch/v1", "Job", {}, has("Failed", "True"), "Unhealthy"],
  ["v1", "Pod", {}, { phase: "Pending" }, "Progressing"],
  ["v1", "Pod", {}, { phase: "Failed" }, "Unhealthy"],
  ["v1", "Service", { type: "LoadBalancer" }, {}, "Progressing"],
  ["v1", "PersistentVolumeClaim", { volumeName: "a" }, {}, "Progressing"],
  ["v1", "PersistentVolumeClaim", {}, { phase: "Lost" }, "Unhealthy"],
  [
    "apiregistration.k8s.io/v1",
    "APIService",
    {},
    has("Available", "False", "MissingEndpoints"),
    "Progressing",
  ],
  ["apiregistration.k8s.io/v1", "APIService", {}, has("Available", "False", "ServiceNotFound"), "Unhealthy"],
])("a %s %s with %j and status %j is %s", (apiVersion, kind, spec, status, reason) => {
  expect(whyUnhealthy({ apiVersion, kind, metadata: { name: "x" }, spec, status }, [])?.reason).toBe(reason);
});
