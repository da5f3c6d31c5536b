import { describe, expect, test } from "vitest";
import { cloneJson, valueAt } from "../data/json.ts";
import { completed } from "./index.ts";
import { applied, by, created, lastApplied, make, stripped } from "./test-objects.ts";

const PACE = { maxSurge: "25%", maxUnavailable: "25%" };
const rolling = (rollingUpdate: object) => ({ type: "RollingUpdate", rollingUpdate });
const PORT = 'spec ports {"port":80,"protocol":"TCP"}';
const port = { port: 80, protocol: "TCP" };
const allocated = { ports: [{ ...port, nodePort: 31_000 }] };
const generated = {
  "controller-uid": "1",
  "batch.kubernetes.io/controller-uid": "1",
  "job-name": "x",
  "batch.kubernetes.io/job-name": "x",
};
const manualJob = {
  manualSelector: true,
  selector: { matchLabels: { "job-name": "x" } },
  template: { metadata: { labels: { "job-name": "x" } } },
};
const bound = { volumeName: "v", storageClassName: "fast" };
const claimRef = { namespace: "a", name: "b" };

test.each<[string, string, object, object, object | "kept"]>([
  [
    "allocated addresses and ports",
    "v1 Service",
    {
      ...allocated,
      clusterIP: "10.0.0.1",
      clusterIPs: ["10.0.0.1"],
      ipFamilies: ["IPv4"],
      healthCheckNodePort: 31_001,
    },
    created(PORT),
    { ports: [port] },
  ],
  ["an explicit nodePort", "v1 Service", allocated, created(`${PORT} nodePort`), "kept"],
  [
    "an explicit nodePort, restored without managers",
    "v1 Service",
    allocated,
    lastApplied({ spec: { ports: [{ port: 80, nodePort: 31_000 }] } }),
    "kept",
  ],
  [
    "nodePort: 0",
    "v1 Service",
    allocated,
    { ...created(`${PORT} nodePort`), ...lastApplied({ spec: { ports: [{ port: 80, nodePort: 0 }] } }) },
    { ports: [port] },
  ],
  [
    "a port of no known author",
    "v1 Service",
    allocated,
    { managedFields: [by("before-first-apply", "Update", `${PORT} nodePort`)] },
    { ports: [port] },
  ],
  [
    "defaults of its type",
    "v1 Service",
    { allocateLoadBalancerNodePorts: true, externalTrafficPolicy: "Cluster" },
    created("spec externalTrafficPolicy"),
    {},
  ],
  ["choices", "v1 Service", { clusterIP: "None", externalTrafficPolicy: "Local" }, {}, "kept"],
  [
    "a default pace",
    "apps/v1 Deployment",
    { strategy: rolling(PACE) },
    created("spec strategy rollingUpdate"),
    { strategy: { type: "RollingUpdate" } },
  ],
  [
    "a default pace, written",
    "apps/v1 Deployment",
    { strategy: rolling(PACE) },
    applied("spec strategy rollingUpdate"),
    "kept",
  ],
  ["a chosen pace", "apps/v1 Deployment", { strategy: rolling({ ...PACE, maxSurge: 1 }) }, {}, "kept"],
  [
    "a default pace",
    "apps/v1 DaemonSet",
    { updateStrategy: rolling({ maxSurge: 0, maxUnavailable: 1 }) },
    {},
    { updateStrategy: { type: "RollingUpdate" } },
  ],
  ["a default strategy", "apps/v1 StatefulSet", { updateStrategy: rolling({ partition: 0 }) }, {}, {}],
  ["a partition", "apps/v1 StatefulSet", { updateStrategy: rolling({ partition: 2 }) }, {}, "kept"],
  [
    "the account's alias",
    "v1 ReplicationController",
    {
      template: {
        metadata: { creationTimestamp: null },
        spec: { serviceAccount: "a", serviceAccountName: "a" },
      },
    },
    {},
    { template: { metadata: {}, spec: { serviceAccountName: "a" } } },
  ],
  [
    "the account's alias",
    "batch/v1 CronJob",
    { jobTemplate: { spec: { template: { spec: { serviceAccount: "a", serviceAccountName: "a" } } } } },
    {},
    { jobTemplate: { spec: { template: { spec: { serviceAccountName: "a" } } } } },
  ],
  [
    "a generated selector",
    "batch/v1 Job",
    {
      manualSelector: false,
      podReplacementPolicy: "TerminatingOrFailed",
      selector: {},
      template: { metadata: { labels: { ...generated, app: "a" } } },
    },
    {},
    { template: { metadata: { labels: { app: "a" } } } },
  ],
  ["a manual selector", "batch/v1 Job", manualJob, {}, "kept"],
  [
    "the hub's binding and class",
    "v1 PersistentVolumeClaim",
    bound,
    {
      managedFields: [
        by("helm", "Update", "spec resources"),
        by("kube-controller-manager", "Update", "spec volumeName"),
      ],
    },
    {},
  ],
  [
    "a chosen volume and class",
    "v1 PersistentVolumeClaim",
    bound,
    created("spec volumeName", "spec storageClassName"),
    "kept",
  ],
  [
    "no class, on purpose",
    "v1 PersistentVolumeClaim",
    { storageClassName: "" },
    created("spec storageClassName"),
    "kept",
  ],
  [
    "a binding, restored without managers",
    "v1 PersistentVolumeClaim",
    bound,
    { annotations: { "pv.kubernetes.io/bound-by-controller": "yes" } },
    { storageClassName: "fast" },
  ],
  [
    "the hub's binding",
    "v1 PersistentVolume",
    { claimRef },
    { annotations: { "pv.kubernetes.io/bound-by-controller": "yes" } },
    {},
  ],
  [
    "a reservation",
    "v1 PersistentVolume",
    { claimRef: { ...claimRef, uid: "1", resourceVersion: "2" } },
    {},
    { claimRef },
  ],
  [
    "the hub's default class",
    "networking.k8s.io/v1 Ingress",
    { ingressClassName: "a" },
    created("spec rules"),
    {},
  ],
  [
    "a chosen class",
    "networking.k8s.io/v1 Ingress",
    { ingressClassName: "a" },
    created("spec ingressClassName"),
    "kept",
  ],
  ["a chosen node", "v1 Pod", { nodeName: "n" }, created("spec nodeName"), "kept"],
  [
    "what admission added",
    "v1 Pod",
    {
      nodeName: "n",
      priority: 0,
      serviceAccountName: "default",
      imagePullSecrets: [{ name: "hub" }],
      containers: [{ name: "a", resources: { limits: { cpu: "1" } } }, { name: "sidecar" }],
    },
    created('spec containers {"name":"a"}'),
    { containers: [{ name: "a", resources: { limits: {} } }] },
  ],
  [
    "a token and tolerations, without managers",
    "v1 Pod",
    {
      nodeName: "n",
      volumes: [{ name: "kube-api-access-x7b2k" }, { name: "own" }],
      containers: [{ name: "a", volumeMounts: [{ name: "kube-api-access-x7b2k" }] }],
      tolerations: [{ key: "node.kubernetes.io/not-ready", tolerationSeconds: 300 }, { key: "gpu" }],
    },
    {},
    { volumes: [{ name: "own" }], containers: [{ name: "a" }], tolerations: [{ key: "gpu" }] },
  ],
])("the spec that travels, given %s of a %s", (_case, type, spec, metadata, expected) => {
  expect(stripped(type, { spec }, metadata).spec).toEqual(expected === "kept" ? spec : expected);
});

describe("imagePullPolicy", () => {
  const policyOf = (image: string, imagePullPolicy: string, metadata = {}) => {
    const spec = { template: { spec: { containers: [{ name: "a", image, imagePullPolicy }] } } };
    const copy = stripped("apps/v1 ReplicaSet", { spec }, metadata);
    return valueAt(copy, ..."spec template spec containers 0 imagePullPolicy".split(" "));
  };

  test.each([
    ["web", "Always"],
    ["web:latest", "Always"],
    ["host:5000/web", "Always"],
    ["web:latest@sha256:0", "Always"],
    ["web:1", "IfNotPresent"],
    ["web@sha256:0", "IfNotPresent"],
  ])("of %s travels unless it is %s", (image, byDefault) => {
    for (const policy of ["Always", "IfNotPresent", "Never"])
      expect(policyOf(image, policy)).toBe(policy === byDefault ? undefined : policy);
  });

  test("travels at its default when the manifest has it", () => {
    const path = 'spec template spec containers {"name":"a"} imagePullPolicy';
    const spec = { template: { spec: { containers: [{ name: "a", imagePullPolicy: "Always" }] } } };
    expect(policyOf("web", "Always", applied(path))).toBe("Always");
    expect(policyOf("web", "Always", lastApplied({ spec }))).toBe("Always");
    expect(policyOf("web", "Always", created(path))).toBeUndefined();
  });
});

test.each([
  ["apps/v1 Deployment", {}, { strategy: rolling(PACE) }],
  [
    "apps/v1 Deployment",
    { strategy: { rollingUpdate: { maxSurge: 1 } } },
    { strategy: rolling({ ...PACE, maxSurge: 1 }) },
  ],
  ["apps/v1 Deployment", { strategy: { type: "Recreate" } }, { strategy: { type: "Recreate" } }],
  ["apps/v1 DaemonSet", {}, { updateStrategy: rolling({ maxSurge: 0, maxUnavailable: 1 }) }],
  ["apps/v1 StatefulSet", {}, { updateStrategy: rolling({ partition: 0 }) }],
  ["apps/v1 StatefulSet", { updateStrategy: { type: "OnDelete" } }, { updateStrategy: { type: "OnDelete" } }],
  ["v1 Pod", { serviceAccountName: "a" }, { serviceAccountName: "a", serviceAccount: "a" }],
])("a member completes a %s with %j", (type, spec, expected) => {
  const object = make(type, { spec: cloneJson(spec) });
  expect(completed(object).spec).toEqual(expected);
  expect(object.spec).toEqual(spec);
});
