import { numberAt } from "@fleetward/shared/data/json";
import { unless } from "@fleetward/shared/kube/api-error";
import type { Body, KubeClient } from "@fleetward/shared/kube/client";
import { NODES, type KubeObject } from "@fleetward/shared/kube/resource";
import { MANAGER } from "../control-plane/control.ts";

const NODES_PER_MEMBER = 2;
const RESOURCES = { cpu: "8", memory: "32Gi", pods: "110" };

/** A Ready node. It has no address until the simulator serves its logs. */
function simulatedNode(name: string): Body {
  const now = new Date().toISOString();
  const ready = {
    type: "Ready",
    status: "True",
    reason: "Simulated",
    message: "This node runs no containers.",
  };
  return {
    metadata: { name, labels: { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux" } },
    status: {
      capacity: RESOURCES,
      allocatable: RESOURCES,
      conditions: [{ ...ready, lastHeartbeatTime: now, lastTransitionTime: now }],
    },
  };
}

export async function registerNodes(client: KubeClient): Promise<void> {
  for (let n = 1; n <= NODES_PER_MEMBER; n++) await client.create(NODES, simulatedNode(`simulated-${n}`));
}

/** Sends the API server to this loopback port for a simulated node's logs. */
export async function advertiseKubelet(client: KubeClient, node: KubeObject, port: number): Promise<void> {
  const present = numberAt(node, "status", "daemonEndpoints", "kubeletEndpoint", "Port");
  if (!node.metadata.name.startsWith("simulated-") || present === port) return;
  const addresses = [{ type: "Hostname", address: "127.0.0.1" }];
  const status = { addresses, daemonEndpoints: { kubeletEndpoint: { Port: port } } };
  await unless([404], client.applyStatus(NODES, node.metadata, status, MANAGER));
}
