import { numberAt, recordsAt, stringAt } from "../data/json.ts";
import type { KindRules } from "./rules.ts";

export const deployment: KindRules = {
  strip(copy) {
    delete copy.metadata.annotations?.["deployment.kubernetes.io/revision"];
  },
  unhealthy(live) {
    const status = (field: string): number => numberAt(live, "status", field) ?? 0;
    const wanted = numberAt(live, "spec", "replicas") ?? 1;
    if (status("observedGeneration") < (live.metadata.generation ?? 0))
      return "its controller has not seen the change yet";
    const failure = recordsAt(live, "status", "conditions").find(
      ({ type, status: holds }) =>
        (type === "Progressing" && holds === "False") || (type === "ReplicaFailure" && holds === "True"),
    );
    if (failure) return stringAt(failure, "message") ?? "its rollout has failed";
    if (status("updatedReplicas") < wanted)
      return `${status("updatedReplicas")} of ${wanted} replicas are updated`;
    if (status("replicas") > status("updatedReplicas"))
      return "old replicas are waiting for new ones to become available";
    if (status("availableReplicas") < wanted)
      return `${status("availableReplicas")} of ${wanted} replicas are available`;
    return undefined;
  },
};
