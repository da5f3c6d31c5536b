// The operations that the command runs on a member's cluster, with or without a running agent.
import { systemClock } from "@fleetward/shared/runtime/clock";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { httpsGateway } from "./link/https-gateway.ts";
import type { ClusterPorts } from "./link/ports.ts";
import { leave as leaveWith, type LeaveOptions, type LeaveResult } from "./membership/leave.ts";
import { rotateKey as rotateKeyWith, type Rotated } from "./membership/rotation.ts";
import { lock as lockWith, unlock as unlockWith, type Locked, type Unlocked } from "./unlock/request.ts";

export { describeMembership, type Membership } from "./membership/leave.ts";
export { placementsHere } from "./unlock/request.ts";

function portsTo(kube: Kube): ClusterPorts {
  return { kube, clock: systemClock, gateway: httpsGateway(systemClock) };
}

export function leave({
  client,
  ...options
}: Omit<LeaveOptions, keyof ClusterPorts> & { client: Kube }): Promise<LeaveResult> {
  return leaveWith({ ...options, ...portsTo(client) });
}

export function rotateKey(kube: Kube, namespace: string | undefined): Promise<Rotated> {
  return rotateKeyWith(portsTo(kube), namespace);
}

export function unlock(kube: Kube, placement: string, forMs: number): Promise<Unlocked> {
  return unlockWith(portsTo(kube), placement, forMs);
}

export function lock(kube: Kube, placement: string): Promise<Locked> {
  return lockWith(portsTo(kube), placement);
}
