import { recordsAt, stringAt } from "../../data/json.ts";
import type { KubeObject } from "../../kube/resource.ts";
import { conditionOf } from "../conditions.ts";
import { containerCause } from "./containers.ts";
import { age, eventsAbout, lastSeen, textOf, type Evidence } from "./evidence.ts";
import { missingSource, quote, schedulerReasons } from "./quoting.ts";

/** Volumes and networks often fail a first try, or take this long, on a pod that then starts well. */
const SETUP_GRACE_MS = 60_000;

function unscheduled(pod: KubeObject, { now }: Evidence): string | undefined {
  const condition = conditionOf(pod, "PodScheduled", "False");
  if (condition?.reason !== "Unschedulable") return undefined;
  const message = textOf(condition);
  if (!/unbound (immediate )?PersistentVolumeClaims/.test(message)) {
    const reasons = schedulerReasons(message, pod);
    return `no node can take a pod${reasons && `: ${reasons}`} (Unschedulable)`;
  }
  if (age(pod.metadata.creationTimestamp, now) < SETUP_GRACE_MS) return undefined;
  const claims = recordsAt(pod, "spec", "volumes").flatMap(
    (volume) => stringAt(volume, "persistentVolumeClaim", "claimName") ?? [],
  );
  const which = claims.length > 0 ? `: ${quote(claims.join(" or "), pod)}` : "";
  return `a pod waits for an unbound PersistentVolumeClaim${which} (Unschedulable)`;
}

/** What keeps a kubelet from getting as far as the containers. Only events tell. */
function notSetUp(pod: KubeObject, { events, now }: Evidence): string | undefined {
  const isPast = conditionOf(pod, "PodReadyToStartContainers", "True");
  if (isPast || stringAt(pod, "status", "phase") !== "Pending") return undefined;
  const [progress] = eventsAbout(pod, events, "Pulling", "Pulled", "Created", "Started");
  const standing = (reason: string): string[] =>
    eventsAbout(pod, events, reason)
      .filter((event) => !progress || lastSeen(event) > lastSeen(progress))
      .map(textOf);
  const mounts = standing("FailedMount");
  // Sorted, since the events of two volumes take turns at being the newest.
  const [missing] = mounts.flatMap((text) => missingSource(text) ?? []).sort();
  if (missing) return `a pod cannot mount a volume: ${missing} (FailedMount)`;
  if (age(pod.metadata.creationTimestamp, now) < SETUP_GRACE_MS) return undefined;
  if (standing("FailedCreatePodSandBox").length > 0)
    return "a node cannot set up a pod's sandbox or network (FailedCreatePodSandBox)";
  for (const [texts, verb, reason] of [
    [standing("FailedAttachVolume"), "attach", "FailedAttachVolume"],
    [mounts, "mount", "FailedMount"],
  ] as const) {
    const [volume] = texts.flatMap((text) => /for volume "([-.\w]{1,253})"/.exec(text)?.[1] ?? []).sort();
    if (texts.length > 0)
      return `a pod cannot ${verb} ${volume ? `the volume ${volume}` : "a volume"} (${reason})`;
  }
  return undefined;
}

export function isServing(pod: KubeObject): boolean {
  return stringAt(pod, "status", "phase") === "Succeeded" || conditionOf(pod, "Ready", "True") !== undefined;
}

/** One cause among the pods, which does not depend on their order. */
export function podsCause(pods: readonly KubeObject[], evidence: Evidence): string | undefined {
  for (const find of [containerCause, notSetUp, unscheduled]) {
    const [cause] = pods.flatMap((pod) => find(pod, evidence) ?? []).sort();
    if (cause) return cause;
  }
  return undefined;
}
