import { GROUP, LABEL } from "../api/names.ts";
import { celEntry, celString, defineGuard } from "./policy.ts";
import { NAMESPACE } from "./rights.ts";

const NAME = "fleetward-hub-templates";

/** These are few, and are never placed since they have an owner. A certificate that the hub issues needs them to be renewed. */
const HARMLESS =
  "(request.resource.resource in ['endpointslices', 'secrets'] || request.resource.group.endsWith('cert-manager.io'))";
const STATEFUL_SET_CONTROLLER =
  "['system:kube-controller-manager', 'system:serviceaccount:kube-system:statefulset-controller']";
const BY_KUBERNETES =
  "(request.userInfo.username == 'system:kube-controller-manager' || request.userInfo.username.startsWith('system:serviceaccount:kube-system:'))";

/**
 * No one is exempt: what it stops is made by Kubernetes' own controllers. A StatefulSet's claims name no owner.
 *
 * It denies where retries cost least. The Deployment controller gives up after 16 tries, while a ReplicaSet that lacks
 * Pods tries for ever. So a Deployment gets a ReplicaSet only if it wants no replicas, and that one may not grow.
 */
export const templatesGuard = defineGuard(NAME, {
  namespaceLabels: { [LABEL.templates]: "true" },
  resources: [
    { groups: ["*"], plurals: ["*"], operations: ["CREATE"] },
    { groups: ["apps"], plurals: ["replicasets"], operations: ["UPDATE"] },
    { groups: [""], plurals: ["events"], operations: ["UPDATE"] },
  ],
  conditions: {
    "in-a-namespace": `${NAMESPACE} != '' && request.kind.kind != 'Namespace' && request.kind.group != ${celString(GROUP)}`,
  },
  variables: {
    isPod: "request.kind.group == '' && request.kind.kind == 'Pod'",
    isClaim: `request.kind.kind == 'PersistentVolumeClaim' && request.userInfo.username in ${STATEFUL_SET_CONTROLLER}`,
    isChild: `request.userInfo.username.startsWith('system:') && !${HARMLESS} && object.?metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) == true)`,
    isReplicaSet: "request.kind.group == 'apps' && request.kind.kind == 'ReplicaSet'",
    // A rolling update also starts with an empty ReplicaSet, and would then stop Pods that ran before the label was set.
    isIdle: `variables.isReplicaSet && object.spec.replicas == 0 && ${celEntry("object", "annotations", "deployment.kubernetes.io/desired-replicas")} == '0'`,
    grows: "variables.isReplicaSet && object.spec.replicas > oldObject.spec.replicas",
    // Each retry would be stored as a higher count. Denying the first Event too would make each retry two requests.
    isRepeat: `request.kind.kind == 'Event' && ${BY_KUBERNETES} && object.?count.orValue(0) > oldObject.?count.orValue(0) && oldObject.?message.orValue('').contains(${celString(`ValidatingAdmissionPolicy '${NAME}'`)})`,
  },
  validations: [
    {
      expression:
        "request.operation == 'CREATE' ? !variables.isPod && !variables.isClaim && (!variables.isChild || variables.isIdle) : !(variables.isChild && variables.grows)",
      message: `this namespace holds Fleetward templates, which run on member clusters only; set its ${LABEL.templates} label to false to run them on the hub too`,
    },
    {
      expression: "request.operation == 'CREATE' || !variables.isRepeat",
      message: "this Event is already recorded, and its repeats are not stored",
    },
  ],
});
