import type { Routes } from "@fleetward/hub-agent/edge/gateway/routes";
import { keepServing } from "@fleetward/hub-agent/edge/identity/serving";
import { Replica } from "@fleetward/hub-agent/replica";
import { startMember, type MemberSettings } from "@fleetward/member-agent/main";
import { HUB_NAMESPACE, MEMBER_NAMESPACE } from "@fleetward/shared/api/names";
import type { Patience } from "@fleetward/shared/connection/retries";
import { messageOf } from "@fleetward/shared/errors";
import { DEFAULT_EXEMPTIONS } from "@fleetward/shared/guard/policy";
import { KubeClient } from "@fleetward/shared/kube/client";
import type { Clock } from "@fleetward/shared/runtime/clock";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { whenAborted } from "@fleetward/shared/runtime/time";
import type { Cluster } from "../cluster/cluster.ts";
import { REGISTRY, type ModelCharts } from "./charts.ts";
import { Connection, type ConnectionOptions } from "./connection.ts";
import { HUB_ADDRESS, ModelGateway, type Leader, type Network } from "./gateway.ts";
import { Interference } from "./interference.ts";
import type { Link } from "./link.ts";
import { Process } from "./process.ts";

/** How long an agent may take to wind down, as in production. */
const STOP_MS = 5000;
const SETTINGS = { installCrds: true, exemptions: DEFAULT_EXEMPTIONS };

/** An agent's pod: it outlasts the processes that it runs, one at a time. */
export abstract class Agent {
  readonly name: string;
  readonly cluster: Cluster;
  process: Process | undefined;
  /** How far its machine's time of day is off. */
  skewMs = 0;
  /** These hold from the next start. */
  interference = new Interference();
  sliceMs: number | undefined;
  around: ConnectionOptions["around"];
  writeLog: ((line: string) => void) | undefined;
  /** Told when a process has ended, for whatever cause. */
  onExit: (() => void) | undefined;
  readonly #clock: Clock;

  constructor(name: string, cluster: Cluster, clock: Clock) {
    this.name = name;
    this.cluster = cluster;
    this.#clock = clock;
  }

  get isRunning(): boolean {
    return this.process?.ended.aborted === false;
  }

  /** What /readyz would say. */
  abstract get isReady(): boolean;

  start(): void {
    if (this.isRunning) throw new Error(`the agent ${this.name} is running already`);
    const { interference, sliceMs, writeLog } = this;
    const process = new Process(this.name, this.#clock, { writeLog, sliceMs, skewMs: () => this.skewMs });
    const around: ConnectionOptions["around"] = (call, answer) =>
      this.around ? this.around(call, answer) : answer();
    const connect = (patience: Patience): Kube =>
      new KubeClient(new Connection(this.cluster, process, { ...patience, interference, around }));
    this.process = process;
    process.ended.addEventListener("abort", () => this.onExit?.());
    this.run(process, connect)
      .catch((error: unknown) => process.signal.aborted || process.log.error(`ended: ${messageOf(error)}`))
      .finally(() => process.kill());
  }

  stop(): void {
    const { process } = this;
    process?.clock.after(0, () => process.stop());
    process?.clock.after(STOP_MS, () => process.kill());
  }

  kill(): void {
    this.process?.kill();
  }

  protected abstract run(process: Process, connect: (patience: Patience) => Kube): Promise<void>;
}

/** The real hub agent, without its HTTPS server and its inventory. */
export class HubAgent extends Agent {
  readonly #charts: ModelCharts;
  #replica: Replica<Routes> | undefined;

  constructor(name: string, cluster: Cluster, clock: Clock, charts: ModelCharts) {
    super(name, cluster, clock);
    this.#charts = charts;
  }

  get isReady(): boolean {
    return this.isRunning && this.#replica?.problem === undefined;
  }

  /** Defined while it takes itself for the leader. */
  get asLeader(): Leader | undefined {
    const [routes, process] = [this.#replica?.gateway, this.process];
    return routes && process && { routes, process };
  }

  protected run({ clock, log, signal }: Process, connect: (patience: Patience) => Kube): Promise<void> {
    const options = {
      ...SETTINGS,
      namespace: HUB_NAMESPACE,
      addresses: [HUB_ADDRESS],
      healthRules: [],
      metricsNames: 1000,
      chartTools: this.#charts.toolsFor(clock),
      chartRepositories: [REGISTRY],
    };
    this.#replica = new Replica(
      {
        clock,
        log,
        signal,
        connect,
        listen: () => Promise.resolve({ identity: this.name, address: `${this.name}.invalid:8443` }),
        async serve(ports, { identity, routes }) {
          await keepServing(ports, identity, options, ({ ca }) => (routes.ca = ca));
          return routes;
        },
      },
      options,
    );
    return this.#replica.run();
  }
}

/** The real member agent, which shares no inventory. */
export class MemberAgent extends Agent {
  /** Laid over the usual settings at the next start. */
  settings: Partial<MemberSettings> = {};
  /** The latest link, open or not. */
  link: Link | undefined;
  /** While true, no new connection reaches the hub. */
  isCutOff = false;
  onLink: Network["onLink"];
  readonly network: Network;
  #lifecycle: { problem: string | undefined } | undefined;

  constructor(name: string, cluster: Cluster, clock: Clock, findLeader: Network["findLeader"]) {
    super(name, cluster, clock);
    this.network = {
      findLeader: () => (this.isCutOff ? undefined : findLeader()),
      onLink: (link) => {
        this.link = link;
        this.onLink?.(link);
      },
    };
  }

  get isReady(): boolean {
    return this.isRunning && this.#lifecycle !== undefined && this.#lifecycle.problem === undefined;
  }

  protected async run(process: Process, connect: (patience: Patience) => Kube): Promise<void> {
    const { clock, log, signal } = process;
    const kubeUntil = (until: AbortSignal): Kube => connect({ signal: until });
    const gateway = new ModelGateway(process, this.network);
    const fault = Promise.withResolvers<never>();
    this.#lifecycle = undefined;
    const lifecycle = await startMember(
      { kube: kubeUntil(signal), kubeUntil, gateway, clock, log, signal },
      {
        ...SETTINGS,
        name: this.cluster.name,
        namespace: MEMBER_NAMESPACE,
        consent: { enabled: false, allow: [], deny: [], envValues: false },
        hubOverride: {},
        onFault: fault.reject,
        ...this.settings,
      },
    );
    this.#lifecycle = lifecycle;
    await Promise.race([whenAborted(signal), fault.promise]);
    await lifecycle.stopped();
  }
}
