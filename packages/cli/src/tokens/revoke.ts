import { findHubInfo } from "@fleetward/shared/api/hub-info";
import { joinSecretName } from "@fleetward/shared/api/join-secret";
import { UserError } from "@fleetward/shared/errors";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { SECRETS } from "@fleetward/shared/kube/resource";
import { decodeToken } from "@fleetward/shared/link/join-token";
import { joinRequest } from "@fleetward/shared/link/routes";
import { print } from "../terminal/output.ts";

/** The id in an id or in a whole token. */
export function tokenId(text: string): string | undefined {
  try {
    return joinRequest.shape.tokenId.safeParse(text.trim()).data ?? decodeToken(text).id;
  } catch {
    return undefined;
  }
}

export async function revokeToken(client: KubeClient, id: string, hubNamespace?: string): Promise<void> {
  const { namespace } = await findHubInfo(client, hubNamespace);
  if (!(await client.delete(SECRETS, { namespace, name: joinSecretName(id) }))) {
    throw new UserError(`this hub has no token ${id}; see \`fleetward token list\``);
  }
  print([`Revoked ${id}.`]);
}
