import { labelConflict } from "@fleetward/shared/api/declared-member";
import { findHubInfo } from "@fleetward/shared/api/hub-info";
import {
  hashSecret,
  JOIN_SECRET_SELECTOR,
  joinSecret,
  joinSecretName,
  readJoinSecret,
  type StoredToken,
} from "@fleetward/shared/api/join-secret";
import { matchesGlob } from "@fleetward/shared/api/matching";
import { hasJoined, MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { MANAGER } from "@fleetward/shared/api/names";
import { sortedBy } from "@fleetward/shared/data/order";
import { counted } from "@fleetward/shared/data/plural";
import { UserError } from "@fleetward/shared/errors";
import { unless } from "@fleetward/shared/kube/api-error";
import { nameKey, SECRETS } from "@fleetward/shared/kube/resource";
import { decodeToken, encodeToken } from "@fleetward/shared/link/join-token";
import { joinRequest } from "@fleetward/shared/link/routes";
import { systemClock } from "@fleetward/shared/runtime/clock";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { timestamp } from "@fleetward/shared/runtime/time";
import type { ResultFlags } from "../cluster/flags.ts";
import { print, printResult, progress } from "../terminal/output.ts";
import { fieldTable, labelList } from "../terminal/text.ts";

/** An expired token is kept this long, so that a late member is told "expired" and not "revoked". */
const KEEP_EXPIRED_MS = 7 * 86_400_000;

interface CreateFlags extends ResultFlags {
  name: string;
  address?: string;
  ttl: number;
  uses: number;
  label?: Record<string, string>;
  declared?: boolean;
  systemTrust?: boolean;
}

async function pruneExpired(kube: Kube, namespace: string): Promise<void> {
  for (const secret of await kube.list(SECRETS, { namespace, labelSelector: JOIN_SECRET_SELECTOR })) {
    const token = readJoinSecret(secret);
    if (!token || Date.parse(token.expires) + KEEP_EXPIRED_MS > systemClock.now()) continue;
    await kube.delete(SECRETS, secret.metadata, { uid: secret.metadata.uid });
  }
}

/** Says now what the hub would say at the join, as far as the caller may read the declarations. */
async function checkDeclarations(kube: Kube, { name, label = {}, declared }: CreateFlags): Promise<void> {
  const members = (await unless([403], kube.list(MEMBER_CLUSTERS))) ?? [];
  const matching = members.filter((member) => !hasJoined(member) && matchesGlob(name, member.metadata.name));
  const admitted = matching.filter(({ metadata }) => declared ?? metadata.name === name);
  const conflict = admitted.map((member) => labelConflict(label, member)).find(Boolean);
  if (conflict)
    throw new UserError(`the token ${conflict}; leave out that --label, or change the declaration`);
  if (admitted.length < matching.length)
    progress(
      `${name} matches ${counted(matching.length, "declared member")}, which only a token made with --declared admits.`,
    );
}

export async function createToken(kube: Kube, flags: CreateFlags): Promise<void> {
  const { name, ttl, uses, label: labels = {}, declared, systemTrust } = flags;
  const hub = await findHubInfo(kube, flags.namespace);
  const address = flags.address ?? hub.address;
  if (!address) {
    throw new UserError("the hub has no address that members can reach yet; pass --address HOST:PORT");
  }
  await checkDeclarations(kube, flags);
  // Someone who may only create Secrets can still make a token.
  await unless([403, 409], pruneExpired(kube, hub.namespace));

  const id = systemClock.randomBytes(5).toString("hex");
  const secret = systemClock.randomBytes(32).toString("base64url");
  const expires = new Date(systemClock.now() + ttl).toISOString();
  const stored = joinSecret(id, hub.namespace, {
    name,
    hash: hashSecret(secret),
    expires,
    uses,
    labels,
    declared,
  });
  await kube.create(SECRETS, stored, { manager: MANAGER.cli });

  const token = encodeToken({ address, pin: systemTrust ? undefined : hub.pin, id, secret });
  await printResult(flags, { token, id, name, address, expires, uses, labels, declared }, [token]);
  progress(
    `Token ${id} lets ${counted(uses, "cluster")} join as ${name} at ${address} until ${expires}. It cannot be shown again.`,
  );
}

interface TokenSummary extends Pick<StoredToken, "id" | "name" | "expires" | "uses" | "labels" | "declared"> {
  state: "Active" | "Used" | "Expired";
  usedBy: string[];
}

/** What may be shown of a token. */
export function summarise(token: StoredToken, now: number): TokenSummary {
  const { id, name, expires, uses, labels, declared, usedBy } = token;
  const unused = Date.parse(expires) <= now ? "Expired" : "Active";
  const state = usedBy.length >= uses ? "Used" : unused;
  return {
    id,
    name,
    state,
    expires,
    uses,
    usedBy: usedBy.map((use) => use.name),
    labels,
    ...(declared && { declared }),
  };
}

export async function listTokens(kube: Kube, flags: ResultFlags): Promise<void> {
  const { namespace } = await findHubInfo(kube, flags.namespace);
  const found: TokenSummary[] = [];
  for (const secret of await kube.list(SECRETS, { namespace, labelSelector: JOIN_SECRET_SELECTOR })) {
    const token = readJoinSecret(secret);
    if (token) found.push(summarise(token, systemClock.now()));
    else progress(`The Secret ${nameKey(secret.metadata)} is malformed and lets nobody join; delete it.`);
  }
  const tokens = sortedBy(found, ({ expires, id }) => `${expires} ${id}`);
  const rows = tokens.map((token) => ({
    ...token,
    name: token.declared ? `${token.name} (declared)` : token.name,
    expires: timestamp(Date.parse(token.expires)),
    uses: `${token.usedBy.length}/${token.uses}`,
    "used-by": token.usedBy.join(","),
    labels: labelList(token.labels),
  }));
  await printResult(
    flags,
    tokens,
    fieldTable(rows, ["id", "name", "state", "expires", "uses", "used-by", "labels"]),
  );
  if (rows.length === 0)
    progress("There are no join tokens. `fleetward token create --name NAME` makes one.");
}

/** The id in an id or in a whole token. */
export function tokenId(text: string): string | undefined {
  try {
    return joinRequest.shape.tokenId.safeParse(text.trim()).data ?? decodeToken(text).id;
  } catch {
    return undefined;
  }
}

export async function revokeToken(kube: Kube, id: string, hubNamespace?: string): Promise<void> {
  const { namespace } = await findHubInfo(kube, hubNamespace);
  if (!(await kube.delete(SECRETS, { namespace, name: joinSecretName(id) }))) {
    throw new UserError(`this hub has no token ${id}; see \`fleetward token list\``);
  }
  print([`Revoked ${id}.`]);
}
