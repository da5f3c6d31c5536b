import { ANNOTATION } from "@fleetward/shared/api/names";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { expect } from "vitest";
import { member1, type Site } from "../fleet.ts";
import { deployment, envelopeOf } from "../objects.ts";
import { asHook, job } from "../ordering.ts";
import { eventually } from "../waiting.ts";

/** The envelope `chart`: the Deployment `web` in this version, and these other objects. */
export function chart(ns: string, version: number, ...others: KubeObject[]): KubeObject {
  return envelopeOf(ns, "chart", deployment(ns, "web", `shop:${version}`), ...others);
}

/** A hook Job that runs until `finish` ends it. */
export function slowHook(ns: string, name: string, events: string, policy = ""): KubeObject {
  return asHook(events, job(ns, name, "broken"), { policy });
}

/** Waits for a run of a hook that has not ended. */
export function running(hook: KubeObject, site: Site = member1): Promise<KubeObject> {
  return eventually(async () => {
    const live = await site.get(hook);
    expect(live.metadata.annotations).toHaveProperty([ANNOTATION.hookRun]);
    expect(live.status).toEqual({ active: 1 });
    return live;
  });
}

export async function finish(
  hook: KubeObject,
  type: "Complete" | "Failed",
  site: Site = member1,
): Promise<void> {
  await running(hook, site);
  const message = type === "Failed" ? "the table is locked" : undefined;
  await site.patchSubresource(hook, "status", {
    status: { conditions: [{ type, status: "True", message }] },
  });
}
