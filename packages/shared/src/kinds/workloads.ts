import { isRecord, numberAt, recordAt, recordsAt, stringAt, valueAt, type JsonRecord } from "../data/json.ts";
import type { KubeObject } from "../kube/resource.ts";
import { refusal } from "./causes/quoting.ts";
import { conditionOf, statusCount, whenCondition, whyUnseen } from "./conditions.ts";
import { dropCreationTime, dropDefaults, dropPrefixed } from "./dropping.ts";
import { runningPods, TEMPLATE } from "./pod-spec.ts";
import type { KindRules } from "./rules.ts";
import { failing, progressing, type HealthVerdict } from "./verdict.ts";

const DEPLOYMENT_PACE = { maxSurge: "25%", maxUnavailable: "25%" };
const DAEMON_SET_PACE = { maxSurge: 0, maxUnavailable: 1 };

function replicasOf(live: KubeObject): number {
  return numberAt(live, "spec", "replicas") ?? 1;
}

function short(live: KubeObject, field: string, wanted: number, state: string): HealthVerdict | undefined {
  const count = statusCount(live, field);
  return count < wanted ? progressing(`${count} of ${wanted} ${state}`) : undefined;
}

function whyNoPods(live: KubeObject): HealthVerdict | undefined {
  const condition = conditionOf(live, "ReplicaFailure", "True");
  if (!condition) return undefined;
  const message = stringAt(condition, "message") ?? "";
  return failing(condition.reason === "FailedDelete" ? "its pods cannot be deleted" : refusal(message, live));
}

function whyStopped(live: KubeObject): HealthVerdict | undefined {
  const overdue = conditionOf(live, "Progressing", "False")?.reason === "ProgressDeadlineExceeded";
  return failing(
    overdue
      ? "its rollout has timed out (ProgressDeadlineExceeded)"
      : whenCondition(live, "Progressing", "False", "its rollout has failed"),
  );
}

function updatesOnDelete(live: KubeObject): boolean {
  return stringAt(live, "spec", "updateStrategy", "type") === "OnDelete";
}

/** A server refuses another strategy while `rollingUpdate` remains, and an apply removes only what it owns. */
function ownPace(copy: KubeObject, field: string, pace: JsonRecord): void {
  const spec = recordAt(copy, "spec");
  const strategy = spec?.[field] ?? {};
  if (!spec || !isRecord(strategy) || (strategy.type ?? "RollingUpdate") !== "RollingUpdate") return;
  spec[field] = {
    ...strategy,
    type: "RollingUpdate",
    rollingUpdate: { ...pace, ...recordAt(strategy, "rollingUpdate") },
  };
}

export const deployment = runningPods(TEMPLATE, {
  strip(copy, source) {
    dropPrefixed(copy.metadata.annotations, "deployment.kubernetes.io/");
    const path = ["spec", "strategy"];
    dropDefaults(recordAt(copy, ...path), source, path, { rollingUpdate: DEPLOYMENT_PACE });
  },
  complete: (copy) => ownPace(copy, "strategy", DEPLOYMENT_PACE),
  unhealthy(live) {
    const wanted = replicasOf(live);
    const unseen = whyUnseen(live);
    if (unseen || wanted === 0) return unseen;
    const [running, updated] = [statusCount(live, "replicas"), statusCount(live, "updatedReplicas")];
    if (valueAt(live, "spec", "paused") === true)
      return short(live, "availableReplicas", Math.min(wanted, running), "replicas are available");
    return (
      whyNoPods(live) ??
      whyStopped(live) ??
      short(live, "updatedReplicas", wanted, "replicas are updated") ??
      (running > updated
        ? progressing("old replicas are waiting for new ones to become available")
        : undefined) ??
      short(live, "availableReplicas", wanted, "replicas are available")
    );
  },
});

/** Also a ReplicationController. */
export const replicaSet = runningPods(TEMPLATE, {
  strip: (copy) => dropPrefixed(copy.metadata.annotations, "deployment.kubernetes.io/"),
  unhealthy: (live) =>
    whyUnseen(live) ??
    whyNoPods(live) ??
    short(live, "availableReplicas", replicasOf(live), "replicas are available"),
});

export const statefulSet = runningPods(TEMPLATE, {
  strip(copy, source) {
    // The server adds `rollingUpdate` only when `type` is missing too, so the two go together.
    for (const rollingUpdate of [{ partition: 0 }, { partition: 0, maxUnavailable: 1 }]) {
      dropDefaults(recordAt(copy, "spec"), source, ["spec"], {
        updateStrategy: { type: "RollingUpdate", rollingUpdate },
      });
    }
    recordsAt(copy, "spec", "volumeClaimTemplates").forEach(dropCreationTime);
  },
  complete(copy) {
    if (!valueAt(copy, "spec", "updateStrategy", "type")) ownPace(copy, "updateStrategy", { partition: 0 });
  },
  unhealthy(live) {
    const wanted = replicasOf(live);
    const partition = numberAt(live, "spec", "updateStrategy", "rollingUpdate", "partition") ?? 0;
    return (
      whyUnseen(live) ??
      short(live, "availableReplicas", wanted, "replicas are available") ??
      short(live, "updatedReplicas", updatesOnDelete(live) ? 0 : wanted - partition, "replicas are updated")
    );
  },
});

export const daemonSet = runningPods(TEMPLATE, {
  strip(copy, source) {
    dropPrefixed(copy.metadata.annotations, "deprecated.daemonset.template.generation");
    const path = ["spec", "updateStrategy"];
    dropDefaults(recordAt(copy, ...path), source, path, { rollingUpdate: DAEMON_SET_PACE });
  },
  complete: (copy) => ownPace(copy, "updateStrategy", DAEMON_SET_PACE),
  unhealthy(live) {
    const wanted = statusCount(live, "desiredNumberScheduled");
    return (
      whyUnseen(live) ??
      short(live, "updatedNumberScheduled", updatesOnDelete(live) ? 0 : wanted, "pods are updated") ??
      short(live, "numberAvailable", wanted, "pods are available")
    );
  },
});

/** An HPA acts on a raised minimum only at its next sync. Until then its member must not take over another's replicas. */
function whyBelowMinimum(live: KubeObject): string | undefined {
  const [current, min] = [statusCount(live, "currentReplicas"), numberAt(live, "spec", "minReplicas") ?? 1];
  // It leaves a target at 0 alone, and `desiredReplicas` goes stale while metrics are missing.
  if (current === 0 || Math.max(current, statusCount(live, "desiredReplicas")) >= min) return undefined;
  return `it has yet to scale its target from ${current} to its minimum of ${min}`;
}

export const autoscaler: KindRules = {
  strip: (copy) =>
    dropPrefixed(
      copy.metadata.annotations,
      "autoscaling.alpha.kubernetes.io/conditions",
      "autoscaling.alpha.kubernetes.io/current-metrics",
    ),
  // Metrics are missing for a while after every rollout, so their absence is no fault.
  unhealthy: (live) =>
    failing(whenCondition(live, "AbleToScale", "False", "it cannot scale its target")) ??
    progressing(whyBelowMinimum(live)),
};

export const disruptionBudget: KindRules = {
  // A budget that allows no disruption is doing its job.
  unhealthy: whyUnseen,
};
