import { numberAt, stringAt, valueAt } from "../data/json.ts";
import { kindKey, parseObjectKey } from "../kube/object-key.ts";
import { groupOf, isKubernetesGroup, type KubeObject } from "../kube/resource.ts";

export const HPA_KIND = "autoscaling/HorizontalPodAutoscaler";
export const KEDA_KIND = "keda.sh/ScaledObject";
/** KEDA holds its target at this count. Nothing else keeps it from waking a workload that is at 0. */
export const KEDA_PAUSED_AT = "autoscaling.keda.sh/paused-replicas";

export interface Bounds {
  min: number;
  max: number;
}

/** An object that sets another's replica count. */
export interface Autoscaler {
  /** The key of the object that it scales. */
  target: string;
  bounds: Bounds;
  /** The fields of `spec` that hold the bounds. */
  fields: Record<keyof Bounds, string>;
}

const HPA_STYLE = { fields: { min: "minReplicas", max: "maxReplicas" }, min: 1 };
const KEDA_STYLE = { fields: { min: "minReplicaCount", max: "maxReplicaCount" }, min: 0 };
const KEDA_DEFAULT_MAX = 100;

/** Whether the object with this key is worth reading to see if it is an autoscaler. */
export function mayAutoscale(key: string): boolean {
  const { group, kind } = parseObjectKey(key);
  return `${group}/${kind}` === HPA_KIND || !isKubernetesGroup(group);
}

/** Reads an HPA, a KEDA ScaledObject, or any other kind that has a `scaleTargetRef` and the maximum of either. */
export function autoscalerOf(object: KubeObject): Autoscaler | undefined {
  const part = (name: string): string | undefined => stringAt(object, "spec", "scaleTargetRef", name);
  const [name, kind] = [part("name"), kindKey(object)];
  const likeKeda = kind === KEDA_KIND || valueAt(object, "spec", KEDA_STYLE.fields.max) !== undefined;
  const { fields, min } = likeKeda ? KEDA_STYLE : HPA_STYLE;
  const max = numberAt(object, "spec", fields.max) ?? (likeKeda ? KEDA_DEFAULT_MAX : undefined);
  if (!name || name.includes("/") || max === undefined) return undefined;
  const group = groupOf(part("apiVersion") || (kind === HPA_KIND ? "v1" : "apps/v1"));
  return {
    target: `${group}/${part("kind") || "Deployment"}/${object.metadata.namespace ?? ""}/${name}`,
    bounds: { min: numberAt(object, "spec", fields.min) ?? min, max },
    fields,
  };
}

/** The most replicas that an autoscaler lets its target have. */
export function ceilingOf(object: KubeObject, { bounds }: Autoscaler): number {
  const paused = object.metadata.annotations?.[KEDA_PAUSED_AT] ?? "";
  return /^\d+$/.test(paused) ? Number(paused) : bounds.max;
}

/** Whether an autoscaler starts a workload that is at 0. KEDA does so itself, and gives its HPA a minimum of 1. */
export function canWake(object: KubeObject): boolean {
  const kinds = [object, ...(object.metadata.ownerReferences ?? [])].map(kindKey);
  return kinds.includes(KEDA_KIND) || autoscalerOf(object)?.bounds.min === 0;
}
