import type { JsonRecord } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { object } from "./objects.ts";

const GROUP = "multicluster.x-k8s.io";
const TEXT = { type: "string" };
const TIME = { type: "string", format: "date-time" };

const record = (properties: JsonRecord, ...required: string[]) => ({ type: "object", properties, required });
const filled = (maxLength: number) => ({ ...TEXT, minLength: 1, maxLength });
const keyed = (key: string, items: JsonRecord) => ({
  type: "array",
  items,
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": [key],
});

const CONDITION = record(
  {
    type: TEXT,
    status: { ...TEXT, enum: ["True", "False", "Unknown"] },
    reason: { ...TEXT, pattern: "^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$" },
    message: TEXT,
    lastTransitionTime: TIME,
    observedGeneration: { type: "integer", minimum: 0 },
  },
  "type",
  "status",
  "reason",
  "message",
  "lastTransitionTime",
);

/** A CRD with the fields and rules that SIG-Multicluster gives a ClusterProfile, less those for access. */
export function profileCrd(...versions: string[]): KubeObject {
  const clusterManager = {
    ...record({ name: filled(63) }, "name"),
    "x-kubernetes-validations": [{ rule: "self == oldSelf" }],
  };
  const property = record(
    { name: filled(253), value: filled(1024), lastObservedTime: TIME },
    "name",
    "value",
  );
  const openAPIV3Schema = record(
    {
      spec: record({ displayName: TEXT, clusterManager }, "clusterManager"),
      status: record({
        conditions: keyed("type", CONDITION),
        version: record({ kubernetes: TEXT }),
        properties: keyed("name", property),
      }),
    },
    "spec",
  );
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `clusterprofiles.${GROUP}`, {
    spec: {
      group: GROUP,
      scope: "Namespaced",
      names: { kind: "ClusterProfile", plural: "clusterprofiles" },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        subresources: { status: {} },
        schema: { openAPIV3Schema },
      })),
    },
  });
}

export function clusterProfile(namespace: string, name: string, manager?: string): KubeObject {
  const fields = manager ? { spec: { clusterManager: { name: manager } } } : {};
  return object(`${GROUP}/v1alpha1`, "ClusterProfile", `${namespace}/${name}`, fields);
}
