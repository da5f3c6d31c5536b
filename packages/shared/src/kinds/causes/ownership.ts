import { numberAt, recordAt, recordsAt, stringAt, valueAt } from "../../data/json.ts";
import type { KubeObject, Resource } from "../../kube/resource.ts";

const REVISION = "deployment.kubernetes.io/revision";
const HASH = "controller-revision-hash";

/** The kind in which a workload's controller records its revisions, if the workload's status does not name them. */
export function historyOf({ kind }: KubeObject): Resource | undefined {
  const apps = { apiVersion: "apps/v1", namespaced: true };
  if (kind === "Deployment") return { ...apps, kind: "ReplicaSet", plural: "replicasets" };
  return kind === "DaemonSet"
    ? { ...apps, kind: "ControllerRevision", plural: "controllerrevisions" }
    : undefined;
}

/** A workload's selector, as a list request takes it. Empty if it has none. */
export function selectorOf(workload: KubeObject): string {
  const selector = recordAt(workload, "spec", "selector");
  const labels = workload.kind === "ReplicationController" ? selector : recordAt(selector, "matchLabels");
  return [
    ...Object.entries(labels ?? {}).map(([key, value]) => `${key}=${String(value)}`),
    ...recordsAt(selector, "matchExpressions").map(({ key, operator, values }) =>
      Array.isArray(values) && values.length > 0
        ? `${String(key)} ${String(operator).toLowerCase()} (${values.join()})`
        : `${operator === "DoesNotExist" ? "!" : ""}${String(key)}`,
    ),
  ].join();
}

function controls({ metadata: { uid } }: KubeObject, { metadata }: KubeObject): boolean {
  return metadata.ownerReferences?.some((owner) => owner.controller && owner.uid === uid) ?? false;
}

function revisionFor(
  workload: KubeObject,
  history: readonly KubeObject[],
  pod: KubeObject,
): string | undefined {
  if (workload.kind === "DaemonSet") return history[0]?.metadata.labels?.[HASH];
  const partition = numberAt(workload, "spec", "updateStrategy", "rollingUpdate", "partition") ?? 0;
  const first = numberAt(workload, "spec", "ordinals", "start") ?? 0;
  const isHeldBack = Number(pod.metadata.name.split("-").at(-1)) < first + partition;
  return stringAt(workload, "status", isHeldBack ? "currentRevision" : "updateRevision");
}

/** The pods that a workload controls and means to keep. Selectors can overlap, and old revisions are on their way out. */
export function currentPods(
  workload: KubeObject,
  history: readonly KubeObject[],
  pods: readonly KubeObject[],
): KubeObject[] {
  const staying = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  const revisions = history
    .filter((revision) => controls(workload, revision))
    .sort((a, b) => (numberAt(b, "revision") ?? 0) - (numberAt(a, "revision") ?? 0));
  if (workload.kind === "Deployment") {
    const wanted = workload.metadata.annotations?.[REVISION];
    const current = revisions.find(({ metadata }) => metadata.annotations?.[REVISION] === wanted);
    return current ? staying.filter((pod) => controls(current, pod)) : [];
  }
  const own = staying.filter((pod) => controls(workload, pod));
  if (valueAt(workload, "spec", "updateStrategy", "type") !== "RollingUpdate") return own;
  return own.filter((pod) => pod.metadata.labels?.[HASH] === revisionFor(workload, revisions, pod));
}
