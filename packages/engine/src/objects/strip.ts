import { ANNOTATION, GROUP } from "@fleetward/shared/api/names";
import { cloneJson } from "@fleetward/shared/data/json";
import { LAST_APPLIED } from "@fleetward/shared/kinds/authorship";
import { authoredFinalizers } from "@fleetward/shared/kinds/finalizers";
import { rulesFor } from "@fleetward/shared/kinds/index";
import { kindKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";

/** Marks by which a tool on the hub claims an object. On a member, the same tool would prune or adopt the copy. */
const OWNERSHIP_PREFIXES = [
  LAST_APPLIED,
  "applyset.kubernetes.io/",
  "meta.helm.sh/",
  "argocd.argoproj.io/instance",
  "argocd.argoproj.io/installation-id",
  "argocd.argoproj.io/tracking-id",
  "kustomize.toolkit.fluxcd.io/name",
  "kustomize.toolkit.fluxcd.io/namespace",
  "helm.toolkit.fluxcd.io/name",
  "helm.toolkit.fluxcd.io/namespace",
  `${GROUP}/`,
];

/** Fleetward's annotations that an author writes for the member to read. */
const INSTRUCTIONS = new Set<string>([ANNOTATION.keep, ANNOTATION.wave]);

function travels(key: string, value: string): boolean {
  if (key === "app.kubernetes.io/managed-by") return value !== "Helm";
  return INSTRUCTIONS.has(key) || !OWNERSHIP_PREFIXES.some((prefix) => key.startsWith(prefix));
}

function withoutMarks(entries: Record<string, string> = {}): Record<string, string> | undefined {
  const kept = Object.entries(entries).filter(([key, value]) => travels(key, value));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** A hub object as it travels: without its status, and without what the hub or its tools assigned. */
export function strip(source: KubeObject): KubeObject {
  const { status: _status, metadata, ...body } = source;
  const { name, namespace, labels, annotations } = metadata;
  const copy: KubeObject = {
    ...cloneJson(body),
    metadata: { name, namespace, labels: { ...labels }, annotations: { ...annotations } },
  };
  // A manifest that no cluster has stored holds nothing that a cluster assigned.
  if (metadata.uid) rulesFor(kindKey(source)).strip?.(copy, source);
  const finalizers = authoredFinalizers(source);
  if (finalizers) copy.metadata.finalizers = finalizers;
  copy.metadata.labels = withoutMarks(copy.metadata.labels);
  const kept = annotations?.["helm.sh/resource-policy"] === "keep" && { [ANNOTATION.keep]: "true" };
  copy.metadata.annotations = withoutMarks({ ...kept, ...copy.metadata.annotations });
  return copy;
}
