import { messageOf } from "@fleetward/shared/errors";
import { keepGuard } from "@fleetward/shared/guard/keeper";
import type { Guard } from "@fleetward/shared/guard/policy";
import { KubeClient } from "@fleetward/shared/kube/client";
import type { ClusterFlags } from "@fleetward/shared/kube/kubeconfig";
import type { Log } from "@fleetward/shared/runtime/log";
import { countApiRequest } from "@fleetward/shared/runtime/metrics";
import { backoffDelay, pause } from "@fleetward/shared/runtime/time";
import { Workloads } from "../bindings/workloads.ts";
import { keepLinked } from "../link/dialer.ts";
import { Facts } from "../link/facts.ts";
import { awaitGuard } from "./guard.ts";
import type { Credentials } from "./identity.ts";

export interface ServiceOptions {
  cluster: ClusterFlags;
  namespace: string;
  installCrds: boolean;
  kubernetesVersion: string;
  guard: Guard;
  log: Log;
  credentials: () => Credentials;
  /** Reads the identity afresh, since a watch may not yet have shown that a leave has begun. */
  stillJoined: () => Promise<boolean>;
  /** Told why the member is not ready, or undefined when it is. */
  onProblem: (problem: string | undefined) => void;
  signal: AbortSignal;
}

/** Gives undefined only when the signal is aborted. */
async function persist<T>(
  action: () => Promise<T>,
  onFailure: (cause: string) => void,
  signal: AbortSignal,
): Promise<T | undefined> {
  for (let attempt = 1; !signal.aborted; attempt++) {
    try {
      return await action();
    } catch (error) {
      if (!signal.aborted) onFailure(messageOf(error));
    }
    await pause(backoffDelay(attempt, 500, 10_000), signal);
  }
  return undefined;
}

/** All that a joined member does: guard, apply and link. It ends, and undoes nothing, when the signal is aborted. */
export async function serveHub(options: ServiceOptions): Promise<void> {
  const { guard, log, signal, onProblem } = options;
  // A client of its own, so that the signal also ends the writes that are under way.
  const client = new KubeClient(options.cluster, { signal, onResponse: countApiRequest });
  const facts = new Facts(client, options.kubernetesVersion, log, signal);
  const guarded = Promise.withResolvers<void>();
  const guardTried = Promise.withResolvers<void>();

  function onGuard(cause: string | undefined): void {
    const problem = cause && `the guard is not in force: ${cause}`;
    facts.setGuardProblem(problem);
    onProblem(problem);
    guardTried.resolve();
  }

  async function raiseGuard(): Promise<void> {
    let proven = false;
    const onRepair = (cause: string | undefined): void => {
      if (proven) onGuard(cause);
    };
    await persist(
      () => keepGuard(guard, { client, log, signal, mayWrite: options.stillJoined, onRepair }),
      onGuard,
      signal,
    );
    await persist(() => awaitGuard(client, signal), onGuard, signal);
    if (signal.aborted) return guardTried.resolve();
    proven = true;
    log.info("the guard is in force");
    onGuard(undefined);
    guarded.resolve();
  }

  async function work(): Promise<void> {
    const hub = options.credentials().hubId;
    const workloads = await persist(
      () => Workloads.start({ ...options, client, hub, guarded: guarded.promise }),
      (cause) => log.warn(`cannot discover the cluster's kinds: ${cause}`),
      signal,
    );
    // A member whose guard fails still dials, to say so. It applies nothing.
    await guardTried.promise;
    if (workloads) await keepLinked({ ...options, workloads, facts });
  }

  await Promise.all([raiseGuard(), work()]);
}
