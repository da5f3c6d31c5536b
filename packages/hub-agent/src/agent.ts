import { setMaxListeners } from "node:events";
import { isIPv6, type AddressInfo, type Server } from "node:net";
import { hostname } from "node:os";
import type { InventorySettings } from "@fleetward/shared/api/inventory";
import { RealChartTools } from "@fleetward/shared/charts/real-tools";
import { connectKube } from "@fleetward/shared/connection/connect";
import type { ClusterFlags } from "@fleetward/shared/connection/kubeconfig";
import { agentClock as clock } from "@fleetward/shared/runtime/clock";
import { listenOn, serveHealth } from "@fleetward/shared/runtime/health-server";
import type { Log } from "@fleetward/shared/runtime/log";
import { countApiRequest, gauge } from "@fleetward/shared/runtime/metrics";
import { Lobby } from "./edge/gateway/lobby.ts";
import { Gateway } from "./edge/gateway/server.ts";
import { keepServing } from "./edge/identity/serving.ts";
import { FrontDoor } from "./edge/leadership/front-door.ts";
import { Access } from "./inventory/api/access.ts";
import { InventoryApi } from "./inventory/api/server.ts";
import { Inventory } from "./inventory/inventory.ts";
import { Replica, type ReplicaOptions } from "./replica.ts";
import { MembersApi } from "./streams/api.ts";
import { Switchboard } from "./streams/switchboard.ts";

const isLeader = gauge("leader", "1 on the hub replica that leads.");
const unauthenticated = gauge(
  "unauthenticated_connections",
  "Connections that have yet to show a credential.",
);

export interface HubOptions extends Omit<ReplicaOptions, "chartTools"> {
  cluster: ClusterFlags;
  log: Log;
  listen: string;
  /** The host at which other replicas reach this one. */
  advertise?: string | undefined;
  healthListen: string;
  inventory: InventorySettings;
  signal: AbortSignal;
}

function advertisedAddress(server: Server, advertise: string | undefined): string {
  const { address, port } = server.address() as AddressInfo;
  const host = advertise ?? (["0.0.0.0", "::"].includes(address) ? hostname() : address);
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Runs the hub agent on real ports until the signal is aborted. A replica that does not lead relays to the one that does. */
export async function runHub(options: HubOptions): Promise<void> {
  const failed = new AbortController();
  const signal = AbortSignal.any([options.signal, failed.signal]);
  setMaxListeners(0, signal);
  const lobby = new Lobby(clock);
  const replica: Replica<Server> = new Replica(
    {
      clock,
      log: options.log,
      signal,
      connect: (transport) => connectKube(options.cluster, { ...transport, onResponse: countApiRequest }),
      async listen() {
        const door = new FrontDoor({ clock, signal }, () => replica.gateway ?? replica.leaderAddress, lobby);
        await listenOn(door.server, options.listen);
        const address = advertisedAddress(door.server, options.advertise);
        return { identity: `${hostname()}_${address}`, address };
      },
      async serve(ports, leader) {
        const store = new Inventory(ports, leader, leader.identity.id, options.inventory);
        const access = new Access(ports, options.namespace);
        const inventory = new InventoryApi(ports, leader, store, access);
        const switchboard = new Switchboard(ports, leader.links);
        const members = new MembersApi(ports, { members: leader.members, access, inventory, switchboard });
        const gateway = new Gateway(
          ports,
          { routes: leader.routes, readers: [inventory, members], switchboard },
          lobby,
        );
        await keepServing(ports, leader.identity, options, (serving) => gateway.use(serving));
        return gateway.server;
      },
    },
    { ...options, chartTools: new RealChartTools() },
  );
  isLeader(() => Number(replica.gateway !== undefined), signal);
  unauthenticated(() => lobby.size, signal);
  try {
    await serveHealth({ address: options.healthListen, notReady: () => replica.problem, signal });
    await replica.run();
  } catch (error) {
    if (!options.signal.aborted) throw error;
  } finally {
    failed.abort();
  }
}
