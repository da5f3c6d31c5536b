import type { UserInfo } from "@fleetward/shared/api/inventory-identity";
import { INVENTORY_GROUP, INVENTORY_READER } from "@fleetward/shared/api/inventory-reading";
import { digestJson, digestText } from "@fleetward/shared/data/digest";
import { recordAt, stringAt, valueAt } from "@fleetward/shared/data/json";
import { StatusError } from "@fleetward/shared/kube/status-error";
import { Allowance } from "@fleetward/shared/runtime/allowance";
import type { Clock } from "@fleetward/shared/runtime/clock";
import type { Kube, Ports } from "@fleetward/shared/runtime/ports";
import { Recent } from "./recent.ts";
import { claimsOf, guardedSince, type Claims } from "./token.ts";

const REVIEW_KEPT_MS = 5000;
const HOUR_MS = 3_600_000;
const MAX_ENTRIES = 1000;
const MAX_REVIEWS_AT_ONCE = 32;
const ACCESS_REVIEWS = "authorization.k8s.io/v1/subjectaccessreviews";
const FAILURES = { burst: 30, intervalMs: 1000 };

/** Undefined for a token that is refused. */
type Reader = UserInfo | undefined;

export interface ResourceAttributes {
  verb: "get" | "list";
  resource: string;
  namespace: string | undefined;
  name: string | undefined;
}

/** Asks the hub's API server who a caller is, and what they may read. */
export class Access {
  readonly #kube: Kube;
  readonly #clock: Clock;
  /** The ServiceAccount whose tokens name their reader. */
  readonly #readersAccount: string;
  readonly #readers: Recent<Promise<Reader>>;
  readonly #allowed: Recent<Promise<boolean>>;
  /** Tokens that have passed. They are still reviewed when others at their address have failed too often. */
  readonly #proven: Recent<true>;
  readonly #failures: Recent<{ allowance: Allowance; barredUntil: number }>;
  /** Counted apart, so that reviews of unknown tokens cannot use up the limit for known readers. */
  readonly #underWay = { known: 0, strangers: 0 };

  constructor({ kube, clock }: Pick<Ports, "kube" | "clock">, hubNamespace: string) {
    this.#kube = kube;
    this.#clock = clock;
    this.#readers = new Recent(clock, MAX_ENTRIES, REVIEW_KEPT_MS);
    this.#allowed = new Recent(clock, MAX_ENTRIES, REVIEW_KEPT_MS);
    this.#proven = new Recent(clock, MAX_ENTRIES, HOUR_MS);
    this.#failures = new Recent(clock, MAX_ENTRIES, HOUR_MS);
    this.#readersAccount = `system:serviceaccount:${hubNamespace}:${INVENTORY_READER}`;
  }

  async authenticate(authorization: string | undefined, from: string): Promise<UserInfo> {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    if (!token) throw new StatusError(401, "the inventory needs a bearer token; use `fleetward kubeconfig`");
    const claims = claimsOf(token);
    if (!claims)
      throw new StatusError(
        401,
        "the inventory takes only tokens that open nothing else; use `fleetward kubeconfig`, in the hub's version",
      );
    const key = digestText(token);
    const reader = await (this.#readers.get(key) ?? this.#startReview(token, claims, key, from));
    if (reader) return reader;
    throw new StatusError(
      401,
      "this token is not valid, has expired, or is older than the hub's guard for readers; try again in a few seconds, then run `fleetward doctor`",
    );
  }

  /** What the hub's RBAC says, or said in the last few seconds. */
  async allows(reader: UserInfo, resourceAttributes: Record<string, string | undefined>): Promise<boolean> {
    const { username: user, uid, groups, extra } = reader;
    const spec = { user, uid, groups, extra, resourceAttributes };
    const key = digestJson(spec);
    const review = (): Promise<boolean> =>
      this.#review("known", ACCESS_REVIEWS, spec).then((status) => valueAt(status, "allowed") === true);
    return this.#allowed.get(key) ?? keep(this.#allowed, key, review());
  }

  async authorize(reader: UserInfo, asked: ResourceAttributes): Promise<void> {
    if (await this.allows(reader, { ...asked, group: INVENTORY_GROUP })) return;
    const scope = asked.namespace ? `in the namespace "${asked.namespace}"` : "at the cluster scope";
    throw new StatusError(
      403,
      `user "${reader.username}" cannot ${asked.verb} resource "${asked.resource}" in API group "${INVENTORY_GROUP}" ${scope}; ask an admin of the hub for that right, or for the ClusterRole ${INVENTORY_READER}`,
    );
  }

  #startReview(token: string, claims: Claims, key: string, from: string): Promise<Reader> {
    if (!this.#proven.get(key) && this.#clock.elapsed() < (this.#failures.get(from)?.barredUntil ?? 0))
      throw new StatusError(429, "too many bad tokens have come from this address; try again shortly");
    return keep(this.#readers, key, this.#reviewToken(token, claims, key, from));
  }

  async #reviewToken(token: string, claims: Claims, key: string, from: string): Promise<Reader> {
    const group = this.#proven.get(key) ? "known" : "strangers";
    const spec = { token, audiences: [INVENTORY_GROUP] };
    const status = await this.#review(group, "authentication.k8s.io/v1/tokenreviews", spec);
    const reader = await this.#readerOf(status, claims);
    if (reader) {
      this.#proven.set(key, true);
      return reader;
    }
    const now = this.#clock.elapsed();
    const { allowance } = this.#failures.get(from) ?? {
      allowance: new Allowance(FAILURES.burst, FAILURES.intervalMs),
    };
    this.#failures.set(from, { allowance, barredUntil: now + allowance.spend(now) });
    this.#proven.delete(key);
    return undefined;
  }

  async #readerOf(review: unknown, { named, issuedAt }: Claims): Promise<Reader> {
    // An authenticator that ignores audiences leaves this out, and its tokens are good at the API server.
    const isForInventory = valueAt(review, "audiences", "0") === INVENTORY_GROUP;
    const account = stringAt(review, "user", "username");
    if (valueAt(review, "authenticated") !== true || !isForInventory || !account) return undefined;
    // No guard checks whom the tokens of other accounts name.
    if (account !== this.#readersAccount)
      return named ? undefined : { ...recordAt(review, "user"), username: account };
    return issuedAt >= (await guardedSince(this.#kube)) ? named : undefined;
  }

  async #review(group: "known" | "strangers", resource: string, spec: object): Promise<unknown> {
    if (this.#underWay[group] >= MAX_REVIEWS_AT_ONCE)
      throw new StatusError(429, "too many readers are being checked at once; try again shortly");
    this.#underWay[group]++;
    try {
      const call = { method: "POST", path: `/apis/${resource}`, body: JSON.stringify({ spec }) };
      return recordAt(await this.#kube.request(call), "status");
    } finally {
      this.#underWay[group]--;
    }
  }
}

/** Callers share a review that is under way, and one that gave no answer is not remembered. */
function keep<T>(cache: Recent<Promise<T>>, key: string, review: Promise<T>): Promise<T> {
  cache.set(key, review);
  review.catch(() => cache.delete(key));
  return review;
}
