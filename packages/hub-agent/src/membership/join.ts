import { timingSafeEqual } from "node:crypto";
import {
  hashSecret,
  joinSecretName,
  readJoinSecret,
  type StoredToken,
  type TokenUse,
} from "@fleetward/shared/api/join-secret";
import { MEMBER_CLUSTERS, type MemberCluster } from "@fleetward/shared/api/member-cluster";
import { LABEL, MANAGER, REASON } from "@fleetward/shared/api/names";
import { ONLY_IF_ABSENT } from "@fleetward/shared/kube/client";
import { encodeSecretData, SECRETS, type DataObject } from "@fleetward/shared/kube/resource";
import { verifyAssertion } from "@fleetward/shared/link/member-key";
import { REFUSAL, type JoinRequest } from "@fleetward/shared/link/routes";
import type { HubContext } from "../context.ts";
import { Refusal } from "../gateway/refusal.ts";

const NEW_TOKEN = "make a new one with `fleetward token create`";

function sameText(a: string, b: string): boolean {
  const [left, right] = [Buffer.from(a), Buffer.from(b)];
  return left.length === right.length && timingSafeEqual(left, right);
}

/** Admits members that bring a valid token. */
export class Joins {
  readonly #hub: HubContext;
  /** Joins take turns, so that two cannot both get a token's last use, or one name. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(hub: HubContext) {
    this.#hub = hub;
  }

  async join(request: JoinRequest): Promise<void> {
    await verifyAssertion(request.proof, request.publicKey, request.name, request.tokenId).catch(() => {
      throw new Refusal(
        401,
        REFUSAL.unauthenticated,
        "the proof of the member's key is not valid; check that both clusters' clocks are right",
      );
    });
    // Checked before the turn too, so that bad tokens do not queue in front of good ones.
    const { secret } = await this.#token(request);
    const admission = this.#turn.then(() => this.#admit(request));
    this.#turn = admission.catch((error: unknown) => {
      if (!(error instanceof Refusal)) return;
      const about = this.#hub.members.get(request.name) ?? secret;
      this.#hub.events.record(
        about,
        "Warning",
        REASON.joinRefused,
        `refused to join ${request.name}: ${error.message}`,
      );
    });
    await admission;
  }

  async #token(request: JoinRequest): Promise<{ secret: DataObject; token: StoredToken }> {
    const { client, namespace } = this.#hub;
    const secret = await client.get(SECRETS, { name: joinSecretName(request.tokenId), namespace });
    const token = secret && readJoinSecret(secret);
    if (!secret || !token) {
      throw new Refusal(
        401,
        REFUSAL.tokenRevoked,
        `the join token ${request.tokenId} was revoked, or is unknown to this hub; ${NEW_TOKEN}`,
      );
    }
    if (!sameText(token.hash, hashSecret(request.secret))) {
      throw new Refusal(
        401,
        REFUSAL.tokenInvalid,
        `the join token ${token.id} has the wrong secret; ${NEW_TOKEN}`,
      );
    }
    return { secret, token };
  }

  async #admit(request: JoinRequest): Promise<void> {
    const { client, members, events } = this.#hub;
    const { name, publicKey, clusterId } = request;
    const { secret, token } = await this.#token(request);
    const holder = await client.get(MEMBER_CLUSTERS, { name });
    const others = token.usedBy.filter((use) => use.publicKey !== publicKey || use.name !== name);
    const earlier = token.usedBy.find((use) => !others.includes(use));
    // A join that was cut short is repeated with the same key, and costs no second use.
    if (holder?.spec.publicKey === publicKey && holder.spec.clusterId === clusterId) {
      members.observe(holder);
      if (earlier?.joined === false)
        await this.#recordUses(secret, [...others, { ...earlier, joined: true }]);
      return;
    }
    if (!(Date.parse(token.expires) > Date.now())) {
      throw new Refusal(
        401,
        REFUSAL.tokenExpired,
        `the join token ${token.id} expired at ${token.expires}; ${NEW_TOKEN}`,
      );
    }
    if (earlier?.joined || others.length >= token.uses) {
      throw new Refusal(401, REFUSAL.tokenUsed, `the join token ${token.id} is already used; ${NEW_TOKEN}`);
    }
    this.#checkName(request, holder);
    const reserved = await this.#recordUses(secret, [...others, { name, publicKey, joined: false }]);
    const metadata = {
      name,
      resourceVersion: ONLY_IF_ABSENT,
      labels: { ...token.labels, [LABEL.generated]: "true" },
    };
    const member = await client.apply(
      MEMBER_CLUSTERS,
      { metadata, spec: { clusterId, publicKey } },
      { manager: MANAGER.hub },
    );
    members.observe(member);
    events.record(member, "Normal", REASON.joined, `${name} joined with token ${token.id}`);
    await this.#recordUses(reserved, [...others, { name, publicKey, joined: true }]);
  }

  #checkName({ name, clusterId }: JoinRequest, holder: MemberCluster | undefined): void {
    const twin = this.#hub.members.values().find(({ spec }) => spec.clusterId === clusterId)?.metadata.name;
    const free = (taken: string): string => `run \`fleetward member remove ${taken}\` on the hub`;
    if (holder && holder.spec.clusterId !== clusterId) {
      throw new Refusal(
        409,
        REFUSAL.nameTaken,
        `the name ${name} is taken by another cluster; choose another name or, if that cluster is gone, ${free(name)}`,
      );
    }
    // The cluster id is only the caller's word, so it cannot take the place of the key.
    const earlier = holder ? name : twin;
    if (earlier) {
      throw new Refusal(
        409,
        REFUSAL.nameTaken,
        `this cluster is already the member ${earlier}, with another key; ${free(earlier)}`,
      );
    }
  }

  /** The UID keeps the apply from bringing back a token that was revoked meanwhile. */
  #recordUses({ metadata: { name, namespace, uid } }: DataObject, usedBy: TokenUse[]): Promise<DataObject> {
    const body = {
      metadata: { name, namespace, uid },
      data: encodeSecretData({ usedBy: JSON.stringify(usedBy) }),
    };
    return this.#hub.client.apply(SECRETS, body, { manager: MANAGER.hub });
  }
}
