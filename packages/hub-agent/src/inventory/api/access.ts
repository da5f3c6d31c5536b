import { INVENTORY_GROUP, INVENTORY_READER } from "@fleetward/shared/api/inventory-reading";
import { digestJson, digestText } from "@fleetward/shared/data/digest";
import { recordAt, stringAt, valueAt, type JsonRecord } from "@fleetward/shared/data/json";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { Allowance } from "../../membership/allowance.ts";
import { Recent } from "./recent.ts";
import { StatusError } from "./status.ts";

const REVIEW_KEPT_MS = 5000;
const HOUR_MS = 3_600_000;
const MAX_ENTRIES = 1000;
const MAX_REVIEWS_AT_ONCE = 32;
const FAILURES = { burst: 30, intervalMs: 1000 };

/** TokenReview's `status.user`. */
export type Reader = JsonRecord;

export interface Wish {
  verb: "get" | "list";
  resource: string;
  namespace: string | undefined;
  name: string | undefined;
}

/** Only chooses which review to ask for. The API server verifies the claim. */
function claimsInventoryAudience(token: string): boolean {
  try {
    const claims: unknown = JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
    return [valueAt(claims, "aud")].flat().includes(INVENTORY_GROUP);
  } catch {
    return false;
  }
}

/** Asks the hub's API server who a caller is, and what they may read. */
export class Access {
  readonly #client: Pick<KubeClient, "request">;
  readonly #readers = new Recent<Promise<Reader | undefined>>(MAX_ENTRIES, REVIEW_KEPT_MS);
  readonly #verdicts = new Recent<Promise<boolean>>(MAX_ENTRIES, REVIEW_KEPT_MS);
  /** Tokens that have passed. They are still reviewed when others at their address have failed too often. */
  readonly #proven = new Recent<true>(MAX_ENTRIES, HOUR_MS);
  readonly #failures = new Recent<{ allowance: Allowance; barredUntil: number }>(MAX_ENTRIES, HOUR_MS);
  /** Counted apart, so that strangers cannot take every place. */
  readonly #underWay = { known: 0, strangers: 0 };

  constructor(client: Pick<KubeClient, "request">) {
    this.#client = client;
  }

  async authenticate(authorization: string | undefined, from: string): Promise<Reader> {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    if (!token) throw new StatusError(401, "the inventory needs a bearer token; use `fleetward kubeconfig`");
    const key = digestText(token);
    const reader = await (this.#readers.get(key) ?? this.#startReview(token, key, from));
    if (reader) return reader;
    throw new StatusError(
      401,
      `the hub's API server does not accept this token; log in again, or use --service-account=${INVENTORY_READER}`,
    );
  }

  async authorize(reader: Reader, wish: Wish): Promise<void> {
    const { username: user, uid, groups, extra } = reader;
    const spec = { user, uid, groups, extra, resourceAttributes: { ...wish, group: INVENTORY_GROUP } };
    const key = digestJson(spec);
    const review = async (): Promise<boolean> =>
      valueAt(
        await this.#review("known", "authorization.k8s.io/v1/subjectaccessreviews", spec),
        "allowed",
      ) === true;
    if (await (this.#verdicts.get(key) ?? keep(this.#verdicts, key, review()))) return;
    const scope = wish.namespace ? `in the namespace "${wish.namespace}"` : "at the cluster scope";
    throw new StatusError(
      403,
      `user "${String(user)}" cannot ${wish.verb} resource "${wish.resource}" in API group "${INVENTORY_GROUP}" ${scope}; ask an admin of the hub for that right, or for the ClusterRole ${INVENTORY_READER}`,
    );
  }

  #startReview(token: string, key: string, from: string): Promise<Reader | undefined> {
    if (!this.#proven.get(key) && performance.now() < (this.#failures.get(from)?.barredUntil ?? 0))
      throw new StatusError(429, "too many bad tokens have come from this address; try again shortly");
    return keep(this.#readers, key, this.#reviewToken(token, key, from));
  }

  async #reviewToken(token: string, key: string, from: string): Promise<Reader | undefined> {
    const audiences = claimsInventoryAudience(token) ? [INVENTORY_GROUP] : undefined;
    const lane = this.#proven.get(key) ? "known" : "strangers";
    const status = await this.#review(lane, "authentication.k8s.io/v1/tokenreviews", { token, audiences });
    if (status?.authenticated === true && stringAt(status, "user", "username")) {
      this.#proven.set(key, true);
      return recordAt(status, "user");
    }
    const now = performance.now();
    const { allowance } = this.#failures.get(from) ?? {
      allowance: new Allowance(FAILURES.burst, FAILURES.intervalMs),
    };
    this.#failures.set(from, { allowance, barredUntil: now + allowance.spend(now) });
    this.#proven.delete(key);
    return undefined;
  }

  async #review(
    lane: "known" | "strangers",
    resource: string,
    spec: object,
  ): Promise<JsonRecord | undefined> {
    if (this.#underWay[lane] >= MAX_REVIEWS_AT_ONCE)
      throw new StatusError(429, "too many readers are being checked at once; try again shortly");
    this.#underWay[lane]++;
    try {
      const call = { method: "POST", path: `/apis/${resource}`, body: JSON.stringify({ spec }) };
      return recordAt(await this.#client.request(call), "status");
    } finally {
      this.#underWay[lane]--;
    }
  }
}

/** Callers share a review that is under way, and one that gave no answer is not remembered. */
function keep<T>(cache: Recent<Promise<T>>, key: string, review: Promise<T>): Promise<T> {
  cache.set(key, review);
  review.catch(() => cache.delete(key));
  return review;
}
