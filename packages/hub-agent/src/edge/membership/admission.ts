import { timingSafeEqual } from "node:crypto";
import { labelConflict } from "@fleetward/shared/api/declared-member";
import {
  hashSecret,
  readJoinSecret,
  type StoredToken,
  type TokenUse,
} from "@fleetward/shared/api/join-secret";
import { matchesGlob } from "@fleetward/shared/api/matching";
import { hasJoined, type MemberCluster } from "@fleetward/shared/api/member-cluster";
import type { DataObject } from "@fleetward/shared/kube/resource";
import { REFUSAL, type JoinRequest } from "@fleetward/shared/link/routes";
import { Refusal } from "./refusal.ts";

export interface Admission {
  /** The token's uses by other members. */
  others: TokenUse[];
  /** Its use by this one, if the join was tried before. */
  earlier: TokenUse | undefined;
  /** Whether the member exists already, with this key. */
  repeated: boolean;
}

function badToken(reason: string, { tokenId, name }: JoinRequest, cause: string): Refusal {
  return new Refusal(
    401,
    reason,
    `the join token ${tokenId} ${cause}; make a new one with \`fleetward token create --name ${name}\``,
  );
}

function sameText(a: string, b: string): boolean {
  const [left, right] = [Buffer.from(a), Buffer.from(b)];
  return left.length === right.length && timingSafeEqual(left, right);
}

/** Throws a refusal unless the request has the secret of the token in this Secret. */
export function checkToken(
  request: JoinRequest,
  secret: DataObject | undefined,
): { secret: DataObject; token: StoredToken } {
  const token = secret && readJoinSecret(secret);
  if (!secret || !token)
    throw badToken(REFUSAL.tokenRevoked, request, "was revoked, or is unknown to this hub");
  if (!sameText(token.hash, hashSecret(request.secret)))
    throw badToken(REFUSAL.tokenInvalid, request, "has the wrong secret");
  return { secret, token };
}

/** Why a member cannot join under its name, if it cannot. */
function nameClash(
  { name, clusterId }: JoinRequest,
  existing: MemberCluster | undefined,
  members: IteratorObject<MemberCluster>,
): string | undefined {
  const free = (taken: string): string => `run \`fleetward member remove ${taken}\` on the hub`;
  const isTaken = hasJoined(existing);
  if (isTaken && existing.spec.clusterId !== clusterId)
    return `the name ${name} is taken by another cluster; choose another name or, if that cluster is gone, ${free(name)}`;
  // Any caller can claim a cluster id, so a matching id does not let it replace the member's key.
  if (existing?.metadata.deletionTimestamp)
    return `the MemberCluster ${name} is being deleted; wait until it has gone, or remove its finalizers`;
  const earlier = isTaken ? name : members.find(({ spec }) => spec.clusterId === clusterId)?.metadata.name;
  return earlier && `this cluster is already the member ${earlier}, with another key; ${free(earlier)}`;
}

/**
 * Why a token may not take a name that no cluster has, if it may not. A declaration's labels decide which Secrets the
 * member gets, so they go only to a token whose maker chose that member, or chose declared members.
 */
function declarationClash(
  token: StoredToken,
  name: string,
  declared: MemberCluster | undefined,
): string | undefined {
  if (!declared)
    return token.declared ? `is only for declared members, and ${name} is not declared` : undefined;
  if (token.name !== name && !token.declared)
    return `is for ${token.name} and was made without --declared, so it cannot take the declared member ${name}`;
  return labelConflict(token.labels, declared);
}

/** Throws a refusal unless the token admits this member. `existing` is the member that has the name now. */
export function checkAdmission(
  request: JoinRequest,
  token: StoredToken,
  existing: MemberCluster | undefined,
  members: IteratorObject<MemberCluster>,
  now: number,
): Admission {
  const { name, publicKey, clusterId } = request;
  // This comes first, so that whoever has a token learns nothing about names that are not theirs to take.
  if (!matchesGlob(token.name, name))
    throw badToken(REFUSAL.nameNotAllowed, request, `is for the name ${token.name}, not ${name}`);
  const others = token.usedBy.filter((use) => use.publicKey !== publicKey || use.name !== name);
  const earlier = token.usedBy.find((use) => !others.includes(use));
  // A join that was cut short is repeated with the same key, and costs no second use.
  if (existing?.spec.publicKey === publicKey && existing.spec.clusterId === clusterId)
    return { others, earlier, repeated: true };
  if (!(Date.parse(token.expires) > now))
    throw badToken(REFUSAL.tokenExpired, request, `expired at ${token.expires}`);
  if (earlier?.joined || others.length >= token.uses)
    throw badToken(REFUSAL.tokenUsed, request, "is already used");
  const clash = nameClash(request, existing, members);
  if (clash) throw new Refusal(409, REFUSAL.nameTaken, clash);
  const cause = declarationClash(token, name, existing);
  if (cause) throw badToken(REFUSAL.nameNotAllowed, request, cause);
  return { others, earlier, repeated: false };
}
