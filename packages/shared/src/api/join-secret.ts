import { hash } from "node:crypto";
import * as z from "zod";
import { parseAs } from "../data/json.ts";
import { encodeSecretData, secretValue, type DataObject } from "../kube/resource.ts";
import { LABEL } from "./names.ts";

const PREFIX = "fleetward-token-";
const COMPONENT = "join-token";

export const JOIN_SECRET_SELECTOR = `${LABEL.component}=${COMPONENT}`;

/** The data key `terms`, which the command writes. */
const terms = z.object({
  /** The name that a member must join under, with `*` and `?` as wildcards. */
  name: z.string().min(1),
  hash: z.string().min(1),
  expires: z.iso.datetime({ offset: true }),
  uses: z.int().min(1),
  labels: z.record(z.string(), z.string()),
  /** It admits declared members, also by a wildcard, and no others. */
  declared: z.boolean().optional(),
});

/**
 * A Secret with the data key `token` instead holds terms without a name, and admits any. The keys differ so
 * that a hub which does not check names refuses a named token, and does not admit everyone with it.
 */
const namelessTerms = terms.omit({ name: true }).transform((rest) => ({ name: "*", ...rest }));

/** An item of the data key `usedBy`, which the hub writes. */
const tokenUse = z.object({ name: z.string(), publicKey: z.string(), joined: z.boolean() });
export type TokenUse = z.infer<typeof tokenUse>;

export type TokenTerms = z.infer<typeof terms>;

export interface StoredToken extends TokenTerms {
  id: string;
  usedBy: TokenUse[];
}

export function joinSecretName(id: string): string {
  return PREFIX + id;
}

/** A token's secret is 256 random bits, so a plain hash is as good as a slow one. */
export function hashSecret(secret: string): string {
  return hash("sha256", secret, "hex");
}

/** The Secret that stores a new token. */
export function joinSecret(id: string, namespace: string, token: TokenTerms): DataObject {
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: joinSecretName(id), namespace, labels: { [LABEL.component]: COMPONENT } },
    data: encodeSecretData({ terms: JSON.stringify(token) }),
  };
}

/** The token that a Secret stores, or undefined if it is malformed or stores none. */
export function readJoinSecret(secret: DataObject): StoredToken | undefined {
  const { name, labels } = secret.metadata;
  if (!name.startsWith(PREFIX) || labels?.[LABEL.component] !== COMPONENT) return undefined;
  const named = secretValue(secret, "terms");
  const token =
    named === undefined ? parseAs(namelessTerms, secretValue(secret, "token") ?? "") : parseAs(terms, named);
  const usedBy = parseAs(z.array(tokenUse), secretValue(secret, "usedBy") ?? "[]");
  return token && usedBy && { id: name.slice(PREFIX.length), ...token, usedBy };
}
