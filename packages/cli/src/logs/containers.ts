import { numberAt, recordAt, recordsAt, stringAt } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";

export interface Container {
  namespace: string;
  pod: string;
  name: string;
  restarts: number;
  isRunning: boolean;
  /** Whether it runs or has run. Until then it has no log. */
  hasRun: boolean;
  /** Whether it is ready, or has done its work. */
  isWell: boolean;
  /** Why it does not run, such as CrashLoopBackOff. */
  reason: string | undefined;
}

/** A pod's containers, in the order in which they start. */
export function containersOf(pod: KubeObject): Container[] {
  const statuses = ["initContainerStatuses", "containerStatuses"].flatMap((list) =>
    recordsAt(pod, "status", list),
  );
  const specs = ["initContainers", "containers"].flatMap((list) => recordsAt(pod, "spec", list));
  return specs.map(({ name }) => {
    const status = statuses.find((one) => one.name === name);
    const isRunning = recordAt(status, "state", "running") !== undefined;
    const ended = recordAt(status, "state", "terminated");
    return {
      namespace: pod.metadata.namespace ?? "",
      pod: pod.metadata.name,
      name: String(name),
      restarts: numberAt(status, "restartCount") ?? 0,
      isRunning,
      hasRun: isRunning || (ended ?? recordAt(status, "lastState", "terminated")) !== undefined,
      isWell: status?.ready === true || ended?.exitCode === 0,
      reason: isRunning
        ? undefined
        : (stringAt(ended, "reason") ?? stringAt(status, "state", "waiting", "reason") ?? "Pending"),
    };
  });
}
