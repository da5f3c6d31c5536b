import { recordAt, recordsAt, stringAt, type JsonRecord } from "../data/json.ts";
import type { KubeObject } from "../kube/resource.ts";
import { hasAuthors, wasWritten, type Step } from "./authorship.ts";
import { conditionOf, explained, whenCondition } from "./conditions.ts";
import { dropItems, dropPrefixed } from "./dropping.ts";
import { CONTAINER_LISTS, runningPods } from "./pod-spec.ts";
import { failing, progressing } from "./verdict.ts";

const TOKEN_VOLUME = /^kube-api-access-[a-z0-9]{5}$/;
const NODE_TROUBLE = new Set<unknown>(["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"]);
const SET_AT_ADMISSION = [
  "nodeName",
  "priorityClassName",
  "serviceAccountName",
  "nodeSelector",
  "tolerations",
];

/** Admission plugins and webhooks leave no manager on what they add, and the member's will add their own. */
function stripAdmitted(spec: JsonRecord, source: KubeObject): void {
  const added = (...path: Step[]): boolean => !wasWritten(source, "spec", ...path);
  for (const field of SET_AT_ADMISSION) if (added(field)) delete spec[field];
  for (const list of [...CONTAINER_LISTS, "volumes", "imagePullSecrets"])
    dropItems(spec, list, ({ name }) => added(list, { name }));
  for (const list of CONTAINER_LISTS) {
    for (const container of recordsAt(spec, list)) {
      const path = [list, { name: container.name }];
      dropItems(container, "volumeMounts", ({ mountPath }) => added(...path, "volumeMounts", { mountPath }));
      dropItems(container, "env", ({ name }) => added(...path, "env", { name }));
      for (const bound of ["requests", "limits"]) {
        const amounts = recordAt(container, "resources", bound) ?? {};
        for (const name of Object.keys(amounts))
          if (added(...path, "resources", bound, name)) delete amounts[name];
      }
    }
  }
}

function whyNotReady(live: KubeObject): string {
  const waiting = ["initContainerStatuses", "containerStatuses"]
    .flatMap((list) => recordsAt(live, "status", list))
    .find((container) => stringAt(container, "state", "waiting", "reason"));
  if (waiting)
    return `container ${String(waiting.name)} is waiting: ${stringAt(waiting, "state", "waiting", "reason")}`;
  return whenCondition(live, "PodScheduled", "False", "it has no node") ?? "it is not Ready";
}

export const pod = runningPods(["spec"], {
  strip(copy, source) {
    const spec = recordAt(copy, "spec") ?? {};
    if (hasAuthors(source)) {
      stripAdmitted(spec, source);
      for (const field of ["labels", "annotations"] as const) {
        for (const key of Object.keys(copy.metadata[field] ?? {}))
          if (!wasWritten(source, "metadata", field, key)) delete copy.metadata[field]?.[key];
      }
    } else delete spec.nodeName;
    // A server computes the first three from its own classes, and takes the last only from a debugger.
    for (const field of ["priority", "preemptionPolicy", "overhead", "ephemeralContainers"])
      delete spec[field];
    const isToken = ({ name }: JsonRecord): boolean => TOKEN_VOLUME.test(String(name));
    dropItems(spec, "volumes", isToken);
    for (const list of CONTAINER_LISTS)
      for (const container of recordsAt(spec, list)) dropItems(container, "volumeMounts", isToken);
    dropItems(
      spec,
      "tolerations",
      ({ key, tolerationSeconds }) => NODE_TROUBLE.has(key) && tolerationSeconds === 300,
    );
    dropPrefixed(
      copy.metadata.annotations,
      "kubernetes.io/limit-ranger",
      "cni.projectcalico.org/podIP",
      "cni.projectcalico.org/containerID",
      "k8s.v1.cni.cncf.io/network-status",
    );
  },
  unhealthy(live) {
    const phase = stringAt(live, "status", "phase");
    if (phase === "Failed") return failing(explained("it has failed", live.status));
    return phase === "Succeeded" || conditionOf(live, "Ready", "True")
      ? undefined
      : progressing(whyNotReady(live));
  },
  finished: (live) => ["Succeeded", "Failed"].includes(stringAt(live, "status", "phase") ?? ""),
});
