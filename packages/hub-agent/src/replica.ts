import { setMaxListeners } from "node:events";
import { ensureCrds } from "@fleetward/shared/api/install-crds";
import type { TransportOptions } from "@fleetward/shared/connection/http-transport";
import { messageOf } from "@fleetward/shared/errors";
import { supportedVersion } from "@fleetward/shared/kube/cluster-facts";
import type { Kube, Ports, Runtime } from "@fleetward/shared/runtime/ports";
import { steadyClock } from "@fleetward/shared/runtime/steady-clock";
import { VERSION } from "@fleetward/shared/version";
import { ensureIdentity } from "./edge/identity/authority.ts";
import { readSupplied } from "./edge/identity/supplied.ts";
import { Election, LEASE_REQUEST_MS, type Candidate } from "./edge/leadership/election.ts";
import { startLeader, type Leader, type LeaderOptions } from "./main.ts";

/** A replica's only ways to the outside. `Gateway` is whatever takes members' connections. */
interface ReplicaPorts<Gateway> extends Runtime {
  connect: (options: TransportOptions) => Kube;
  /** Starts to accept connections, and says where. */
  listen: () => Promise<Omit<Candidate, "namespace">>;
  /** Makes the gateway of a new leader. */
  serve: (ports: Ports, leader: Leader) => Promise<Gateway>;
}

export type ReplicaOptions = LeaderOptions & { installCrds: boolean };

/** One replica of the hub agent, which leads when it holds the Lease. */
export class Replica<Gateway> {
  /** Defined while this replica leads. */
  gateway: Gateway | undefined;
  #started = false;
  /** Why this replica could not lead when it last tried. */
  #failure: string | undefined;
  readonly #ports: ReplicaPorts<Gateway>;
  readonly #options: ReplicaOptions;
  #election: Election | undefined;

  constructor(ports: ReplicaPorts<Gateway>, options: ReplicaOptions) {
    this.#ports = ports;
    this.#options = options;
  }

  /** Where another replica leads, as last seen. */
  get leaderAddress(): string | undefined {
    return this.#election?.leaderAddress;
  }

  /** Why the replica is not ready, or undefined when it is. */
  get problem(): string | undefined {
    if (!this.#started) return "starting";
    return this.leaderAddress ? undefined : this.#failure;
  }

  async run(): Promise<void> {
    const { connect, listen, clock, log, signal } = this.#ports;
    const { namespace, installCrds, tlsSecret } = this.#options;
    const kube = connect({ signal });
    await supportedVersion(kube);
    // A follower that could never lead must not be Ready, or a rolling update would stop the last replica that can.
    if (tlsSecret) await readSupplied(kube, namespace, tlsSecret);
    // Only a check. Each new leader reads the identity again, since a restore may replace it meanwhile.
    await ensureIdentity({ kube, clock }, namespace);
    await ensureCrds({ kube, clock }, "hub", installCrds);
    const self = { ...(await listen()), namespace };
    // Not tied to the signal, since the Lease is released after it.
    const leases = connect({ timeoutMs: LEASE_REQUEST_MS, attempts: 2 });
    const election = new Election({ kube: leases, clock, log }, self);
    this.#election = election;
    try {
      if (await election.tryAcquire()) await this.#lead(election);
      else this.#becomeReady("follower");
      while (await election.acquire(signal)) await this.#lead(election);
    } finally {
      leases.close();
    }
  }

  async #lead(election: Election): Promise<void> {
    const { connect, serve, clock, log, signal } = this.#ports;
    const leading = new AbortController();
    setMaxListeners(0, leading.signal);
    const end = (): void => leading.abort();
    signal.addEventListener("abort", end);
    if (signal.aborted) end();
    leading.signal.addEventListener("abort", () => (this.gateway = undefined));
    const held = election.hold(leading);
    try {
      const kube = connect({ signal: leading.signal, beforeSending: () => election.endIfOverdue(leading) });
      const steady = steadyClock(clock, leading.signal, () => {
        log.warn("the clock has jumped; starting over");
        end();
      });
      const ports = { kube, clock: steady, log, signal: leading.signal };
      const leader = await startLeader(ports, this.#options, {
        takeover: election.takeover(),
        stepDown: end,
      });
      leading.signal.throwIfAborted();
      const gateway = await serve(ports, leader);
      leading.signal.throwIfAborted();
      this.gateway = gateway;
      this.#becomeReady("leader");
      await held;
    } catch (error) {
      if (leading.signal.aborted) return;
      // At the start, a fault is most likely a setting or a missing right, which a retry would only hide.
      if (!this.#started) throw error;
      this.#failure = `cannot start leading: ${messageOf(error)}`;
      log.error(this.#failure);
    } finally {
      end();
      signal.removeEventListener("abort", end);
      await held;
      await election.release();
    }
  }

  #becomeReady(role: "leader" | "follower"): void {
    this.#started = true;
    this.#failure = undefined;
    this.#ports.log.info({ version: VERSION, role }, "the hub agent is ready");
  }
}
