import { isDeepStrictEqual } from "node:util";
import type { JsonRecord } from "@fleetward/shared/data/json";
import { unless } from "@fleetward/shared/kube/api-error";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { objectPath, PODS, type KubeObject } from "@fleetward/shared/kube/resource";
import { MANAGER } from "../control-plane/control.ts";

interface Container {
  name: string;
  image: string;
}

interface NodeTerm {
  matchFields?: { key: string; operator: string; values?: string[] }[];
}

export interface Pod extends KubeObject {
  metadata: KubeObject["metadata"] & { deletionGracePeriodSeconds?: number };
  spec: {
    nodeName?: string;
    containers: Container[];
    initContainers?: Container[];
    schedulingGates?: unknown[];
    affinity?: {
      nodeAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: { nodeSelectorTerms: NodeTerm[] } };
    };
  };
  status?: { phase?: string; containerStatuses?: Container[] };
}

/** A phase, but for a crashing pod, whose phase is Running. */
type Fate = "Pending" | "Running" | "Succeeded" | "Crashing";

/** Does what a scheduler or a kubelet would do next with this pod, had its containers run. */
export async function advancePod(client: KubeClient, pod: Pod, nodes: string[]): Promise<void> {
  const { metadata, spec, status } = pod;
  const { name, uid } = metadata;
  async function send(method: string, subresource: string, body: object): Promise<void> {
    const path = objectPath(PODS, metadata) + subresource;
    // A pod that is gone or has changed meanwhile brings an event of its own.
    await unless([404, 409], client.request({ method, path, body: JSON.stringify(body) }));
  }
  if (metadata.deletionTimestamp) {
    if (metadata.deletionGracePeriodSeconds)
      await send("DELETE", "", { gracePeriodSeconds: 0, preconditions: { uid } });
    return;
  }
  if (status?.phase === "Succeeded" || status?.phase === "Failed" || spec.schedulingGates?.length) return;
  if (!spec.nodeName) {
    const target = { kind: "Node", name: pickNode(pod, nodes) };
    if (target.name !== undefined) await send("POST", "/binding", { metadata: { name, uid }, target });
    return;
  }
  const fate = fateOf(pod);
  if (
    status?.phase !== phaseOf(fate) ||
    !isDeepStrictEqual(images(status.containerStatuses), images(spec.containers))
  )
    await client.applyStatus(PODS, metadata, statusOf(pod, fate, new Date().toISOString()), MANAGER);
}

function images(containers: Container[] = []): Map<string, string> {
  return new Map(containers.map(({ name, image }) => [name, image]));
}

function pickNode({ metadata, spec }: Pod, nodes: string[]): string | undefined {
  // A DaemonSet names each pod's node this way, and replaces a pod that lands elsewhere.
  const terms =
    spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const named = terms?.flatMap((term) => term.matchFields ?? []).find((field) => field.operator === "In");
  const candidates = named?.values ?? nodes;
  return candidates[Buffer.from(metadata.name).reduce((sum, byte) => sum + byte, 0) % candidates.length];
}

function phaseOf(fate: Fate): string {
  return fate === "Crashing" ? "Running" : fate;
}

export function fateOf({ metadata, spec }: Pod): Fate {
  const containers = [...spec.containers, ...(spec.initContainers ?? [])];
  if (containers.some(({ image }) => image.includes("broken"))) return "Pending";
  if (containers.some(({ image }) => image.includes("crash"))) return "Crashing";
  return metadata.ownerReferences?.some(({ kind }) => kind === "Job") ? "Succeeded" : "Running";
}

// The pod gets no IP: anything that dialled it would reach whichever real host has that address.
function statusOf(pod: Pod, fate: Fate, now: string): JsonRecord {
  const ready = fate === "Running";
  const state = {
    Pending: {
      waiting: { reason: "ImagePullBackOff", message: 'Simulated: an image\'s name contains "broken".' },
    },
    Running: { running: { startedAt: now } },
    Succeeded: { terminated: { exitCode: 0, reason: "Completed", startedAt: now, finishedAt: now } },
    Crashing: {
      waiting: { reason: "CrashLoopBackOff", message: 'Simulated: an image\'s name contains "crash".' },
    },
  }[fate];
  const crashes = fate === "Crashing" && {
    restartCount: 3,
    lastState: { terminated: { exitCode: 1, reason: "Error", startedAt: now, finishedAt: now } },
  };
  const condition = (type: string, holds: boolean): object => ({
    type,
    status: holds ? "True" : "False",
    lastTransitionTime: now,
  });
  return {
    phase: phaseOf(fate),
    startTime: pod.metadata.creationTimestamp,
    conditions: [
      condition("Initialized", true),
      condition("ContainersReady", ready),
      condition("Ready", ready),
    ],
    containerStatuses: pod.spec.containers.map(({ name, image }) => ({
      name,
      image,
      imageID: "",
      ready,
      started: ready,
      restartCount: 0,
      state,
      ...crashes,
    })),
  };
}
