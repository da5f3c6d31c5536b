import { JOIN_SECRET_SELECTOR, joinSecretName, type TokenUse } from "@fleetward/shared/api/join-secret";
import { MEMBER_CLUSTERS, type MemberCluster } from "@fleetward/shared/api/member-cluster";
import { LABEL, MANAGER, REASON } from "@fleetward/shared/api/names";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { ONLY_IF_ABSENT, type Body } from "@fleetward/shared/kube/client";
import { encodeSecretData, nameKey, SECRETS, type DataObject } from "@fleetward/shared/kube/resource";
import { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import { verifyAssertion } from "@fleetward/shared/link/member-key";
import { REFUSAL, type JoinRequest } from "@fleetward/shared/link/routes";
import type { MembershipTables } from "../../tables/members.ts";
import { Refusal, TooManyRequests } from "./refusal.ts";
import { checkAdmission, checkToken } from "./admission.ts";
import { Allowance } from "@fleetward/shared/runtime/allowance";
import type { Ports } from "@fleetward/shared/runtime/ports";

const FAILURES = { burst: 20, intervalMs: 1000 };
const ATTEMPTS = 3;

/** Calls `onValid` if the token is good, before the join waits for its turn. */
export type Join = (request: JoinRequest, onValid: () => void) => Promise<void>;

/** What the hub applies for a join. It is refused unless the MemberCluster is still as the admission saw it. */
function joinedFields(
  { name, clusterId, publicKey }: JoinRequest,
  tokenLabels: Record<string, string>,
  declared: MemberCluster | undefined,
): Body {
  const { uid, resourceVersion = ONLY_IF_ABSENT, labels: own = {} } = declared?.metadata ?? {};
  // The hub must not own a declared label too, or it would stay when Git drops it.
  const added = Object.entries(tokenLabels).filter(([key]) => !Object.hasOwn(own, key));
  const labels = { ...Object.fromEntries(added), [LABEL.generated]: "true" };
  const declaration = declared && { addedLabels: added.map(([key]) => key) };
  return { metadata: { name, uid, resourceVersion, labels }, spec: { clusterId, publicKey, declaration } };
}

/**
 * Admits members that bring a valid token. Callers cannot be told apart by address, since replicas and
 * proxies relay them. So all failures share one allowance, and a join that the caches show to be good needs none.
 */
export function admitJoins(ports: Ports, { members, events }: MembershipTables, namespace: string): Join {
  const { kube, clock } = ports;
  const tokens = new WatchCache(kube, SECRETS, { ...ports, namespace, labelSelector: JOIN_SECRET_SELECTOR });
  const failures = new Allowance(FAILURES.burst, FAILURES.intervalMs);
  /** Joins take turns, so that two cannot both get a token's last use, or one name. */
  let turn: Promise<unknown> = Promise.resolve();

  async function join(request: JoinRequest, onValid: () => void): Promise<void> {
    const { proof, publicKey, name, tokenId } = request;
    await verifyAssertion(proof, publicKey, name, tokenId, clock.now()).catch(() => {
      countFailure();
      throw new Refusal(
        401,
        REFUSAL.unauthenticated,
        "the proof of the member's key is not valid; check that both clusters' clocks are right",
      );
    });
    const doubted = screen(request);
    // The cache may be behind. Asking before the turn keeps bad tokens from queueing in front of good ones.
    if (doubted) checkToken(request, await readToken(request));
    else onValid();
    const admission = turn.then(() => {
      // Those ahead may have used the token up.
      if (!doubted) screen(request);
      return admitAfresh(request);
    });
    turn = admission.catch((error: unknown) => {
      const about = members.cache.get(request.name) ?? cachedToken(request);
      if (!about || !(error instanceof Refusal) || error instanceof TooManyRequests) return;
      const message = `refused to join ${request.name}: ${error.message}`;
      events.record(about, "Warning", REASON.joinRefused, message);
    });
    await admission;
  }

  /** Whether the caches say that a join will fail. It then counts as a failure. */
  function screen(request: JoinRequest): boolean {
    let proven = false;
    try {
      const { token } = checkToken(request, cachedToken(request));
      proven = true;
      checkAdmission(request, token, members.cache.get(request.name), members.values(), clock.now());
      return false;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      countFailure(proven ? error.message : undefined);
      return true;
    }
  }

  function countFailure(cause = "check the token, and try again later"): void {
    const waitMs = failures.spend(clock.elapsed());
    if (waitMs > 0) throw new TooManyRequests(waitMs, `too many joins have failed; ${cause}`);
  }

  function cachedToken({ tokenId }: JoinRequest): DataObject | undefined {
    return tokens.get(nameKey({ name: joinSecretName(tokenId), namespace }));
  }

  function readToken({ tokenId }: JoinRequest): Promise<DataObject | undefined> {
    return kube.get(SECRETS, { name: joinSecretName(tokenId), namespace });
  }

  /** A declaration that is written during the join makes its write conflict, and has to be judged in turn. */
  async function admitAfresh(request: JoinRequest, attempt = 1): Promise<void> {
    try {
      await admit(request);
    } catch (error) {
      if (attempt === ATTEMPTS || !hasStatus(error, 409)) throw error;
      await admitAfresh(request, attempt + 1);
    }
  }

  async function admit(request: JoinRequest): Promise<void> {
    const { name, publicKey } = request;
    const { secret, token } = checkToken(request, await readToken(request));
    const existing = await kube.get(MEMBER_CLUSTERS, { name });
    const admission = checkAdmission(request, token, existing, members.values(), clock.now());
    const { others, earlier, repeated } = admission;
    if (repeated) {
      members.cache.observe(existing);
      if (earlier?.joined === false) await recordUses(secret, [...others, { ...earlier, joined: true }]);
      return;
    }
    const reserved = await recordUses(secret, [...others, { name, publicKey, joined: false }]);
    const body = joinedFields(request, token.labels, existing);
    const member = await kube.apply(MEMBER_CLUSTERS, body, { manager: MANAGER.hub });
    members.cache.observe(member);
    events.record(member, "Normal", REASON.joined, `${name} joined with token ${token.id}`);
    await recordUses(reserved, [...others, { name, publicKey, joined: true }]);
  }

  /** The UID keeps the apply from bringing back a token that was revoked meanwhile. */
  async function recordUses(secret: DataObject, usedBy: TokenUse[]): Promise<DataObject> {
    const metadata = { name: secret.metadata.name, namespace, uid: secret.metadata.uid };
    const data = encodeSecretData({ usedBy: JSON.stringify(usedBy) });
    const stored = await kube.apply(SECRETS, { metadata, data }, { manager: MANAGER.hub });
    tokens.observe(stored);
    return stored;
  }

  return join;
}
