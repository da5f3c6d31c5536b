import { EventEmitter } from "node:events";
import type { Amounts, MemberFacts } from "@fleetward/shared/api/member-cluster";
import { recordsAt, sameJson, stringAt, valueAt } from "@fleetward/shared/data/json";
import { messageOf, truncate } from "@fleetward/shared/errors";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { supportedVersion } from "@fleetward/shared/kube/cluster-facts";
import { NODES, type KubeObject } from "@fleetward/shared/kube/resource";
import { WatchCache } from "@fleetward/shared/kube/watch-cache";
import type { ToHub } from "@fleetward/shared/link/protocol";
import type { Log } from "@fleetward/shared/runtime/log";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import { VERSION } from "@fleetward/shared/version";

const VERSION_CHECK_MS = 60_000;
const DECIMAL_POWERS: Record<string, number> = {
  n: -3,
  u: -2,
  m: -1,
  "": 0,
  k: 1,
  M: 2,
  G: 3,
  T: 4,
  P: 5,
  E: 6,
};

/** A Kubernetes quantity such as `3500m`, `16Gi` or `1e3`. Anything else counts as zero. */
export function parseQuantity(text: string | undefined): number {
  const [, digits, unit = ""] =
    /^\+?([\d.]+(?:[eE][-+]?\d+)?)([numkMGTPE]|[KMGTPE]i)?$/.exec(text ?? "") ?? [];
  const scale = unit.endsWith("i")
    ? 1024 ** ("KMGTPE".indexOf(unit.charAt(0)) + 1)
    : 1000 ** (DECIMAL_POWERS[unit] ?? 0);
  return Number(digits) * scale || 0;
}

/** What a node offers to pods, or undefined when it takes none. */
export function roomOn(node: KubeObject): Amounts | undefined {
  const ready = recordsAt(node, "status", "conditions").some(
    ({ type, status }) => type === "Ready" && status === "True",
  );
  if (!ready || valueAt(node, "spec", "unschedulable") === true) return undefined;
  const amount = (name: string): number => parseQuantity(stringAt(node, "status", "allocatable", name));
  return {
    cpuMillis: Math.round(amount("cpu") * 1000),
    memoryMiB: Math.floor(amount("memory") / 2 ** 20),
    pods: Math.floor(amount("pods")),
  };
}

interface SlimNode extends KubeObject {
  room?: Amounts;
}

/** What this member tells the hub about itself. */
export class Facts extends EventEmitter<{ change: [] }> {
  readonly #nodes: WatchCache<SlimNode>;
  #version: string;
  #guardProblem: string | undefined;

  constructor(client: KubeClient, version: string, log: Log, signal: AbortSignal) {
    super();
    this.#version = version;
    this.#nodes = new WatchCache<SlimNode>(client, NODES, {
      log,
      signal,
      keep: (node) => {
        const { name, uid, resourceVersion } = node.metadata;
        const room = roomOn(node);
        return (
          room && {
            apiVersion: node.apiVersion,
            kind: node.kind,
            metadata: { name, uid, resourceVersion },
            room,
          }
        );
      },
      onState: () => this.emit("change"),
    });
    this.#nodes.onChange(({ before, after }) => {
      if (!sameJson(before?.room, after?.room)) this.emit("change");
    });
    // An upgrade of the control plane changes no object that could be watched.
    const checks = new WorkQueue({
      signal,
      onError: (_key, error) => log.debug(`cannot read the cluster's version: ${messageOf(error)}`),
      reconcile: async (key) => {
        this.#version = await supportedVersion(client);
        this.emit("change");
        checks.addAfter(key, VERSION_CHECK_MS);
      },
    });
    checks.add("version");
  }

  setGuardProblem(problem: string | undefined): void {
    this.#guardProblem = problem && truncate(problem, 1000);
    this.emit("change");
  }

  /** Undefined while the nodes are being counted. */
  message(): ToHub | undefined {
    if (!this.#nodes.synced && this.#nodes.failure === undefined) return undefined;
    const total = (name: keyof Amounts): number =>
      this.#nodes.values().reduce((sum, { room }) => sum + (room?.[name] ?? 0), 0);
    const facts: MemberFacts = {
      kubernetesVersion: truncate(this.#version, 128),
      agentVersion: VERSION,
      nodes: this.#nodes.size,
      capacity: { cpuMillis: total("cpuMillis"), memoryMiB: total("memoryMiB"), pods: total("pods") },
    };
    return { type: "facts", facts, guardProblem: this.#guardProblem };
  }
}
