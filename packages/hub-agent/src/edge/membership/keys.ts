import { MEMBER_CLUSTERS, type JoinedMember } from "@fleetward/shared/api/member-cluster";
import { MANAGER, REASON } from "@fleetward/shared/api/names";
import { stringAt } from "@fleetward/shared/data/json";
import { unless } from "@fleetward/shared/kube/api-error";
import { claimedMember, verifyAssertion } from "@fleetward/shared/link/member-key";
import { REFUSAL, ROUTE, type RotateRequest } from "@fleetward/shared/link/routes";
import type { Ports } from "@fleetward/shared/runtime/ports";
import type { Members, MembershipTables } from "../../tables/members.ts";
import { Refusal } from "./refusal.ts";

function unknownMember(): Refusal {
  return new Refusal(401, REFUSAL.unknownMember, "this hub has no member with that name and key");
}

/** The member that signed a request's bearer token. */
export async function authenticate(
  members: Members,
  hubId: string,
  authorization: string | undefined,
  now: number,
): Promise<JoinedMember> {
  const jwt = /^Bearer (\S+)$/.exec(authorization ?? "")?.[1] ?? "";
  const name = claimedMember(jwt);
  if (name === undefined)
    throw new Refusal(401, REFUSAL.unauthenticated, "the request has no member's token");
  const member = members.get(name);
  if (!member || member.metadata.deletionTimestamp) throw unknownMember();
  try {
    await verifyAssertion(jwt, member.spec.publicKey, name, hubId, now);
  } catch (error) {
    // jose checks the claims only once the signature has held.
    const claim = error instanceof Error ? stringAt(error, "claim") : undefined;
    if (claim === undefined || claim === "aud") throw unknownMember();
    throw new Refusal(
      401,
      REFUSAL.unauthenticated,
      "the member's token is out of date; check that both clusters' clocks are right",
    );
  }
  return member;
}

/** Replaces the key that a member has just authenticated with. Asking for the key that it has changes nothing. */
export async function rotateKey(
  { kube, clock }: Ports,
  { members, events }: MembershipTables,
  member: JoinedMember,
  { publicKey, proof }: RotateRequest,
): Promise<void> {
  const { name } = member.metadata;
  await verifyAssertion(proof, publicKey, name, ROUTE.rotate, clock.now()).catch(() => {
    throw new Refusal(401, REFUSAL.unauthenticated, "the proof of the member's new key is not valid");
  });
  if (member.spec.publicKey === publicKey) return;
  // The patch fails if the key has changed meanwhile, so that a replaced key cannot set a new one.
  const patch = [
    { op: "test", path: "/spec/publicKey", value: member.spec.publicKey },
    { op: "replace", path: "/spec/publicKey", value: publicKey },
  ];
  const write = kube.patch(MEMBER_CLUSTERS, { name }, patch, { manager: MANAGER.hub });
  const rotated = await unless([404, 422], write);
  const now = rotated ?? (await kube.get(MEMBER_CLUSTERS, { name }));
  members.cache.observe(now);
  if (now?.spec.publicKey !== publicKey) throw unknownMember();
  if (rotated) events.record(rotated, "Normal", REASON.keyRotated, `${name} replaced its key`);
}
