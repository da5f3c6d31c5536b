import type { Duplex } from "node:stream";
import type { HubAddress, HubRequest } from "@fleetward/shared/link/hub-requests";
import type { Channel } from "@fleetward/shared/runtime/channel";
import type { Kube, Ports } from "@fleetward/shared/runtime/ports";
import type { StreamOptions } from "../streams/server.ts";

/** How a link ended. */
export interface Closed {
  code: number;
  reason: string;
}

/** The port to the hub's gateway. The hub's own refusal is thrown as a `HubRefusal`. */
export interface Gateway {
  /** The hub's CA certificate that has this pin. */
  authority(address: string, pin: string, signal: AbortSignal): Promise<string>;
  /** Gives the body of the answer. */
  post(hub: HubAddress, path: string, request: HubRequest): Promise<string>;
  /** Opens one link, and resolves when it has closed. */
  link(
    hub: HubAddress,
    bearer: string,
    signal: AbortSignal,
    onOpen: (channel: Channel) => Promise<void>,
  ): Promise<Closed>;
}

/** What it takes to speak to the hub and to the member's API server. */
export interface ClusterPorts extends Pick<Ports, "kube" | "clock"> {
  readonly gateway: Gateway;
}

/** What it takes to serve the hub's users, and what the member's admin allows them. */
export interface StreamPorts extends Pick<StreamOptions, "api" | "access"> {
  dial: (hub: HubAddress, bearer: string, id: string, signal: AbortSignal) => Promise<Duplex>;
}

/** The member agent's only ways to the outside. */
export interface MemberPorts extends Ports, ClusterPorts {
  /** Another client of the member's API server. The signal ends its requests, those under way too. */
  readonly kubeUntil: (signal: AbortSignal) => Kube;
  /** Absent in the simulator, whose members tell the hub that they serve no streams. */
  readonly streams?: StreamPorts | undefined;
}
