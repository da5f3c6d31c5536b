// Stand-ins for the controllers that write a status.
import { numberAt, recordsAt, stringAt, type JsonRecord } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";

export const NODES = 2;

/** As on the sandbox's nodes, an image whose name contains `broken` never starts. */
export function starts({ spec }: KubeObject): boolean {
  return !recordsAt(spec, "template", "spec", "containers").some((one) =>
    stringAt(one, "image")?.includes("broken"),
  );
}

function holds(...types: string[]): JsonRecord {
  return { conditions: types.map((type) => ({ type, status: "True" })) };
}

export function replicated(object: KubeObject, runs = starts(object)): JsonRecord {
  const replicas = numberAt(object, "spec", "replicas") ?? 1;
  const ready = runs ? replicas : 0;
  const observedGeneration = object.metadata.generation;
  return {
    observedGeneration,
    replicas,
    updatedReplicas: replicas,
    readyReplicas: ready,
    availableReplicas: ready,
  };
}

/** A Deployment keeps its old pods while the first new one does not start. */
function rolledOut(object: KubeObject): JsonRecord {
  const old = Math.min(
    numberAt(object, "status", "availableReplicas") ?? 0,
    numberAt(object, "spec", "replicas") ?? 1,
  );
  if (starts(object) || old === 0) return replicated(object);
  return {
    ...replicated(object),
    replicas: old + 1,
    updatedReplicas: 1,
    readyReplicas: old,
    availableReplicas: old,
  };
}

export const STATUS_OF: Partial<Record<string, (object: KubeObject) => JsonRecord>> = {
  "customresourcedefinitions.apiextensions.k8s.io": () => holds("NamesAccepted", "Established"),
  "daemonsets.apps": (object) => ({
    observedGeneration: object.metadata.generation,
    desiredNumberScheduled: NODES,
    updatedNumberScheduled: NODES,
    numberAvailable: starts(object) ? NODES : 0,
  }),
  "deployments.apps": rolledOut,
  "jobs.batch": (object) => (starts(object) ? { succeeded: 1, ...holds("Complete") } : { active: 1 }),
  persistentvolumeclaims: (object) => ({ phase: stringAt(object, "status", "phase") ?? "Pending" }),
  "statefulsets.apps": replicated,
};
