import { API_VERSION } from "@fleetward/shared/api/names";
import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { recordsAt } from "@fleetward/shared/data/json";
import { UserError } from "@fleetward/shared/errors";
import { unless } from "@fleetward/shared/kube/api-error";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { apiRoot } from "@fleetward/shared/kube/resource";
import { serverOf } from "./connect.ts";

export function notAHub(client: KubeClient): UserError {
  return new UserError(
    `the cluster at ${serverOf(client)} is not a Fleetward hub; choose the hub with --kubeconfig or --context`,
  );
}

/** Refuses a cluster that does not serve the hub's kinds. It asks discovery, which any user may read. */
export async function requireHub(client: KubeClient): Promise<void> {
  const served = await unless([404], client.request({ method: "GET", path: apiRoot(API_VERSION) }));
  if (recordsAt(served, "resources").some(({ name }) => name === MEMBER_CLUSTERS.plural)) return;
  throw notAHub(client);
}
