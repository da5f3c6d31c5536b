import type { KubeObject } from "@fleetward/shared/kube/resource";
import { hub, spare, type Site } from "./fleet.ts";
import { configMap, placement } from "./objects.ts";
import { ready } from "./steps.ts";
import { uniqueName } from "./test.ts";

/** Proves a member's link by sending a new value through it, and gives the object that carried it. */
export async function reaches(ns: string, site: Site = spare): Promise<KubeObject> {
  const probe = configMap(ns, "probe", { value: uniqueName() });
  const app = placement(ns, { clusters: { names: [site.name] } });
  await hub.apply(probe, app);
  await site.sees(probe, { data: probe.data });
  await ready(app);
  return probe;
}
