import { describe, expect, test } from "vitest";
import { kindKey } from "../kube/object-key.ts";
import { healthRuleProblems, whyUnhealthy } from "./health.ts";
import { rulesFor } from "./index.ts";

const VERSIONS: Record<string, string> = {
  Deployment: "apps/v1",
  StatefulSet: "apps/v1",
  DaemonSet: "apps/v1",
  ReplicaSet: "apps/v1",
  Job: "batch/v1",
  CronJob: "batch/v1",
  HorizontalPodAutoscaler: "autoscaling/v2",
  PodDisruptionBudget: "policy/v1",
  Ingress: "networking.k8s.io/v1",
  CustomResourceDefinition: "apiextensions.k8s.io/v1",
  APIService: "apiregistration.k8s.io/v1",
  Widget: "example.com/v1",
};

function live(kind: string, spec: object, status: object, annotations = {}) {
  return {
    apiVersion: VERSIONS[kind] ?? "v1",
    kind,
    metadata: { name: "x", generation: 2, annotations },
    spec,
    status: { observedGeneration: 2, ...status },
  };
}

const has = (type: string, status = "True", more = {}) => ({
  conditions: [{ type, status, message: "why", ...more }],
});
const pods = (replicas: number, updatedReplicas: number, availableReplicas: number) => ({
  replicas,
  updatedReplicas,
  availableReplicas,
});
const daemons = (updatedNumberScheduled: number, numberAvailable: number) => ({
  desiredNumberScheduled: 2,
  updatedNumberScheduled,
  numberAvailable,
});
const three = { replicas: 3 };
const onDelete = { ...three, updateStrategy: { type: "OnDelete" } };
const partitioned = { ...three, updateStrategy: { rollingUpdate: { partition: 2 } } };

test.each<[string, object, object, string?]>([
  ["Deployment", three, pods(3, 3, 3)],
  ["Deployment", three, { ...pods(3, 3, 3), observedGeneration: 1 }, "not seen"],
  ["Deployment", three, pods(3, 1, 3), "1 of 3 replicas are updated"],
  ["Deployment", three, pods(4, 3, 3), "old replicas"],
  ["Deployment", three, pods(3, 3, 2), "2 of 3 replicas are available"],
  ["Deployment", three, has("Progressing", "False"), "rollout has failed: why"],
  ["Deployment", { replicas: 0 }, has("Progressing", "False")],
  ["Deployment", { ...three, paused: true }, pods(3, 0, 3)],
  ["Deployment", { ...three, paused: true }, {}],
  ["Deployment", { ...three, paused: true }, pods(3, 0, 1), "1 of 3"],
  ["ReplicaSet", three, pods(3, 0, 3)],
  ["ReplicaSet", three, has("ReplicaFailure"), "cannot be made: why"],
  ["ReplicationController", {}, {}, "0 of 1"],
  ["StatefulSet", three, pods(3, 3, 3)],
  ["StatefulSet", three, pods(3, 2, 3), "2 of 3 replicas are updated"],
  ["StatefulSet", { replicas: 0 }, {}],
  ["StatefulSet", onDelete, pods(3, 0, 3)],
  ["StatefulSet", onDelete, pods(3, 0, 2), "2 of 3 replicas are available"],
  ["StatefulSet", partitioned, pods(3, 1, 3)],
  ["StatefulSet", partitioned, pods(3, 0, 3), "0 of 1"],
  ["DaemonSet", {}, daemons(2, 2)],
  ["DaemonSet", {}, { desiredNumberScheduled: 0 }],
  ["DaemonSet", {}, daemons(1, 2), "1 of 2 pods are updated"],
  ["DaemonSet", {}, daemons(2, 1), "1 of 2 pods are available"],
  ["DaemonSet", onDelete, daemons(0, 2)],
  ["Job", {}, { active: 1 }, "not finished (pods: 1 active"],
  ["Job", {}, has("Complete")],
  ["Job", {}, has("Failed"), "failed: why"],
  ["Job", { suspend: true }, {}],
  ["CronJob", {}, {}],
  ["Pod", {}, has("Ready")],
  ["Pod", {}, { phase: "Succeeded", ...has("Ready", "False") }],
  ["Pod", {}, { phase: "Failed", reason: "Evicted" }, "failed: Evicted"],
  ["Pod", {}, has("PodScheduled", "False"), "no node: why"],
  [
    "Pod",
    {},
    { containerStatuses: [{ name: "a", state: { waiting: { reason: "CrashLoopBackOff" } } }] },
    "a is waiting: CrashLoopBackOff",
  ],
  ["PersistentVolumeClaim", {}, { phase: "Bound" }],
  ["PersistentVolumeClaim", { storageClassName: "late" }, { phase: "Pending" }],
  ["PersistentVolumeClaim", {}, { phase: "Pending" }, "no storage class"],
  ["PersistentVolumeClaim", { storageClassName: "a", volumeName: "v" }, { phase: "Pending" }, "volume v"],
  ["PersistentVolumeClaim", {}, { phase: "Lost" }, "lost"],
  ["PersistentVolume", {}, { phase: "Available" }],
  ["PersistentVolume", {}, { phase: "Failed" }, "failed"],
  ["Service", { type: "NodePort" }, {}],
  ["Service", { type: "LoadBalancer" }, {}, "no address"],
  ["Service", { type: "LoadBalancer" }, { loadBalancer: { ingress: [{ hostname: "a" }] } }],
  ["Ingress", {}, {}],
  ["Namespace", {}, { phase: "Terminating" }, "deleted"],
  ["HorizontalPodAutoscaler", {}, has("ScalingActive", "False")],
  ["HorizontalPodAutoscaler", {}, has("AbleToScale", "False"), "cannot scale"],
  ["HorizontalPodAutoscaler", { minReplicas: 4 }, { currentReplicas: 2, desiredReplicas: 2 }, "minimum of 4"],
  ["HorizontalPodAutoscaler", { minReplicas: 4 }, { currentReplicas: 2, desiredReplicas: 4 }],
  ["HorizontalPodAutoscaler", { minReplicas: 4 }, { currentReplicas: 5, desiredReplicas: 0 }],
  ["HorizontalPodAutoscaler", { minReplicas: 4 }, { desiredReplicas: 0 }],
  ["PodDisruptionBudget", {}, has("DisruptionAllowed", "False")],
  ["CustomResourceDefinition", {}, has("Established")],
  ["CustomResourceDefinition", {}, {}, "not Established"],
  ["CustomResourceDefinition", {}, has("NamesAccepted", "False"), "not accepted: why"],
  ["APIService", {}, has("Available")],
  ["APIService", {}, has("Available", "False"), "not Available: why"],
  ["Widget", {}, { observedGeneration: undefined }],
  ["Widget", {}, { observedGeneration: "7d9f" }],
  ["Widget", {}, { observedGeneration: "1" }, "not seen"],
  ["Widget", {}, has("Ready")],
  ["Widget", {}, has("Ready", "True", { observedGeneration: 1 }), "not seen"],
  ["Widget", {}, has("Ready", "Unknown"), "not Ready: why"],
  ["Widget", {}, has("Available", "False"), "not Available"],
  ["Widget", {}, has("Stalled"), "stalled"],
  ["Widget", {}, has("Stalled", "False")],
  ["Widget", {}, has("Reconciling"), "reconciled"],
  ["Widget", {}, has("Degraded"), "degraded"],
])("the health of a %s with %j and status %j", (kind, spec, status, cause) => {
  expect(whyUnhealthy(live(kind, spec, status), [])?.message).toEqual(
    cause && expect.stringContaining(cause),
  );
});

test("a claim is unhealthy once a provisioner has been asked", () => {
  const claim = live(
    "PersistentVolumeClaim",
    { storageClassName: "a" },
    {},
    { "volume.kubernetes.io/storage-provisioner": "csi" },
  );
  expect(whyUnhealthy(claim, [])?.message).toContain("not been provisioned");
});

test.each([
  ["Job", has("Complete"), true],
  ["Job", has("Failed"), true],
  ["Job", has("FailureTarget"), false],
  ["Pod", { phase: "Succeeded" }, true],
  ["Pod", { phase: "Failed" }, true],
  ["Pod", { phase: "Running" }, false],
])("a %s with %j has finished: %s", (kind, status, finished) => {
  const object = live(kind, {}, status);
  expect(rulesFor(kindKey(object)).finished?.(object)).toBe(finished);
});

describe("a health rule", () => {
  const spec = {
    size: 3,
    ratio: 0.5,
    word: "hunter2",
    constructor: "x",
    big: JSON.rawJSON("9223372036854775807"),
    run: `${"a".repeat(60)}!`,
  };
  const widget = live("Widget", spec, has("Ready", "False"));
  const judge = (expression: string) => whyUnhealthy(widget, [{ kind: "Widget", expression }])?.message;

  test.each([
    "self.spec.size + 1 == 4 && self.spec.ratio < 1",
    "self.spec.big == 9223372036854775807",
    "self.status.conditions.exists(c, c.type == 'Ready')",
    "!has(self.status.phase) && self.status.?phase.orValue('Up') == 'Up'",
    "self.spec.constructor == 'x'",
  ])("replaces the usual judgement: %s", (expression) => expect(judge(expression)).toBeUndefined());

  test.each([
    ["self.spec.size == 4", "is false: self.spec.size == 4"],
    ["self.status.phase == 'Up'", "no such key at self.status.phase"],
    ["self.spec[self.spec.word]", "no such key"],
    ["int(self.spec.word) == 1", "cannot be evaluated"],
    ["'a'.matches(self.spec.word + '(')", "invalid regular expression"],
    ["self.spec.word", "does not give true or false"],
    ["self.spec ==", "not valid CEL"],
    ["self.spec.run.matches('^(a+)+$')", "is false"],
    [`${"self.spec.run.split('').all(a, ".repeat(6)}true${")".repeat(6)}`, "simplify it"],
  ])("gives the cause and no data: %s", (expression, cause) => {
    expect(judge(expression)).toContain(cause);
    expect(judge(expression)).not.toContain("hunter2");
  });

  test("is the first that matches by group, kind and name", () => {
    const others = [
      { kind: "Gadget" },
      { kind: "Widget", name: "y*" },
      { kind: "Widget", apiVersion: "other.io/v1" },
    ].map((rule) => ({ ...rule, expression: "false" }));
    expect(whyUnhealthy(widget, others)?.message).toContain("not Ready");
    const own = ["true", "false"].map((expression) => ({ kind: "Widget", name: "x*", expression }));
    expect(whyUnhealthy(widget, [...others, ...own])).toBeUndefined();
  });

  test("never reads a Secret", () => {
    expect(whyUnhealthy(live("Secret", {}, {}), [{ kind: "Secret", expression: "false" }])).toBeUndefined();
  });

  test.each([
    ["Widget", "self.", "not valid CEL"],
    ["Widget", "object.ready", "object"],
    ["Widget", "1 + 1", "gives int"],
    ["Widget", `${"(".repeat(2000)}true${")".repeat(2000)}`, "not valid CEL"],
    ["Secret", "true", "never read Secrets"],
  ])("is reported when it can never work (%#)", (kind, expression, cause) => {
    const problems = healthRuleProblems([
      { kind: "Widget", expression: "self.ok" },
      { kind, expression },
    ]);
    expect(problems).toEqual([
      { reason: "InvalidHealthRule", message: expect.stringMatching(`rule 2.*${cause}`) },
    ]);
  });
});

test("a controller's words are passed on without the object's env values", () => {
  const conditions = [{ type: "Ready", status: "False", message: "cannot log in with hunter2" }];
  const spec = { env: [{ name: "PASSWORD", value: "hunter2" }] };
  const live = {
    apiVersion: "a.io/v1",
    kind: "Thing",
    metadata: { name: "a" },
    spec,
    status: { conditions },
  };
  expect(whyUnhealthy(live, [])?.message).toBe("it is not Ready: cannot log in with [redacted]");
});
