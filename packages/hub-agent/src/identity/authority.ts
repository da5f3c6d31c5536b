import { randomBytes } from "node:crypto";
import { LABEL, MANAGER } from "@fleetward/shared/api/names";
import { UserError } from "@fleetward/shared/errors";
import { unless } from "@fleetward/shared/kube/api-error";
import { ONLY_IF_ABSENT, type KubeClient } from "@fleetward/shared/kube/client";
import { encodeSecretData, SECRETS, secretValue, type DataObject } from "@fleetward/shared/kube/resource";
import { createAuthority, type KeyedCertificate } from "@fleetward/shared/pki/certificates";

export const IDENTITY_SECRET = "fleetward-hub-identity";
/** Members pin the CA, so it must outlast them. */
const CA_LIFETIME_MS = 50 * 365 * 86_400_000;

/** What makes a hub the same hub after a reinstall or a restore. */
export interface HubIdentity {
  id: string;
  authority: KeyedCertificate;
  /** Mixed into the digests in status, so that they cannot be used to guess a Secret. */
  salt: string;
}

export function readIdentity(secret: DataObject | undefined): HubIdentity | undefined {
  const [id, cert, key, salt] = ["id", "ca.crt", "ca.key", "salt"].map((field) => secretValue(secret, field));
  return id && cert && key && salt ? { id, authority: { cert, key }, salt } : undefined;
}

/** Reads the hub's identity, and makes one if there is none. An existing one is never replaced. */
export async function ensureIdentity(client: KubeClient, namespace: string): Promise<HubIdentity> {
  const name = { name: IDENTITY_SECRET, namespace };
  let secret = await client.get(SECRETS, name);
  if (!secret) {
    const { cert, key } = await createAuthority("Fleetward hub CA", CA_LIFETIME_MS);
    const body = {
      metadata: { ...name, resourceVersion: ONLY_IF_ABSENT, labels: { [LABEL.generated]: "true" } },
      data: encodeSecretData({
        id: crypto.randomUUID(),
        "ca.crt": cert,
        "ca.key": key,
        salt: randomBytes(16).toString("hex"),
      }),
    };
    secret =
      (await unless([409], client.apply(SECRETS, body, { manager: MANAGER.hub }))) ??
      (await client.get(SECRETS, name));
  }
  const identity = readIdentity(secret);
  if (!identity)
    throw new UserError(`the Secret ${namespace}/${IDENTITY_SECRET} is incomplete; restore it from a backup`);
  return identity;
}
