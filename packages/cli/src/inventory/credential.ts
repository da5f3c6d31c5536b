import { INVENTORY_GROUP, INVENTORY_READER } from "@fleetward/shared/api/inventory-reading";
import { findHubNamespace } from "@fleetward/shared/api/hub-info";
import { stringAt } from "@fleetward/shared/data/json";
import { UserError } from "@fleetward/shared/errors";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { objectPath, parseNameKey } from "@fleetward/shared/kube/resource";

const SERVICE_ACCOUNTS = {
  apiVersion: "v1",
  kind: "ServiceAccount",
  plural: "serviceaccounts",
  namespaced: true,
};
/** The shortest that an API server grants. */
const LIFETIME_SECONDS = 600;

export interface Credential {
  token: string;
  /** When to get another, in this machine's time. Without it, the kubeconfig is asked each time. */
  renewAt?: number;
}

/** The user's own bearer token, or else a short one for a ServiceAccount, which only the inventory accepts. */
export async function inventoryCredential(client: KubeClient, serviceAccount?: string): Promise<Credential> {
  const own = serviceAccount ? undefined : await client.transport.connection.bearerToken();
  if (own) return { token: own };
  const { name, namespace = await findHubNamespace(client) } = parseNameKey(
    serviceAccount ?? INVENTORY_READER,
  );
  try {
    const answer = await client.request({
      method: "POST",
      path: `${objectPath(SERVICE_ACCOUNTS, { name, namespace })}/token`,
      body: JSON.stringify({ spec: { audiences: [INVENTORY_GROUP], expirationSeconds: LIFETIME_SECONDS } }),
    });
    return { token: stringAt(answer, "status", "token") ?? "", renewAt: Date.now() + LIFETIME_SECONDS * 500 };
  } catch (error) {
    const account = `the ServiceAccount ${namespace}/${name}`;
    if (hasStatus(error, 404))
      throw new UserError(
        `${account} does not exist; upgrade the hub chart, or name another with --service-account`,
      );
    if (!hasStatus(error, 403)) throw error;
    throw new UserError(
      `you may not create a token for ${account}; ask for the ClusterRole ${INVENTORY_READER}, or name another with --service-account`,
    );
  }
}
