import { setTimeout as sleep } from "node:timers/promises";
import { connectKube } from "@fleetward/shared/connection/connect";
import { NODES, PODS, SERVICES, type KubeObject, type Resource } from "@fleetward/shared/kube/resource";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { createLog } from "@fleetward/shared/runtime/log";
import { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import { Agent } from "../agents/agent.ts";
import { HOOK_LABEL, serveUninstalls } from "../agents/uninstall.ts";
import { Cluster } from "../control-plane/cluster.ts";
import { control, MANAGER, type Context } from "../control-plane/control.ts";
import { Layout } from "../layout/layout.ts";
import { serveLogs } from "./kubelet.ts";
import { advertiseKubelet } from "./node.ts";
import { advancePod, type Pod } from "./pods.ts";

interface Service extends KubeObject {
  spec: { type?: string; clusterIP?: string };
  status?: { loadBalancer?: { ingress?: unknown[] } };
}

/** Stands in for the scheduler, kubelets and load balancers of each cluster with nodes, while the sandbox lasts. */
export async function runSimulator(dir: string): Promise<void> {
  const layout = new Layout(dir);
  const log = createLog("simulator", "info");
  const stop = new AbortController();
  const watched = new Set<string>();
  const served = new Set<string>();
  try {
    do {
      for (const record of layout.read().clusters) {
        const cluster = new Cluster(layout, record);
        // A cluster is recorded before it has started.
        if (!record.hasNodes && !watched.has(record.name) && !cluster.controllerManager.running) continue;
        const context = (): Context => ({
          client: connectKube({ kubeconfig: cluster.mastersKubeconfig }),
          clock: systemClock,
          log: log.child({ cluster: record.name }),
          // A signal for each cluster keeps the listeners on any one signal few.
          signal: AbortSignal.any([stop.signal]),
        });
        if (!watched.has(record.name)) serveUninstalls(new Agent(layout, cluster), context());
        watched.add(record.name);
        if (!record.hasNodes || served.has(record.name)) continue;
        served.add(record.name);
        await simulate(context());
      }
      await sleep(250);
    } while (layout.exists);
  } finally {
    stop.abort();
  }
}

async function simulate(context: Context): Promise<void> {
  const { client } = context;
  const port = await serveLogs(context);
  control(context, { resource: NODES }, (node) => advertiseKubelet(client, node, port));
  const nodes = new WatchCache(client, NODES, context);
  const revisitPods = control(context, { resource: PODS as Resource<Pod> }, async (pod) => {
    if (pod.metadata.labels?.[HOOK_LABEL.key] === HOOK_LABEL.value) return;
    const names = Array.from(nodes.values(), (node) => node.metadata.name);
    await advancePod(client, pod, names);
  });
  nodes.onChange(revisitPods);

  control(context, { resource: SERVICES as Resource<Service> }, async ({ metadata, spec, status }) => {
    if (spec.type !== "LoadBalancer" || status?.loadBalancer?.ingress?.length) return;
    // 192.0.2.0/24 is reserved for documentation, so nothing answers there.
    const ip = `192.0.2.${(Number(spec.clusterIP?.split(".").at(-1)) % 254) + 1}`;
    await client.applyStatus(SERVICES, metadata, { loadBalancer: { ingress: [{ ip }] } }, MANAGER);
  });
}
