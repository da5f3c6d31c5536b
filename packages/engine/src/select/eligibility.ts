import { CHART_KIND } from "@fleetward/shared/api/chart";
import { GROUP, LABEL } from "@fleetward/shared/api/names";
import { envelopeRole } from "@fleetward/shared/envelope/role";
import { idleHook } from "@fleetward/shared/kinds/helm-hooks";
import { kindKey } from "@fleetward/shared/kube/object-key";
import { groupOf, type KubeObject, type Resource } from "@fleetward/shared/kube/resource";

/** An object of any kind can be inside one of these. */
export const ENVELOPE_KINDS = ["/ConfigMap", "/Secret", CHART_KIND];
/** The kinds that a placement takes because one of its workloads refers to them. */
export const DEPENDENCY_KINDS = ["/ConfigMap", "/Secret", "/ServiceAccount", "/PersistentVolumeClaim"];

/** Kinds that describe one cluster's own state. */
const LOCAL_KINDS = new Set([
  "/ComponentStatus",
  "/Event",
  "/Node",
  "certificates.k8s.io/CertificateSigningRequest",
  "coordination.k8s.io/Lease",
  "coordination.k8s.io/LeaseCandidate",
  "events.k8s.io/Event",
  "networking.k8s.io/IPAddress",
  "resource.k8s.io/ResourceSlice",
  "storage.k8s.io/CSINode",
  "storage.k8s.io/CSIStorageCapacity",
  "storage.k8s.io/VolumeAttachment",
]);

const LOCAL_SECRET_TYPES = new Set([
  "helm.sh/release.v1",
  "kubernetes.io/service-account-token",
  "bootstrap.kubernetes.io/token",
]);
const IN_EVERY_NAMESPACE = new Set([
  "/ServiceAccount/default",
  "/ConfigMap/kube-root-ca.crt",
  "/ConfigMap/openshift-service-ca.crt",
]);
const KUBERNETES_MANAGERS = new Set([
  "kube-apiserver",
  "kube-controller-manager",
  "kube-scheduler",
  "kubelet",
  "k3s",
]);

export function isSelectableKind(resource: Pick<Resource, "apiVersion" | "kind">): boolean {
  const kind = kindKey(resource);
  return kind === CHART_KIND || (groupOf(resource.apiVersion) !== GROUP && !LOCAL_KINDS.has(kind));
}

/** Such as the Endpoints of a Service, which carry its labels but name no owner. */
function madeByKubernetes({ kind, metadata: { managedFields = [], annotations = {} } }: KubeObject): boolean {
  if (kind === "Endpoints" && "endpoints.kubernetes.io/last-change-trigger-time" in annotations) return true;
  // An object with nothing but a name, such as a bare Namespace, has no manager until a controller touches it.
  if (kind === "Namespace" || kind === "ServiceAccount") return false;
  const authors = managedFields.filter(({ subresource }) => !subresource);
  return authors.length > 0 && authors.every(({ manager = "" }) => KUBERNETES_MANAGERS.has(manager));
}

/** People select a pack by its label, so nothing else that bears the label may pass for a part of it. */
function posesAsPack(object: KubeObject): boolean {
  const { name, labels } = object.metadata;
  const pack = labels?.[LABEL.pack];
  if (pack === undefined) return false;
  const role = envelopeRole(object)?.role;
  return role === "head" ? name !== pack || object.kind !== "ConfigMap" : role !== "part";
}

/** Whether any placement may select a hub object. */
export function isSelectable(object: KubeObject): boolean {
  const { name, labels = {}, ownerReferences = [] } = object.metadata;
  return !(
    ownerReferences.some(({ controller }) => controller) ||
    [LABEL.managed, LABEL.generated, LABEL.component].some((label) => label in labels) ||
    IN_EVERY_NAMESPACE.has(`${kindKey(object)}/${name}`) ||
    (object.kind === "Secret" && LOCAL_SECRET_TYPES.has(String(object.type))) ||
    idleHook(object) !== undefined ||
    posesAsPack(object) ||
    // Anyone who may write an envelope's kind can rewrite its managers.
    (!envelopeRole(object) && madeByKubernetes(object))
  );
}
