import { numberAt, recordAt, recordsAt, stringAt, type JsonRecord } from "../../data/json.ts";
import { truncate } from "../../errors.ts";
import type { KubeObject } from "../../kube/resource.ts";
import { age, eventsAbout, textOf, type Evidence } from "./evidence.ts";
import { missingSource } from "./quoting.ts";

/** How long a container may fail its readiness probe, after the probe's own delay, and still be starting. */
const PROBE_GRACE_MS = 60_000;
/** A kubelet forgets a crash once the container has run for this long. */
const CRASH_MEMORY_MS = 600_000;
const STARTING = new Set(["ContainerCreating", "PodInitializing"]);
/** A kubelet alternates between these, so they share one message. */
const PULL_FAILURES = new Set(["ErrImagePull", "ImagePullBackOff"]);
/** How a container ends when its node restarts. */
const LOST = new Set<unknown>(["Unknown", "ContainerStatusUnknown"]);
/** The exit codes of a container that was told to stop: obeying, by SIGKILL, and by SIGTERM. */
const STOPPED = new Set([0, 137, 143]);

interface Container {
  spec: JsonRecord | undefined;
  status: JsonRecord;
  /** Whether it is started again even when it exits with 0. */
  restarts: boolean;
  /** Its pod's events with this reason that are about it. */
  events: (reason: string) => string[];
}

/** A runtime chooses the reason, so anything but one word is left out. */
function reasonOf(state: unknown): string | undefined {
  return /^[A-Za-z]{1,64}$/.exec(stringAt(state, "reason") ?? "")?.[0];
}

/** The end of a run that counts as a crash. It stays the same as the container goes round its crash loop. */
function lastCrash({ status, restarts }: Container, now: number): JsonRecord | undefined {
  const current = recordAt(status, "state", "terminated");
  const end = current ?? recordAt(status, "lastState", "terminated");
  if (reasonOf(recordAt(status, "state", "waiting")) === "CrashLoopBackOff") return end ?? {};
  if (!end || LOST.has(end.reason) || (end.exitCode === 0 && !restarts)) return undefined;
  return current || age(stringAt(end, "finishedAt"), now) < CRASH_MEMORY_MS ? end : undefined;
}

function crash(container: Container, now: number): string | undefined {
  const end = lastCrash(container, now);
  if (!end) return undefined;
  const code = numberAt(end, "exitCode");
  if (code === undefined) return "keeps crashing (CrashLoopBackOff)";
  const reason = reasonOf(end);
  if (reason === "OOMKilled") return `ran out of memory, with exit code ${code} (OOMKilled)`;
  if (reason === "StartError" || reason === "ContainerCannotRun")
    return `cannot run its command, with exit code ${code} (${reason})`;
  const [probe] = container
    .events("Killing")
    .flatMap((text) => /failed (liveness|startup) probe/.exec(text)?.[1] ?? []);
  if (probe && STOPPED.has(code)) return `is restarted because its ${probe} probe keeps failing`;
  return code === 0 ? "keeps ending with exit code 0, but should run on" : `crashed with exit code ${code}`;
}

function cannotStart({ spec, status }: Container): string | undefined {
  const waiting = recordAt(status, "state", "waiting");
  const reason = reasonOf(waiting);

  if (!reason || STARTING.has(reason) || reason === "CrashLoopBackOff") return undefined;
  // This alternates with CrashLoopBackOff, and the last state says more.
  if (reason === "RunContainerError" && recordAt(status, "lastState", "terminated")) return undefined;
  const image = truncate(stringAt(spec, "image") ?? stringAt(status, "image") ?? "", 300);
  if (PULL_FAILURES.has(reason)) return `cannot pull the image ${image} (ImagePullBackOff)`;
  if (reason.includes("Image")) return `cannot use the image ${image} (${reason})`;
  const asRoot = textOf(waiting).includes("runAsNonRoot")
    ? "its user does not satisfy runAsNonRoot"
    : undefined;
  const why = missingSource(textOf(waiting)) ?? asRoot;
  return `cannot start${why ? `: ${why}` : ""} (${reason})`;
}

function failsProbe({ spec, status, events }: Container, now: number): string | undefined {
  const delayMs = (numberAt(spec, "readinessProbe", "initialDelaySeconds") ?? 0) * 1000;
  const overdue = age(stringAt(status, "state", "running", "startedAt"), now) > delayMs + PROBE_GRACE_MS;
  return overdue && events("Unhealthy").some((text) => text.startsWith("Readiness probe"))
    ? "keeps failing its readiness probe"
    : undefined;
}

/** What is wrong with the first of a pod's containers that has failed. */
export function containerCause(pod: KubeObject, { events, now }: Evidence): string | undefined {
  for (const [list, statuses, noun] of [
    ["initContainers", "initContainerStatuses", "init container"],
    ["containers", "containerStatuses", "container"],
  ] as const) {
    for (const status of recordsAt(pod, "status", statuses)) {
      if (status.ready === true) continue;
      const name = stringAt(status, "name") ?? "";
      const spec = recordsAt(pod, "spec", list).find((item) => item.name === name);
      const podPolicy =
        list === "containers" ? (stringAt(pod, "spec", "restartPolicy") ?? "Always") : undefined;
      const container: Container = {
        spec,
        status,
        restarts: podPolicy === "Always",
        events: (reason) =>
          eventsAbout(pod, events, reason)
            .filter((event) => stringAt(event, "involvedObject", "fieldPath")?.endsWith(`{${name}}`) ?? true)
            .map(textOf),
      };
      // A sidecar is killed when its pod has ended, which is not why the pod failed.
      const isStoppedSidecar =
        spec?.restartPolicy === "Always" && stringAt(pod, "status", "phase") === "Failed";
      const cause = cannotStart(container) ?? crash(container, now) ?? failsProbe(container, now);
      if (cause && !isStoppedSidecar) return `${noun} ${truncate(name, 63)} ${cause}`;
    }
  }
  return undefined;
}
