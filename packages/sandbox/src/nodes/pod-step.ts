import { isDeepStrictEqual } from "node:util";
import type { KubeObject } from "@fleetward/shared/kube/resource";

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

type Phase = "Pending" | "Running" | "Succeeded";

export type PodStep =
  | { action: "none" }
  | { action: "bind"; node: string }
  | { action: "report"; status: NonNullable<Pod["status"]> & Record<string, unknown> }
  | { action: "remove" };

const NONE = { action: "none" } as const;

/** What a scheduler or a kubelet would do next with this pod, had its containers run. */
export function nextStep(pod: Pod, nodes: string[], now: string): PodStep {
  const { metadata, spec, status } = pod;
  if (metadata.deletionTimestamp) return metadata.deletionGracePeriodSeconds ? { action: "remove" } : NONE;
  if (status?.phase === "Succeeded" || status?.phase === "Failed" || spec.schedulingGates?.length)
    return NONE;
  if (!spec.nodeName) {
    const node = pickNode(pod, nodes);
    return node === undefined ? NONE : { action: "bind", node };
  }
  const phase = phaseOf(pod);
  const reported =
    status?.phase === phase && isDeepStrictEqual(images(status.containerStatuses), images(spec.containers));
  return reported ? NONE : { action: "report", status: statusOf(pod, phase, now) };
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

function phaseOf({ metadata, spec }: Pod): Phase {
  const containers = [...spec.containers, ...(spec.initContainers ?? [])];
  if (containers.some(({ image }) => image.includes("broken"))) return "Pending";
  return metadata.ownerReferences?.some(({ kind }) => kind === "Job") ? "Succeeded" : "Running";
}

// The pod gets no IP: anything that dialled it would reach whichever real host has that address.
function statusOf(pod: Pod, phase: Phase, now: string): Extract<PodStep, { action: "report" }>["status"] {
  const ready = phase === "Running";
  const state = {
    Pending: {
      waiting: { reason: "ImagePullBackOff", message: 'Simulated: an image\'s name contains "broken".' },
    },
    Running: { running: { startedAt: now } },
    Succeeded: { terminated: { exitCode: 0, reason: "Completed", startedAt: now, finishedAt: now } },
  }[phase];
  const condition = (type: string, holds: boolean): object => ({
    type,
    status: holds ? "True" : "False",
    lastTransitionTime: now,
  });
  return {
    phase,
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
    })),
  };
}
