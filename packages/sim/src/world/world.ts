import { setImmediate as nextTurn } from "node:timers/promises";
import { HUB_NAMESPACE, MEMBER_NAMESPACE } from "@fleetward/shared/api/names";
import { KubeClient } from "@fleetward/shared/kube/client";
import { systemClock } from "@fleetward/shared/runtime/clock";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { pause } from "@fleetward/shared/runtime/wait";
import { VirtualClock } from "@fleetward/shared/testing/virtual-clock";
import { Cluster } from "../cluster/cluster.ts";
import { HubAgent, MemberAgent, type Agent } from "./agents.ts";
import { ModelCharts } from "./charts.ts";
import { Connection } from "./connection.ts";
import type { Leader } from "./gateway.ts";
import { Process } from "./process.ts";
import { doThreadWork, takeOverThreads } from "./threads.ts";

/**
 * A hub and its members in one process, where one world exists at a time. Time passes only while the observer waits
 * for it, and then without delay.
 */
export class World {
  readonly clock: VirtualClock;
  readonly hub: Cluster;
  readonly charts = new ModelCharts();
  readonly hubAgents: HubAgent[] = [];
  readonly memberAgents: MemberAgent[] = [];
  /** Whoever drives the world, such as a test or a command. */
  readonly observer: Process;
  /** Told what a timer's task throws, which would have ended a real process. */
  onError = (error: unknown): void => void Promise.reject(error);
  readonly #members = new Map<string, Cluster>();
  readonly #awaited = new Set<() => void>();
  #isRunning = false;

  constructor(seed = 1) {
    this.clock = new VirtualClock({ seed });
    this.hub = new Cluster("hub", this.clock, HUB_NAMESPACE);
    this.observer = new Process("admin", this.clock);
    this.observer.clock.after = (ms, task) => this.#await(ms, task);
    takeOverThreads(() => void this.#run());
    // The command, and the libraries that it uses, read the time directly.
    Object.assign(systemClock, this.observer.clock);
    Date.now = () => this.clock.now();
  }

  get agents(): Agent[] {
    return [...this.hubAgents, ...this.memberAgents];
  }

  /** The hub, or a member's cluster, which is made when it is first asked for. */
  cluster(name: string): Cluster {
    if (name === this.hub.name) return this.hub;
    const cluster = this.#members.get(name) ?? new Cluster(name, this.clock, MEMBER_NAMESPACE);
    this.#members.set(name, cluster);
    return cluster;
  }

  /** The observer's client of a cluster. */
  client(cluster: string): Kube {
    return new KubeClient(new Connection(this.cluster(cluster), this.observer));
  }

  addHubAgent(name: string): HubAgent {
    const agent = new HubAgent(name, this.hub, this.clock, this.charts);
    this.hubAgents.push(agent);
    return agent;
  }

  addMemberAgent(name: string, cluster = name): MemberAgent {
    const agent = new MemberAgent(name, this.cluster(cluster), this.clock, () => this.findLeader());
    this.memberAgents.push(agent);
    return agent;
  }

  /** While two replicas take themselves for the leader, a connection may reach either. */
  findLeader(): Leader | undefined {
    const leaders = this.hubAgents.flatMap(({ asLeader }) => asLeader ?? []);
    return leaders[Math.floor(this.clock.random() * leaders.length)];
  }

  sleep(ms: number): Promise<void> {
    return pause(this.observer.clock, ms);
  }

  /** Resolves when nothing of this world is left to run. */
  async end(): Promise<void> {
    for (const agent of this.agents) agent.onExit = undefined;
    for (const program of [...this.agents, this.observer]) program.kill();
    do await nextTurn();
    while (this.#isRunning);
  }

  #await(ms: number, task: () => void): () => void {
    const cancelTimer = this.clock.after(ms, () => {
      this.#awaited.delete(cancel);
      task();
    });
    const cancel = (): void => {
      this.#awaited.delete(cancel);
      cancelTimer();
    };
    this.#awaited.add(cancel);
    void this.#run();
    return cancel;
  }

  #runNextTimer(): boolean {
    try {
      return this.clock.runNextTimer();
    } catch (error) {
      this.onError(error);
      return true;
    }
  }

  async #run(): Promise<void> {
    if (this.#isRunning) return;
    this.#isRunning = true;
    for (;;) {
      await nextTurn();
      const work = doThreadWork();
      if (work) await work;
      else if (this.#awaited.size === 0 || this.observer.ended.aborted || !this.#runNextTimer()) break;
    }
    this.#isRunning = false;
  }
}
