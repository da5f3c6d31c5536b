import type { JsonRecord } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { hub, members } from "../harness/fleet.ts";
import { configMap, namespace, object, withMetadata } from "../harness/objects.ts";

/** One thing that users did with the release, and that must carry on after the upgrade. */
export interface Scenario {
  name: string;
  /** Its own namespace, which exists on the hub before `make`. */
  namespace: string;
  /** Sets it up while the release runs. */
  make: () => Promise<void>;
  /** Waits for the state that `make` leads to. No step of the upgrade may end that state. */
  holds: () => Promise<void>;
  /** Writes this new value on the hub and waits until it arrives. Runs after each step, and keeps `holds` true. */
  edit?: (value: string) => Promise<void>;
  /** Takes the user's next steps, once the whole fleet is upgraded. */
  finish?: () => Promise<void>;
  /** What `finish` deletes from the members, or releases there. */
  removes?: KubeObject[];
}

// The harness's builders of Fleetward's own objects follow today's API. These spell out the released one.
export function releasedObject(kind: string, id: string, spec: JsonRecord): KubeObject {
  return object("fleetward.dev/v1", kind, id, { spec });
}

export function releasedEnvelope(ns: string, name: string, ...contents: KubeObject[]): KubeObject {
  const data = Object.fromEntries(contents.map((item, i) => [`${i}.json`, JSON.stringify(item)]));
  return withMetadata(configMap(ns, name, data), { labels: { "fleetward.dev/envelope": "true" } });
}

export function releasedNamespace(name: string): KubeObject {
  return withMetadata(namespace(name), { labels: { "fleetward.dev/templates": "true" } });
}

export const BOTH_MEMBERS = { names: ["member-1", "member-2"] };

/** Runs plain `kubectl apply` on the hub, as its admin unless a kubeconfig is given. */
export async function kubectlApply(manifests: KubeObject[] | string, kubeconfig?: string): Promise<void> {
  const input =
    typeof manifests === "string"
      ? manifests
      : JSON.stringify({ apiVersion: "v1", kind: "List", items: manifests });
  await hub.cluster.kubectl(["apply", "--filename=-"], { input, kubeconfig });
}

/** Waits until both members have these objects, with the same `data` if they have any. */
export async function arrive(...objects: KubeObject[]): Promise<void> {
  for (const site of members) {
    for (const item of objects) await site.sees(item, item.data ? { data: item.data } : {});
  }
}
