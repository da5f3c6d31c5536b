import type { ReplicaCount } from "../api/replica-count.ts";
import { numberAt } from "../data/json.ts";
import { kindKey } from "../kube/object-key.ts";
import type { KubeObject } from "../kube/resource.ts";

const SCALED = new Set(["apps/Deployment", "apps/StatefulSet", "apps/ReplicaSet", "/ReplicationController"]);

function counted(wanted: number, ready = 0): ReplicaCount {
  // A manifest that the member refused may hold any number.
  const sane = Math.min(Math.max(Math.trunc(wanted), 0), 2 ** 31 - 1);
  return { ready: Math.min(ready, sane), wanted: sane };
}

/** A workload's replicas. Undefined for a kind that keeps none running. */
export function replicaCountOf(object: KubeObject): ReplicaCount | undefined {
  const kind = kindKey(object);
  const status = (field: string): number | undefined => numberAt(object, "status", field);
  if (kind === "apps/DaemonSet") return counted(status("desiredNumberScheduled") ?? 0, status("numberReady"));
  return SCALED.has(kind)
    ? counted(numberAt(object, "spec", "replicas") ?? 1, status("readyReplicas"))
    : undefined;
}
