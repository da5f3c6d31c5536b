import { service, serviceAccount } from "./core.ts";
import type { KindRules } from "./rules.ts";
import { deployment } from "./workloads.ts";

const RULES = new Map<string, KindRules>([
  ["/Namespace", { data: true }],
  ["/PersistentVolume", { data: true }],
  ["/PersistentVolumeClaim", { data: true }],
  ["/Service", service],
  ["/ServiceAccount", serviceAccount],
  ["apiextensions.k8s.io/CustomResourceDefinition", { data: true }],
  ["apps/Deployment", deployment],
]);

/** The rules for a kind, given as `group/Kind`. */
export function rulesFor(kind: string): KindRules {
  return RULES.get(kind) ?? {};
}
