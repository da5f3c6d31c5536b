import { ensureCrds } from "@fleetward/shared/api/install-crds";
import { hubGuards } from "@fleetward/shared/guard/hub-guards";
import { keepGuard } from "@fleetward/shared/guard/keeper";
import type { Exemptions } from "@fleetward/shared/guard/policy";
import { KubeClient } from "@fleetward/shared/kube/client";
import { ownUsername, supportedVersion } from "@fleetward/shared/kube/cluster-facts";
import type { ClusterFlags } from "@fleetward/shared/kube/kubeconfig";
import { LiveCatalog } from "@fleetward/shared/kube/live-catalog";
import { listenOn, serveHealth } from "@fleetward/shared/runtime/health-server";
import type { Log } from "@fleetward/shared/runtime/log";
import { whenAborted } from "@fleetward/shared/runtime/time";
import { VERSION } from "@fleetward/shared/version";
import { HubContext } from "./context.ts";
import { Deliveries } from "./delivery/deliveries.ts";
import { Links } from "./gateway/links.ts";
import { Gateway } from "./gateway/server.ts";
import { ensureIdentity } from "./identity/authority.ts";
import { keepServing, type ServingOptions } from "./identity/serving.ts";
import { Targets } from "./rendering/targets.ts";
import { Scheduler } from "./scheduling/scheduler.ts";
import { Selections } from "./selection/selections.ts";
import { Reporter } from "./status/reporter.ts";

export interface HubOptions extends ServingOptions {
  cluster: ClusterFlags;
  namespace: string;
  listen: string;
  healthListen: string;
  installCrds: boolean;
  exemptions: Exemptions;
  log: Log;
  signal: AbortSignal;
}

async function start(client: KubeClient, options: HubOptions): Promise<void> {
  const { namespace, exemptions, log, signal } = options;
  await supportedVersion(client);
  await ensureCrds(client, "hub", options.installCrds);
  const users = [await ownUsername(client), ...exemptions.users];
  for (const guard of hubGuards({ ...exemptions, users }, namespace))
    await keepGuard(guard, { client, log, signal });
  const identity = await ensureIdentity(client, namespace);
  const catalog = await LiveCatalog.start(client, log, signal);
  const hub = new HubContext(client, namespace, log, signal);
  await hub.synced();
  signal.throwIfAborted();

  const selections = new Selections(hub, catalog);
  const scheduler = new Scheduler(hub);
  const targets = new Targets(hub, selections, identity.salt);
  const deliveries = new Deliveries(hub, { catalog, selections, scheduler, targets });
  new Reporter(hub, { selections, scheduler, deliveries });
  const gateway = new Gateway(hub, identity.id, new Links(hub, deliveries));
  await keepServing(hub, identity, options, (serving) => gateway.use(serving));
  await listenOn(gateway.server, options.listen);
}

/** Runs the hub agent until the signal is aborted. */
export async function runHub(options: HubOptions): Promise<void> {
  const failed = new AbortController();
  const signal = AbortSignal.any([options.signal, failed.signal]);
  const client = new KubeClient(options.cluster, { signal });
  let ready = false;
  try {
    await serveHealth({
      address: options.healthListen,
      notReady: () => (ready ? undefined : "starting"),
      signal,
    });
    await start(client, { ...options, signal });
    ready = true;
    options.log.info({ version: VERSION, listen: options.listen }, "the hub agent is ready");
    await whenAborted(signal);
  } catch (error) {
    if (!options.signal.aborted) throw error;
  } finally {
    failed.abort();
  }
}
