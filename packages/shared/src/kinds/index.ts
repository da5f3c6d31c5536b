import { cloneJson } from "../data/json.ts";
import { kindKey } from "../kube/object-key.ts";
import type { KubeObject } from "../kube/resource.ts";
import { cronJob, job } from "./batch.ts";
import { ingress, namespace, service, serviceAccount } from "./core.ts";
import { apiService, clusterRole, customResourceDefinition, webhookConfiguration } from "./extensions.ts";
import { pod } from "./pod.ts";
import { STAGE, type KindRules } from "./rules.ts";
import { claim, volume } from "./storage.ts";
import { autoscaler, daemonSet, deployment, disruptionBudget, replicaSet, statefulSet } from "./workloads.ts";

const setting: KindRules = { stage: STAGE.settings };
const wiring: KindRules = { stage: STAGE.wiring };
const interceptor: KindRules = { stage: STAGE.interceptors };

const RULES = new Map<string, KindRules>([
  ["/ConfigMap", setting],
  ["/LimitRange", setting],
  ["/Namespace", namespace],
  ["/PersistentVolume", volume],
  ["/PersistentVolumeClaim", claim],
  ["/Pod", pod],
  ["/ReplicationController", replicaSet],
  ["/ResourceQuota", setting],
  ["/Secret", setting],
  ["/Service", service],
  ["/ServiceAccount", serviceAccount],
  ["admissionregistration.k8s.io/MutatingAdmissionPolicy", interceptor],
  ["admissionregistration.k8s.io/MutatingAdmissionPolicyBinding", interceptor],
  ["admissionregistration.k8s.io/MutatingWebhookConfiguration", webhookConfiguration],
  ["admissionregistration.k8s.io/ValidatingAdmissionPolicy", interceptor],
  ["admissionregistration.k8s.io/ValidatingAdmissionPolicyBinding", interceptor],
  ["admissionregistration.k8s.io/ValidatingWebhookConfiguration", webhookConfiguration],
  ["apiextensions.k8s.io/CustomResourceDefinition", customResourceDefinition],
  ["apiregistration.k8s.io/APIService", apiService],
  ["apps/DaemonSet", daemonSet],
  ["apps/Deployment", deployment],
  ["apps/ReplicaSet", replicaSet],
  ["apps/StatefulSet", statefulSet],
  ["autoscaling/HorizontalPodAutoscaler", autoscaler],
  ["batch/CronJob", cronJob],
  ["batch/Job", job],
  ["networking.k8s.io/Ingress", ingress],
  ["networking.k8s.io/IngressClass", setting],
  ["networking.k8s.io/NetworkPolicy", setting],
  ["node.k8s.io/RuntimeClass", setting],
  ["policy/PodDisruptionBudget", disruptionBudget],
  ["rbac.authorization.k8s.io/ClusterRole", clusterRole],
  ["rbac.authorization.k8s.io/ClusterRoleBinding", wiring],
  ["rbac.authorization.k8s.io/Role", setting],
  ["rbac.authorization.k8s.io/RoleBinding", wiring],
  ["scheduling.k8s.io/PriorityClass", setting],
  ["storage.k8s.io/CSIDriver", setting],
  ["storage.k8s.io/StorageClass", setting],
]);

export const STAGES = Object.keys(STAGE).length;

/** The rules for a kind, given as `group/Kind`. */
export function rulesFor(kind: string): KindRules {
  return RULES.get(kind) ?? {};
}

/** When a kind is applied, from 0 to `STAGES - 1`. */
export function stageOf(kind: string): number {
  return rulesFor(kind).stage ?? STAGE.other;
}

/** The object as a member applies it: the same to the server, but with the defaults that Fleetward must own. */
export function completed(object: KubeObject): KubeObject {
  const { complete } = rulesFor(kindKey(object));
  if (!complete) return object;
  const copy = cloneJson(object);
  complete(copy);
  return copy;
}
