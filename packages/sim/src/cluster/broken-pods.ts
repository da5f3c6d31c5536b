import {
  numberAt,
  recordAt,
  recordsAt,
  sameJson,
  stringAt,
  type JsonRecord,
} from "@fleetward/shared/data/json";
import type { KubeObject, ObjectMeta } from "@fleetward/shared/kube/resource";
import type { Direct } from "./direct.ts";

const REPLICA_SETS = "replicasets.apps";

function controlledBy({
  apiVersion,
  kind,
  metadata: { name, uid = "" },
}: KubeObject): ObjectMeta["ownerReferences"] {
  return [{ apiVersion, kind, name, uid, controller: true }];
}

function cannotPull(spec: JsonRecord | undefined): JsonRecord {
  const containerStatuses = recordsAt(spec, "containers").map((container) => ({
    name: stringAt(container, "name"),
    state: { waiting: { reason: "ImagePullBackOff" } },
  }));
  return { phase: "Pending", containerStatuses };
}

/** Gives a Deployment that cannot start one ReplicaSet with one pod, where a member agent finds the cause. */
export function keepBrokenPod(direct: Direct, deployment: KubeObject, isBroken: boolean): void {
  const { name, namespace, deletionTimestamp } = deployment.metadata;
  const template = recordAt(deployment, "spec", "template");
  const labels = recordAt(template, "metadata", "labels") as ObjectMeta["labels"];
  const metadata = { name: `${name}-broken`, namespace, labels };
  const isWanted = isBroken && numberAt(deployment, "spec", "replicas") !== 0 && !deletionTimestamp;
  const old = direct.store.get(REPLICA_SETS, metadata);
  const ownerReferences = controlledBy(deployment);
  if (old) {
    if (isWanted && sameJson([old.spec, old.metadata.ownerReferences], [{ template }, ownerReferences]))
      return;
    for (const collection of ["pods", REPLICA_SETS]) direct.delete(collection, old);
  }
  if (!isWanted) return;
  direct.create(REPLICA_SETS, { metadata: { ...metadata, ownerReferences }, spec: { template } });
  // A namespace that is being deleted admits none.
  const set = direct.store.get(REPLICA_SETS, metadata);
  if (!set) return;
  const spec = recordAt(template, "spec");
  direct.create("pods", { metadata: { ...metadata, ownerReferences: controlledBy(set) }, spec });
  direct.patch("pods", { metadata }, { status: cannotPull(spec) });
}
