import { numberAt, recordsAt, stringAt, type JsonRecord } from "../data/json.ts";
import type { KubeObject } from "../kube/resource.ts";
import { progressing, type HealthVerdict } from "./verdict.ts";

export const UNSEEN = "its controller has not seen the change yet";

export function conditionOf(live: KubeObject, type: string, status?: string): JsonRecord | undefined {
  return recordsAt(live, "status", "conditions").find(
    (condition) => condition.type === type && (status === undefined || condition.status === status),
  );
}

/** `summary`, followed by the controller's own words if it gave any. */
export function explained(summary: string, condition: unknown): string {
  const cause = stringAt(condition, "message") || stringAt(condition, "reason");
  return cause ? `${summary}: ${cause}` : summary;
}

/** For a kind that is unhealthy while it has this condition. */
export function whenCondition(
  live: KubeObject,
  type: string,
  status: string,
  summary: string,
): string | undefined {
  const condition = conditionOf(live, type, status);
  return condition && explained(summary, condition);
}

/** For a kind that is unhealthy until this condition is True. */
export function untilCondition(live: KubeObject, type: string, summary: string): string | undefined {
  return conditionOf(live, type, "True") ? undefined : explained(summary, conditionOf(live, type));
}

export function statusCount(live: KubeObject, field: string): number {
  return numberAt(live, "status", field) ?? 0;
}

/** For a kind whose controller always reports the generation that it has seen. */
export function whyUnseen(live: KubeObject): HealthVerdict | undefined {
  return statusCount(live, "observedGeneration") < (live.metadata.generation ?? 0)
    ? progressing(UNSEEN)
    : undefined;
}
