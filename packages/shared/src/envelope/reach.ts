import { ANNOTATION, HUB_NAMESPACE, LABEL } from "../api/names.ts";
import { isReservedNamespace } from "../api/tenancy.ts";
import { recordAt } from "../data/json.ts";
import { describeKind, kindKey } from "../kube/object-key.ts";
import { groupOf, type KubeObject, type ObjectMeta } from "../kube/resource.ts";

/**
 * What an envelope may carry: anything, or these kinds in its own namespace. A kind is written as `Deployment.apps`,
 * and `*` is every kind. The hub's guard cannot open an envelope, so it checks the writer's rights against the
 * reach, and the hub agent holds the contents to the reach. The two must work it out in the same way.
 */
export type Reach = "cluster" | string[];

export type Scope = "cluster" | "namespace";

/** The groups of Kubernetes' kinds that applications are made of. */
export const ORDINARY_KINDS = new Map([
  ["ConfigMap", ""],
  ["CronJob", "batch"],
  ["DaemonSet", "apps"],
  ["Deployment", "apps"],
  ["HorizontalPodAutoscaler", "autoscaling"],
  ["Ingress", "networking.k8s.io"],
  ["Job", "batch"],
  ["NetworkPolicy", "networking.k8s.io"],
  ["PersistentVolumeClaim", ""],
  ["Pod", ""],
  ["PodDisruptionBudget", "policy"],
  ["ReplicaSet", "apps"],
  ["Secret", ""],
  ["Service", ""],
  ["ServiceAccount", ""],
  ["StatefulSet", "apps"],
]);

/** Both mean the same to JavaScript and to CEL. */
export const KIND_LINE = `kind["']? *: *["']?[A-Za-z0-9]+`;
export const LAST_WORD = "[A-Za-z0-9]+$";

function kindsInText(texts: unknown[]): string[] {
  return texts
    .flatMap((text) => String(text).match(new RegExp(KIND_LINE, "g")) ?? [])
    .map((line) => {
      const kind = new RegExp(LAST_WORD).exec(line)?.[0] ?? "";
      const group = ORDINARY_KINDS.get(kind);
      return group === undefined ? "*" : describeKind(`${group}/${kind}`);
    });
}

/** An envelope that lists no kinds has those that its plain text shows, and every kind if that cannot be told. */
export function reachOf(envelope: KubeObject): Reach {
  const { labels = {}, annotations = {} } = envelope.metadata;
  if (labels[LABEL.clusterWide] === "true") return "cluster";
  const listed = annotations[ANNOTATION.kinds];
  if (listed !== undefined) return listed.replaceAll(" ", "").split(",");
  const isBinary = envelope.kind !== "ConfigMap" || envelope.binaryData !== undefined;
  if (isBinary || ANNOTATION.packDigest in annotations) return ["*"];
  return [...new Set(kindsInText(Object.values(recordAt(envelope, "data") ?? {})))];
}

export function reachesKind(reach: Reach, kind: string): boolean {
  return reach === "cluster" || reach.includes("*") || reach.includes(describeKind(kind));
}

/** Without a cluster to ask, a custom kind is known to be namespaced only by the namespace that it names. */
function staysIn(home: string | undefined, object: KubeObject): boolean {
  const { namespace } = object.metadata;
  const group = groupOf(object.apiVersion);
  if (ORDINARY_KINDS.get(object.kind) === group) return !namespace || namespace === home;
  const isCustom = group.includes(".") && !/^[^.]+(\.authorization)?\.k8s\.io$/.test(group);
  return isCustom && home !== undefined && namespace === home;
}

/** The narrowest scope that is sure to do for these objects. */
export function scopeFor(home: string | undefined, objects: readonly KubeObject[]): Scope {
  if (home !== undefined && isReservedNamespace(home, HUB_NAMESPACE)) return "cluster";
  return objects.every((object) => staysIn(home, object)) ? "namespace" : "cluster";
}

/** The label or annotation that gives an envelope of these objects its reach. */
export function reachMarks(
  scope: Scope,
  objects: readonly KubeObject[],
): Pick<ObjectMeta, "labels" | "annotations"> {
  if (scope === "cluster") return { labels: { [LABEL.clusterWide]: "true" } };
  const kinds = new Set(objects.map((object) => describeKind(kindKey(object))));
  return { annotations: { [ANNOTATION.kinds]: [...kinds].sort().join() } };
}
