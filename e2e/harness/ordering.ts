import { ANNOTATION, MANAGER } from "@fleetward/shared/api/names";
import type { JsonRecord } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { hub, member1, type Site } from "./fleet.ts";
import { object, placement, withMetadata } from "./objects.ts";
import { uniqueName } from "./test.ts";

export function annotated(base: KubeObject, annotations: Record<string, string>): KubeObject {
  return withMetadata(base, { annotations: { ...base.metadata.annotations, ...annotations } });
}

export function inWave(wave: number | string, base: KubeObject): KubeObject {
  return annotated(base, { [ANNOTATION.wave]: String(wave) });
}

export function asHook(events: string, base: KubeObject, { weight = 0, policy = "" } = {}): KubeObject {
  const policies = policy ? { "helm.sh/hook-delete-policy": policy } : undefined;
  return annotated(base, { "helm.sh/hook": events, "helm.sh/hook-weight": String(weight), ...policies });
}

/** With an image whose name contains `broken`, it does not end by itself. */
export function job(ns: string, name: string, image = "task:1", spec: JsonRecord = {}): KubeObject {
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "main", image }] } };
  return object("batch/v1", "Job", `${ns}/${name}`, { spec: { template, ...spec } });
}

/** A placement of the envelope `chart`. */
export function chartPlacement(ns: string, spec: JsonRecord = {}, name = "app"): KubeObject {
  return placement(ns, { resources: [{ kind: "ConfigMap", name: "chart" }], ...spec }, name);
}

export async function askToRetry(app: KubeObject): Promise<void> {
  await hub.patch(app, { metadata: { annotations: { [ANNOTATION.retry]: uniqueName() } } });
}

/** Gives a function that lists what an agent applies and deletes in a namespace from now on, as `+name` and `-name`. */
export function recordJournal(ns: string, site: Site = member1): () => string[] {
  const writes = site.recordWrites();
  return () =>
    writes().flatMap(({ verb, uri, dryRun, code = 200 }) => {
      const [path = "", query] = uri.split("?");
      if (dryRun || code >= 300 || !path.includes(`/namespaces/${ns}/`)) return [];
      const name = path.split("/").at(-1);
      if (verb === "delete") return `-${name}`;
      return new URLSearchParams(query).get("fieldManager") === MANAGER.objects ? `+${name}` : [];
    });
}
