import { setMaxListeners } from "node:events";
import { sameJson } from "@fleetward/shared/data/json";
import { messageOf, UserError } from "@fleetward/shared/errors";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { nameKey, SECRETS, secretValue, type DataObject } from "@fleetward/shared/kube/resource";
import { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import { HubRefusal, type HubAddress } from "@fleetward/shared/link/hub-requests";
import { decodeToken, type JoinToken } from "@fleetward/shared/link/join-token";
import {
  credentialsOf,
  decodeIdentity,
  findIdentitySecret,
  IDENTITY_SECRET,
  tombstoneOf,
  writeIdentity,
  type Credentials,
  type Identity,
} from "@fleetward/shared/link/member-identity";
import { generateMemberKey } from "@fleetward/shared/link/member-key";
import { REFUSAL } from "@fleetward/shared/link/routes";
import type { Clock } from "@fleetward/shared/runtime/clock";
import { steadyClock } from "@fleetward/shared/runtime/steady-clock";
import { backoff } from "@fleetward/shared/runtime/wait";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import { join, sayGoodbye } from "./handshake.ts";
import { releaseStragglers } from "./leave.ts";
import { finishRotation } from "./rotation.ts";
import { serveHub, type ServiceOptions } from "./service.ts";

export interface LifecycleOptions extends Omit<
  ServiceOptions,
  "credentials" | "reread" | "onLinked" | "onProblem"
> {
  clusterId: string;
  /** This cluster's name in the fleet. */
  name: string;
  tokenSecret?: { name: string; key: string } | undefined;
  token?: string | undefined;
  /** Outranks the token and the stored identity. It has no field that is undefined. */
  hubOverride: Partial<HubAddress>;
  /** Told of a fault that the agent cannot recover from. */
  onFault: (error: unknown) => void;
}

const KEY = "membership";

const PASSING: string[] = [REFUSAL.unavailable, REFUSAL.tooManyRequests];
const MAX_RETRY_MS = 300_000;
/** An API server gives a request up after a minute. */
const LAST_WRITE_MS = 65_000;

/** Slow when trying again is pointless until a person changes something. */
function retryDelay(clock: Clock, error: unknown, attempt: number): number {
  const refusal = error instanceof HubRefusal ? error : undefined;
  if (error instanceof UserError || (refusal && !PASSING.includes(refusal.reason)))
    return backoff(clock, attempt, 10_000, MAX_RETRY_MS);
  return Math.min(MAX_RETRY_MS, (refusal?.retryAfterMs ?? 0) + backoff(clock, attempt, 500, 10_000));
}

/** Follows the identity Secret: joins when there is a token to join with, serves while joined, and idles after. */
export class Lifecycle {
  /** Why the agent is not ready, or undefined when it is. */
  problem: string | undefined = "starting";
  readonly #options: LifecycleOptions;
  readonly #queue: WorkQueue;
  readonly #identities: WatchCache<DataObject>;
  readonly #tokens: WatchCache<DataObject> | undefined;
  readonly #logged = new Set<string>();
  #service: { credentials: Credentials; stop: AbortController; done: Promise<void> } | undefined;
  /** Kept after a leave erases the key, so that the agent can tell the hub if `member leave` could not reach it. */
  #remembered: Credentials | undefined;
  #failures = 0;
  /** Set when a link opens. Only the agent that has just proved its hub address and CA stores them. */
  #hubProven = false;
  /** When to look for writes that have outlasted a leave. */
  #sweeps: number[] | undefined;

  constructor(options: LifecycleOptions) {
    const { kube, namespace, tokenSecret, clock, log, signal } = options;
    const watch = (name: string): WatchCache<DataObject> =>
      new WatchCache(kube, SECRETS, {
        clock,
        log,
        signal,
        namespace,
        fieldSelector: `metadata.name=${name}`,
      });
    this.#options = options;
    this.#queue = new WorkQueue({
      clock,
      signal,
      reconcile: () => this.#step(),
      onError: (_key, error) => options.onFault(error),
    });
    this.#identities = watch(IDENTITY_SECRET);
    this.#tokens = tokenSecret && watch(tokenSecret.name);
    this.#identities.onChange(({ after }) => {
      // Only the agent writes this state, in the middle of an attempt that is not to be repeated at once.
      if (secretValue(after, "state") !== "Joining") this.#queue.add(KEY);
    });
    this.#tokens?.onChange(() => {
      this.#failures = 0;
      this.#logged.clear();
      this.#queue.add(KEY);
    });
    this.#queue.add(KEY);
  }

  /** Resolves, after the signal is aborted, when nothing runs any more. */
  async stopped(): Promise<void> {
    await this.#queue.idle();
    await this.#service?.done;
  }

  get #secret(): DataObject | undefined {
    return this.#identities.get(nameKey({ namespace: this.#options.namespace, name: IDENTITY_SECRET }));
  }

  async #step(): Promise<void> {
    const { signal } = this.#options;
    await Promise.all([this.#identities.ready, this.#tokens?.ready]);
    if (signal.aborted) return;
    try {
      await this.#follow(this.#secret);
      this.#failures = 0;
    } catch (error) {
      if (signal.aborted) return;
      this.#queue.addAfter(KEY, retryDelay(this.#options.clock, error, ++this.#failures));
      // Another agent wrote the identity first, and the next step goes on from there.
      if (hasStatus(error, 409)) return;
      this.#setProblem(
        `${error instanceof HubRefusal ? `the hub refused the join (${error.reason}): ` : ""}${messageOf(error)}`,
      );
    }
  }

  #credentials(identity: Identity | undefined): Credentials | undefined {
    const { clusterId, hubOverride } = this.#options;
    return credentialsOf(identity && { ...identity, ...hubOverride }, clusterId);
  }

  async #follow(secret: DataObject | undefined): Promise<void> {
    if (secretValue(secret, "state")?.trim() !== "Joined") this.#service?.stop.abort();
    const identity = secret && decodeIdentity(secret);
    const credentials = this.#credentials(identity);
    if (identity?.state !== "Left") {
      this.#remembered = credentials ?? this.#remembered;
      this.#sweeps = undefined;
    }
    switch (identity?.state) {
      case "Joined":
        if (credentials) {
          await this.#serve(credentials);
          return this.#keepCurrent(identity, credentials, secret);
        }
        this.#service?.stop.abort();
        throw new UserError(
          `the Secret ${IDENTITY_SECRET} is incomplete, or was copied from another cluster; run \`fleetward member leave\` here, then join with a new token`,
        );
      case "Leaving":
        return this.#setProblem(
          "this member is leaving; if that was cut short, run `fleetward member leave` again",
          "info",
        );
      case "Left":
        return this.#rest(identity, secret);
      case "Joining":
      case undefined:
        return this.#join(identity, secret, this.#token());
    }
  }

  async #serve(credentials: Credentials): Promise<void> {
    const { kube, namespace, name, clock, log, signal, onFault } = this.#options;
    const running = this.#service;
    const same =
      running?.credentials.tokenId === credentials.tokenId && running.credentials.hubId === credentials.hubId;
    if (same && !running.stop.signal.aborted) {
      running.credentials = credentials;
      return;
    }
    running?.stop.abort();
    await running?.done;
    if (credentials.name !== name)
      log.warn(`this cluster joined as ${credentials.name}; to be ${name}, it must leave and join again`);
    this.#logged.clear();
    this.problem = "waiting for the guard to take effect";
    const service = { credentials, stop: new AbortController(), done: Promise.resolve() };
    const serving = AbortSignal.any([signal, service.stop.signal]);
    setMaxListeners(0, serving);
    this.#service = service;
    service.done = serveHub({
      ...this.#options,
      signal: serving,
      clock: steadyClock(clock, serving, () => {
        log.warn("the clock has jumped; starting over");
        service.stop.abort();
        this.#queue.add(KEY);
      }),
      credentials: () => service.credentials,
      onProblem: (problem) => {
        if (!serving.aborted) this.#setProblem(problem);
      },
      onLinked: () => {
        this.#hubProven = true;
        this.#queue.add(KEY);
      },
      reread: async () => {
        const secret = await findIdentitySecret(kube, namespace);
        this.#identities.observe(secret);
        return secret && decodeIdentity(secret);
      },
    }).catch(onFault);
  }

  /** A failure here leaves the member ready, since it is still served. */
  async #keepCurrent(
    stored: Identity,
    credentials: Credentials,
    secret: DataObject | undefined,
  ): Promise<void> {
    const { log, signal } = this.#options;
    try {
      if (this.#hubProven && !sameJson(stored, credentials)) await this.#write(credentials, secret);
      this.#hubProven = false;
      if (!credentials.nextKey) return;
      await finishRotation(this.#options, credentials, signal);
      log.info("the member's new key is registered");
    } catch (error) {
      if (signal.aborted) return;
      this.#logOnce(`cannot bring the member's key and hub address up to date: ${messageOf(error)}`, "warn");
      this.#queue.addAfter(KEY, backoff(this.#options.clock, 1, 10_000, 10_000));
    }
  }

  async #rest(tombstone: Identity, secret: DataObject | undefined): Promise<void> {
    const { log, signal } = this.#options;
    this.#logOnce("this member has left the fleet, and stays out until it gets a new token", "info");
    await this.#sweep();
    if (tombstone.hubTold) this.#remembered = undefined;
    if (this.#remembered) {
      try {
        await sayGoodbye(this.#options, this.#remembered, signal);
        log.info("told the hub that this member has left");
        await this.#write(tombstoneOf(tombstone, true), secret);
        return;
      } catch (error) {
        this.#logOnce(`cannot tell the hub that this member has left: ${messageOf(error)}`, "warn");
        this.#queue.addAfter(KEY, backoff(this.#options.clock, 1, 10_000, 10_000));
      }
    }
    const token = this.#token();
    if (token && token.id !== tombstone.tokenId) await this.#join(undefined, secret, token);
    else this.#setProblem(undefined);
  }

  /** An agent may hear of a leave only after it has ended, and a request that it had sent may arrive later still. */
  async #sweep(): Promise<void> {
    const { clock, log, signal } = this.#options;
    await this.#service?.done;
    const now = clock.elapsed();
    let sweeps = this.#sweeps ?? [now, now + LAST_WRITE_MS];
    if (sweeps.some((at) => at <= now)) {
      try {
        const released = await releaseStragglers(this.#options);
        if (released > 0) log.info({ objects: released }, "released what was placed during the leave");
        sweeps = sweeps.filter((at) => at > now);
      } catch (error) {
        signal.throwIfAborted();
        this.#logOnce(`cannot look for what the leave has missed: ${messageOf(error)}`, "warn");
      }
    }
    this.#sweeps = sweeps;
    const [next] = sweeps;
    if (next !== undefined) this.#queue.addAfter(KEY, next > now ? next - now : LAST_WRITE_MS);
  }

  async #join(
    before: Identity | undefined,
    secret: DataObject | undefined,
    token: JoinToken | undefined,
  ): Promise<void> {
    const { name, clusterId, namespace, tokenSecret, log, signal } = this.#options;
    if (!token) {
      const where = tokenSecret
        ? `under "${tokenSecret.key}" in the Secret ${namespace}/${tokenSecret.name}`
        : "to the agent";
      throw new UserError(
        `there is no join token; run \`fleetward token create --name ${name}\` on the hub, and give its output ${where}`,
      );
    }
    const key = (before?.clusterId === clusterId && before.key) || generateMemberKey();
    const joining = {
      state: "Joining" as const,
      name,
      clusterId,
      tokenId: token.id,
      address: token.address,
      key,
      ...this.#options.hubOverride,
    };
    const stored = sameJson(before, joining) ? secret : await this.#write(joining, secret);
    this.problem ??= "joining the hub";
    await this.#write(await join(this.#options, joining, token, signal), stored);
    log.info(`joined the hub at ${joining.address} as ${name}`);
  }

  #token(): JoinToken | undefined {
    const { namespace, tokenSecret, token } = this.#options;
    const secret = tokenSecret && this.#tokens?.get(nameKey({ namespace, name: tokenSecret.name }));
    const text = (tokenSecret && secretValue(secret, tokenSecret.key)) || token;
    return text?.trim() ? decodeToken(text) : undefined;
  }

  async #write(identity: Identity, over: DataObject | undefined): Promise<DataObject> {
    const stored = await writeIdentity(this.#options.kube, this.#options.namespace, identity, over);
    this.#identities.observe(stored);
    return stored;
  }

  #setProblem(problem: string | undefined, level: "info" | "error" = "error"): void {
    this.problem = problem;
    if (problem) this.#logOnce(problem, level);
  }

  #logOnce(line: string, level: "info" | "warn" | "error"): void {
    if (!this.#logged.has(line)) this.#options.log[level](line);
    this.#logged.add(line);
  }
}
