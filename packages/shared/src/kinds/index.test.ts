import * as fc from "fast-check";
import { expect, test } from "vitest";
import { kindKey } from "../kube/object-key.ts";
import { whyUnhealthy } from "./health.ts";
import { completed, rulesFor, stageOf, STAGES } from "./index.ts";

const metadata = { name: "x", namespace: "shop" };
const needsOf = (apiVersion: string, kind: string, body: object) =>
  rulesFor(kindKey({ apiVersion, kind })).needs?.({ apiVersion, kind, metadata, ...body });

const podSpec = {
  serviceAccountName: "runner",
  imagePullSecrets: [{ name: "pull" }],
  initContainers: [{ envFrom: [{ configMapRef: { name: "from" } }, { secretRef: { name: "from" } }] }],
  containers: [
    {
      env: [
        { valueFrom: { configMapKeyRef: { name: "env" } } },
        { valueFrom: { secretKeyRef: { name: "env", optional: true } } },
        { value: "1" },
      ],
    },
  ],
  volumes: [
    { configMap: { name: "env" } },
    { secret: { secretName: "volume" } },
    { persistentVolumeClaim: { claimName: "data" } },
    { csi: { nodePublishSecretRef: { name: "csi" } } },
    { rbd: { secretRef: { name: "rbd" } } },
    { projected: { sources: [{ configMap: { name: "projected" } }, { secret: { name: "projected" } }] } },
  ],
};
const templated = { template: { spec: podSpec } };
const WORKLOADS: [string, string, object][] = [
  ["v1", "Pod", podSpec],
  ["v1", "ReplicationController", templated],
  ["apps/v1", "ReplicaSet", templated],
  ["apps/v1", "Deployment", templated],
  ["apps/v1", "StatefulSet", templated],
  ["apps/v1", "DaemonSet", templated],
  ["batch/v1", "Job", templated],
  ["batch/v1", "CronJob", { jobTemplate: { spec: templated } }],
];

test.each(WORKLOADS)("a %s %s needs all that its pods refer to, once each", (apiVersion, kind, spec) => {
  expect(needsOf(apiVersion, kind, { spec })).toEqual([
    ...["env", "from", "projected"].map((name) => `/ConfigMap/shop/${name}`),
    "/PersistentVolumeClaim/shop/data",
    ...["csi", "env", "from", "projected", "pull", "rbd", "volume"].map((name) => `/Secret/shop/${name}`),
    "/ServiceAccount/shop/runner",
  ]);
});

test.each([
  [
    "v1",
    "Pod",
    { spec: { serviceAccountName: "default", volumes: [{ configMap: { name: "kube-root-ca.crt" } }] } },
    [],
  ],
  ["v1", "Pod", { spec: { imagePullSecrets: [{ name: "" }, { name: "other/name" }] } }, []],
  ["v1", "Pod", { spec: { serviceAccount: "old" } }, ["/ServiceAccount/shop/old"]],
  [
    "apps/v1",
    "StatefulSet",
    {
      spec: {
        volumeClaimTemplates: [{ metadata: { name: "a" } }],
        template: { spec: { volumes: [{ name: "a", persistentVolumeClaim: { claimName: "a" } }] } },
      },
    },
    [],
  ],
  ["v1", "ServiceAccount", { imagePullSecrets: [{ name: "pull" }] }, ["/Secret/shop/pull"]],
  ["networking.k8s.io/v1", "Ingress", { spec: { tls: [{ secretName: "tls" }, {}] } }, ["/Secret/shop/tls"]],
])("the needs of a %s %s with %j", (apiVersion, kind, body, keys) => {
  expect(needsOf(apiVersion, kind, body)).toEqual(keys);
});

test("stages run from definitions to webhooks", () => {
  const order = [
    "/Namespace",
    "/ServiceAccount",
    "rbac.authorization.k8s.io/RoleBinding",
    "apps/Deployment",
    "example.com/Widget",
    "admissionregistration.k8s.io/ValidatingWebhookConfiguration",
  ];
  expect(order.map(stageOf)).toEqual(Array.from({ length: STAGES }, (_, stage) => stage));
});

test("a malformed workload, as an envelope may hold, makes no rule throw", async () => {
  const field = fc.constantFrom(
    ..."template spec containers volumes strategy updateStrategy conditions".split(" "),
  );
  const body = fc.oneof(
    fc.jsonValue(),
    fc.dictionary(field, fc.oneof(fc.jsonValue(), fc.dictionary(field, fc.jsonValue()))),
  );
  await fc.assert(
    fc.property(fc.constantFrom(...WORKLOADS), body, body, ([apiVersion, kind], spec, status) => {
      const object = { apiVersion, kind, metadata, spec, status };
      expect(() => [
        completed(object),
        whyUnhealthy(object, []),
        needsOf(apiVersion, kind, object),
      ]).not.toThrow();
    }),
    { seed: 1 },
  );
});
