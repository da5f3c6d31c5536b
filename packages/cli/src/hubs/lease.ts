import { HUB_LEASE } from "@fleetward/shared/api/names";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { LEASES, type Lease } from "@fleetward/shared/kube/resource";
import { pollUntil } from "@fleetward/shared/runtime/time";

/** Longer than a leader waits between renewals. */
const RENEWAL_MS = 6000;

/** The hub replica that holds a fresh Lease, if one does. */
export async function currentLeader(client: KubeClient, namespace: string): Promise<string | undefined> {
  const read = async (): Promise<Lease["spec"]> =>
    (await client.get(LEASES, { name: HUB_LEASE, namespace }))?.spec;
  const { holderIdentity, renewTime, leaseDurationSeconds = 0 } = (await read()) ?? {};
  if (!holderIdentity) return undefined;
  if (Math.abs(Date.now() - Date.parse(renewTime ?? "")) < leaseDurationSeconds * 1000) return holderIdentity;
  // This machine's clock may be wrong, so a Lease that looks old is watched for a renewal.
  const renewed = await pollUntil(async () => (await read())?.renewTime !== renewTime, RENEWAL_MS);
  return renewed ? holderIdentity : undefined;
}
