import type { Amounts, MemberFacts } from "@fleetward/shared/api/member-cluster";
import { isChart } from "@fleetward/shared/api/chart";
import { apisIn, type ServedApis } from "@fleetward/shared/api/served-apis";
import { sameJson, stringAt, valueAt } from "@fleetward/shared/data/json";
import { messageOf, truncate } from "@fleetward/shared/errors";
import { conditionOf } from "@fleetward/shared/kinds/conditions";
import { amountsOf, parseQuantity } from "@fleetward/shared/kinds/requests";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { supportedVersion } from "@fleetward/shared/kube/cluster-facts";
import { NODES, type KubeObject } from "@fleetward/shared/kube/resource";
import { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import type { ToHub } from "@fleetward/shared/link/protocol";
import type { LiveCatalog } from "@fleetward/shared/runtime/live-catalog";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { Notifier } from "@fleetward/shared/runtime/table";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import { VERSION } from "@fleetward/shared/version";
import { watchOutage } from "../objects/live-objects.ts";
import { stubOf } from "../objects/observation.ts";
import { watchPodRequests } from "./pod-requests.ts";

const VERSION_CHECK_MS = 60_000;
/** Pods come and go all the time, and each report is a write on the hub. */
const FREE_EVERY_MS = 3000;
const GATHER_MS = 100;

/** What a node offers to pods, or undefined when it takes none. */
export function roomOn(node: KubeObject): Amounts | undefined {
  if (!conditionOf(node, "Ready", "True") || valueAt(node, "spec", "unschedulable") === true)
    return undefined;
  const amount = (name: string): number => parseQuantity(stringAt(node, "status", "allocatable", name));
  return {
    cpuMillis: Math.round(amount("cpu") * 1000),
    memoryMiB: Math.floor(amount("memory") / 2 ** 20),
    pods: Math.floor(amount("pods")),
  };
}

type SlimNode = KubeObject & { room?: Amounts };

function slim(node: KubeObject): SlimNode | undefined {
  const room = roomOn(node);
  return room && { ...stubOf(node), room };
}

/** What this member tells the hub about itself. */
export interface Facts {
  changes: Notifier<void>;
  setGuardProblem(problem: string | undefined): void;
  followApis(catalog: LiveCatalog): void;
  /** Undefined while the nodes are being counted. */
  message(): ToHub | undefined;
}

export function watchFacts(ports: Ports, version: string): Facts {
  const { kube, clock, log, signal } = ports;
  const changes = new Notifier<void>(log);
  let free: Amounts | undefined;
  let apis: ServedApis | undefined;
  let freeChanged = 0;
  let guardProblem: string | undefined;
  const recounts = new WorkQueue({
    clock,
    signal,
    onError: (_key, error) => log.warn(`cannot count the free resources: ${messageOf(error)}`),
    reconcile: countFree,
  });
  const requestedOn = watchPodRequests(ports, recount);
  const watch = { clock, log, signal, keep: slim, onState: nodesChanged };
  const nodes = new WatchCache<SlimNode>(kube, NODES, watch);
  nodes.onChange(({ before, after }) => {
    if (!sameJson(before?.room, after?.room)) nodesChanged();
  });
  // An upgrade of the control plane changes no object that could be watched.
  const checks = new WorkQueue({
    clock,
    signal,
    onError: (_key, error) => log.debug(`cannot read the cluster's version: ${messageOf(error)}`),
    reconcile: async (key) => {
      version = await supportedVersion(kube);
      changes.notify();
      checks.addAfter(key, VERSION_CHECK_MS);
    },
  });
  checks.add("version");

  function capacity(): Amounts {
    return amountsOf((name) => nodes.values().reduce((sum, { room }) => sum + (room?.[name] ?? 0), 0));
  }

  function nodesChanged(): void {
    recount();
    changes.notify();
  }

  function recount(): void {
    recounts.addAfter("free", Math.max(0, freeChanged + FREE_EVERY_MS - clock.now()));
  }

  function countFree(): void {
    const taken = requestedOn((node) => nodes.get(node) !== undefined);
    if (!taken || !nodes.synced) return;
    if (clock.now() < freeChanged + FREE_EVERY_MS) return recount();
    const total = capacity();
    const left = amountsOf((name) => Math.max(0, Math.floor(total[name] - taken[name])));
    if (sameJson(left, free)) return;
    [free, freeChanged] = [left, clock.now()];
    changes.notify();
  }

  return {
    changes,
    setGuardProblem(problem) {
      guardProblem = problem && truncate(problem, 1000);
      changes.notify();
    },
    followApis(catalog) {
      const chartsOf = (crd: string): string[] => catalog.markOf(crd)?.split(",").filter(isChart) ?? [];
      const read = (): void => {
        apis = apisIn(catalog.current, chartsOf);
        changes.notify();
      };
      const gathered = new WorkQueue({ clock, signal, reconcile: read, onError: () => undefined });
      // Until the CRDs are listed, a Chart's own would pass for another's.
      void catalog.crdsListed.then(
        () => {
          catalog.onChange(() => gathered.add("apis"), signal);
          catalog.onDefinition(() => gathered.addAfter("apis", GATHER_MS), signal);
          read();
        },
        () => undefined,
      );
    },
    message() {
      if (!nodes.synced && nodes.failure === undefined) return undefined;
      const facts: MemberFacts = {
        kubernetesVersion: truncate(version, 128),
        agentVersion: VERSION,
        apis,
        nodes: nodes.size,
        capacity: capacity(),
        free,
      };
      // The watch of nodes shows whether the API server can be reached. A refusal or a throttle is an answer.
      const outage = hasStatus(nodes.failure, 403, 429) ? undefined : watchOutage(nodes, clock.now());
      return { type: "facts", facts, guardProblem, apiProblem: outage && truncate(outage, 1000) };
    },
  };
}
