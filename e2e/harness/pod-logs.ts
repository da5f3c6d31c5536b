import { LOG_ANNOTATION } from "@fleetward/sandbox/nodes/kubelet";
import { stringAt } from "@fleetward/shared/data/json";
import { PODS, type KubeObject } from "@fleetward/shared/kube/resource";
import { expect } from "vitest";
import type { Site } from "./fleet.ts";
import { eventually } from "./waiting.ts";

/** Waits for the one started pod of a `deployment` with this name and image. */
export function podOf(site: Site, namespace: string, app = "web", image = "shop:1"): Promise<KubeObject> {
  return eventually(async () => {
    const pods = (await site.client.list(PODS, { namespace, labelSelector: `app=${app}` })).filter(
      (pod) => stringAt(pod, "status", "containerStatuses", "0", "image") === image,
    );
    expect(pods).toHaveLength(1);
    return pods[0]!;
  });
}

/** Makes a simulated pod write these lines to its log. */
export async function writeLog(site: Site, pod: KubeObject, ...lines: string[]): Promise<void> {
  const before = (await site.get(pod)).metadata.annotations?.[LOG_ANNOTATION] ?? "";
  await site.exempt.patch(pod, {
    metadata: { annotations: { [LOG_ANNOTATION]: [before, ...lines].join("\n") } },
  });
}
