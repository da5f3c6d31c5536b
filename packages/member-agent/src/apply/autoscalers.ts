import { Index } from "@fleetward/shared/data/index";
import { recordAt, stringAt } from "@fleetward/shared/data/json";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { kindKey, kindOfKey, objectKey } from "@fleetward/shared/kube/object-key";
import { groupOf, type KubeObject, type Resource } from "@fleetward/shared/kube/resource";
import { WatchCache } from "@fleetward/shared/kube/watch-cache";
import type { Log } from "@fleetward/shared/runtime/log";
import { intentOf } from "../bindings/claim.ts";
import type { Ledger } from "../bindings/ledger.ts";
import { wantsObject } from "./plan.ts";

const AUTOSCALERS: Resource = {
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  plural: "horizontalpodautoscalers",
  namespaced: true,
};

export interface AutoscalersOptions {
  client: KubeClient;
  ledger: Ledger;
  log: Log;
  signal: AbortSignal;
  /** Told the key of an object that has gained or lost an autoscaler. */
  onTarget: (key: string) => void;
}

function targetOf(autoscaler: KubeObject | undefined): string | undefined {
  if (!autoscaler) return undefined;
  const part = (name: string): string => stringAt(autoscaler, "spec", "scaleTargetRef", name) ?? "";
  return `${groupOf(part("apiVersion"))}/${part("kind")}/${autoscaler.metadata.namespace}/${part("name")}`;
}

function slim(object: KubeObject): KubeObject {
  const { name, namespace, uid, resourceVersion } = object.metadata;
  return {
    apiVersion: object.apiVersion,
    kind: object.kind,
    metadata: { name, namespace, uid, resourceVersion },
    spec: { scaleTargetRef: recordAt(object, "spec", "scaleTargetRef") },
  };
}

/** Which objects a HorizontalPodAutoscaler targets, be it on the cluster or still to be placed. */
export class Autoscalers {
  readonly #options: AutoscalersOptions;
  readonly #cache: WatchCache;
  readonly #targets = new Map<string, string>();
  readonly #byTarget = new Index<string>();

  constructor(options: AutoscalersOptions) {
    const { client, ledger, log, signal } = options;
    this.#options = options;
    this.#cache = new WatchCache(client, AUTOSCALERS, { log, signal, keep: slim });
    this.#cache.onChange(({ key, after }) => this.#aim(`live ${key}`, targetOf(after)));
    ledger.on("object", (key) => {
      if (kindOfKey(key) !== kindKey(AUTOSCALERS)) return;
      const wanting = ledger.slots.get(key)?.claims.values().map(intentOf).find(wantsObject);
      this.#aim(`placed ${key}`, targetOf(wanting?.delivered?.manifest));
    });
  }

  targets(object: KubeObject): boolean {
    return this.#byTarget.get(objectKey(object)).size > 0;
  }

  /** Asks the server, since a new autoscaler can act before the watch has shown it. */
  async refresh(namespace: string): Promise<void> {
    for (const object of await this.#options.client.list(AUTOSCALERS, { namespace }))
      this.#cache.observe(object);
  }

  #aim(autoscaler: string, target: string | undefined): void {
    const before = this.#targets.get(autoscaler);
    if (before === target) return;
    if (target) this.#targets.set(autoscaler, target);
    else this.#targets.delete(autoscaler);
    for (const key of [before, target]) {
      if (!key) continue;
      this.#byTarget.set(key, autoscaler, key === target);
      this.#options.onTarget(key);
    }
  }
}
