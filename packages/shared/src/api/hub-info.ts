import { UserError } from "../errors.ts";
import { unless } from "../kube/api-error.ts";
import type { KubeClient } from "../kube/client.ts";
import { CLUSTER_ROLES, CONFIG_MAPS, POLICIES } from "../kube/resource.ts";
import { ANNOTATION, HUB_GUARD, HUB_NAMESPACE, LEASE_READER } from "./names.ts";

/** The ConfigMap in which the hub agent says what a join token needs. It holds nothing secret. */
export const HUB_INFO = "fleetward-hub-info";

export interface HubInfo {
  namespace: string;
  hubId: string;
  /** Where members reach the hub. Absent while its Service has no address. */
  address?: string;
  /** The pin of the CA behind the serving certificate. Absent when members rely on their own CAs. */
  pin?: string;
}

/**
 * The hub agent's namespace. It is read from the guard, or by a tenant from the chart's role, which only an admin
 * can write: a search for the ConfigMap by label would also find one that a tenant had made.
 */
export async function findHubNamespace(client: KubeClient): Promise<string> {
  const marked =
    (await unless([403], client.get(POLICIES, { name: HUB_GUARD }))) ??
    (await unless([403], client.get(CLUSTER_ROLES, { name: LEASE_READER })));
  return marked?.metadata.annotations?.[ANNOTATION.namespace] ?? HUB_NAMESPACE;
}

export async function findHubInfo(client: KubeClient, given?: string): Promise<HubInfo> {
  const namespace = given ?? (await findHubNamespace(client));
  const { hubId, address, pin } = (await client.get(CONFIG_MAPS, { name: HUB_INFO, namespace }))?.data ?? {};
  if (!hubId) {
    throw new UserError(
      `no Fleetward hub has run in namespace ${namespace} of this cluster; install the hub chart, or choose the hub with --context and -n`,
    );
  }
  return { namespace, hubId, address, pin };
}
