import { expect, test } from "vitest";
import { autoscalerOf, canWake, ceilingOf, KEDA_PAUSED_AT } from "./autoscalers.ts";

const WEB = "apps/Deployment/shop/web";
const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
const made = (type, spec, annotations?) => {
  const [apiVersion, kind] = type.split(" ");
  return { apiVersion, kind, metadata: { name: "a", namespace: "shop", annotations }, spec };
};
const [HPA, KEDA] = ["autoscaling/v2 HorizontalPodAutoscaler", "keda.sh/v1alpha1 ScaledObject"];

test.each([
  [HPA, { scaleTargetRef, maxReplicas: 5 }, [WEB, 1, 5]],
  [
    HPA,
    { scaleTargetRef: { kind: "ReplicationController", name: "web" }, minReplicas: 2, maxReplicas: 5 },
    ["/ReplicationController/shop/web", 2, 5],
  ],
  [KEDA, { scaleTargetRef: { name: "web" } }, [WEB, 0, 100]],
  [KEDA, { scaleTargetRef, minReplicaCount: 2, maxReplicaCount: 9 }, [WEB, 2, 9]],
  ["example.com/v1 Scaler", { scaleTargetRef, minReplicas: 3, maxReplicas: 4 }, [WEB, 3, 4]],
  ["example.com/v1 Scaler", { scaleTargetRef }, undefined],
  ["example.com/v1 Pool", { minReplicas: 3, maxReplicas: 4 }, undefined],
])("%s with %j scales %j", (type, spec, expected) => {
  const found = autoscalerOf(made(type, spec));
  expect(found && [found.target, found.bounds.min, found.bounds.max]).toEqual(expected);
});

test.each([
  [undefined, 9],
  [{ [KEDA_PAUSED_AT]: "0" }, 0],
])("with the annotations %j, an autoscaler allows %i replicas", (annotations, ceiling) => {
  const object = made(KEDA, { scaleTargetRef, maxReplicaCount: 9 }, annotations);
  expect(ceilingOf(object, autoscalerOf(object))).toBe(ceiling);
});

test.each([
  [HPA, {}, [], false],
  [HPA, { minReplicas: 0 }, [], true],
  [HPA, {}, [{ apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject" }], true],
  [KEDA, { minReplicaCount: 2 }, [], true],
])("%s with %j and the owners %j can start a workload: %s", (type, spec, ownerReferences, wakes) => {
  const object = made(type, { scaleTargetRef, maxReplicas: 5, ...spec });
  expect(canWake({ ...object, metadata: { ...object.metadata, ownerReferences } })).toBe(wakes);
});
