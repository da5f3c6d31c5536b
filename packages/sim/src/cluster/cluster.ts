import { GUARD_PROBE, MEMBER_GUARD } from "@fleetward/shared/guard/member-guard";
import { liftsIn } from "@fleetward/shared/guard/unlocked";
import { collectionPath, CONFIG_MAPS, POLICIES, POLICY_BINDINGS } from "@fleetward/shared/kube/resource";
import type { Call } from "@fleetward/shared/kube/transport";
import type { Clock } from "@fleetward/shared/runtime/clock";
import { collectionOf } from "../api/kinds.ts";
import { refusal } from "../api/refusal.ts";
import { ModelApi } from "../api/server.ts";
import { startControllers } from "./controllers.ts";
import { Direct } from "./direct.ts";
import { NODES } from "./statuses.ts";

const ROOM = { cpu: "8", memory: "32Gi", pods: "110" };

/** A model API server, with stand-ins for what else a cluster has. */
export class Cluster {
  readonly name: string;
  readonly api: ModelApi;
  readonly direct: Direct;
  /** For each fault that lasts, the namespaces in which no pod starts. */
  readonly #sick = new Set<readonly string[]>();
  readonly #reconcileAll: () => void;
  #down = new AbortController();

  constructor(name: string, clock: Clock, namespace: string) {
    this.name = name;
    this.api = new ModelApi(clock);
    this.direct = new Direct(this.api, clock);
    const { direct } = this;
    const isSick = (namespace = ""): boolean => this.#sick.values().some((some) => some.includes(namespace));
    this.#reconcileAll = startControllers(direct, clock, isSick);
    for (const name of ["default", "kube-system", namespace])
      direct.create("namespaces", { metadata: { name } });
    const status = { capacity: ROOM, allocatable: ROOM, conditions: [{ type: "Ready", status: "True" }] };
    for (let n = 1; n <= NODES; n++) direct.create("nodes", { metadata: { name: `simulated-${n}` }, status });
  }

  /** Aborted while the API server is stopped. */
  get down(): AbortSignal {
    return this.#down.signal;
  }

  stopApiServer(): void {
    this.#down.abort();
  }

  startApiServer(): void {
    if (this.down.aborted) this.#down = new AbortController();
  }

  /** Has the Deployments of some namespaces lose their pods, whatever their spec. Gives the function that ends that. */
  breakPods(namespaces: readonly string[]): () => void {
    const fault = [...namespaces];
    this.#sick.add(fault);
    this.#reconcileAll();
    return () => {
      this.#sick.delete(fault);
      this.#reconcileAll();
    };
  }

  answer(call: Call, user: string): unknown {
    // A member agent applies nothing until its guard denies this probe. The guard has no other effect here.
    const isProbe =
      call.path === collectionPath(CONFIG_MAPS, GUARD_PROBE.namespace) &&
      call.body?.includes(GUARD_PROBE.name);
    if (isProbe && this.api.store.get(collectionOf(POLICY_BINDINGS), { name: MEMBER_GUARD }))
      throw refusal(
        "Forbidden",
        `ValidatingAdmissionPolicy '${MEMBER_GUARD}' denied request${this.#lifts()}`,
      );
    return this.api.answer(call, user);
  }

  #lifts(): string {
    const lifts = liftsIn(this.api.store.get(collectionOf(POLICIES), { name: MEMBER_GUARD })) ?? [];
    return `; unlocked: [${Array.from(lifts, (lift) => lift.join("=")).join()}]`;
  }
}
