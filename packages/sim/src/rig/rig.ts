import { recordsAt, stringAt } from "@fleetward/shared/data/json";
import { ApiError } from "@fleetward/shared/kube/api-error";
import { nameKey, type KubeObject } from "@fleetward/shared/kube/resource";
import type { Change } from "../api/store.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { Moves } from "../reference/moves.ts";
import { Referee, type Survey } from "../reference/referee.ts";
import { KINDS, MEMBERS } from "../reference/wishes.ts";
import { Confirmations } from "./confirmations.ts";
import { copyOf, find, NAMESPACES, PASSWORD, stubOf } from "./manifests.ts";
import { tapMoves } from "./move-taps.ts";
import { User } from "./user.ts";
import { MemberAgent, type Agent } from "../world/agents.ts";
import type { ConnectionOptions } from "../world/connection.ts";
import type { Process } from "../world/process.ts";
import { World } from "../world/world.ts";
import { Trace } from "./trace.ts";

export const TOKEN_SECRET = { name: "token", key: "token" };
const RESTART_MS = [200, 200, 3000, 20_000];
const SECRET_TEXTS = [PASSWORD, btoa(PASSWORD)];

/** What has happened since the fleet last settled. */
class Round {
  /** The copies that a person has edited or deleted on a member, as `ID on MEMBER`. */
  readonly tampered = new Set<string>();
  readonly changedMembers = new Set<string>();
  /** The members whose leave was cut short. */
  readonly leaving = new Set<string>();
  isShopNew = false;
  isRestored = false;
  isUndone = false;
}

/** A world with two hub replicas and four members, its user, and the taps that report to the referee and the trace. */
export class Rig {
  readonly world: World;
  readonly trace: Trace;
  readonly referee: Referee;
  readonly confirmations: Confirmations;
  readonly moves: Moves;
  readonly user: User;
  /** How often each kind of fault has struck. */
  readonly faults = new Map<string, number>();
  /** The writes that each program has made, apart from those to the Lease. */
  readonly writes = new Map<string, number>();
  /** The first promise that was broken. */
  failure: { promise: string; how: string } | undefined;
  stepsTaken = 0;
  round = new Round();
  /** Restores the latest backup of the hub, in one of three ways. */
  restore: ((how: "etcd" | "etcd, bumped" | "objects") => void) | undefined;
  readonly #endings = new Set<() => void>();
  readonly #crashes = new Map<string, { atWrite: number; when: "before" | "after" }>();
  #writer: string | undefined;

  constructor(seed: number) {
    this.world = new World(seed);
    this.trace = new Trace(this.world.clock);
    this.referee = new Referee(this.survey, (promise, how) => this.breach(promise, how));
    this.confirmations = new Confirmations(this.world, (promise, how) => this.breach(promise, how));
    this.moves = new Moves((promise, how) => this.breach(promise, how));
    tapMoves(this.world, this.moves);
    this.user = new User(this.world, this.referee);
    const agents = [
      ...["hub-1", "hub-2"].map((name) => this.world.addHubAgent(name)),
      ...MEMBERS.map((name) => this.world.addMemberAgent(name)),
    ];
    for (const agent of agents) {
      this.#tap(agent);
      // In some runs, long work is interrupted at every step.
      if (seed % 4 === 0) agent.sliceMs = 0;
      agent.onExit = () => {
        const { clock } = this.world;
        this.endAfter(
          RESTART_MS[Math.floor(clock.random() * RESTART_MS.length)] ?? 0,
          () => agent.isRunning || agent.start(),
        );
      };
    }
    for (const member of MEMBERS)
      this.world.cluster(member).api.store.onChange((change) => this.#changed(member, change));
  }

  readonly survey: Survey = (member, id) => {
    const live = find(this.world.cluster(member).api.store, stubOf(id));
    return live && copyOf(live);
  };

  breach(promise: string, how: string): void {
    if (!this.failure) this.trace.note("BROKEN", `${promise}: ${how}`);
    this.failure ??= { promise, how };
  }

  fault(kind: string, who: string, detail = ""): void {
    this.faults.set(kind, (this.faults.get(kind) ?? 0) + 1);
    this.trace.note(who, `FAULT ${kind} ${detail}`.trimEnd());
  }

  member(name: string): MemberAgent {
    const agent = this.world.memberAgents.find((one) => one.name === name);
    if (!agent) throw new Error(`there is no member ${name}`);
    return agent;
  }

  /** `hub` is a replica that leads, if any does. */
  agent(name: string): Agent {
    const { hubAgents } = this.world;
    return (
      (name === "hub" && (hubAgents.find(({ asLeader }) => asLeader) ?? hubAgents[0])) || this.member(name)
    );
  }

  /** A second agent of a member, as during a rolling update. Nothing restarts it. */
  twinOf(member: string): Agent {
    const name = `${member}-2`;
    return (
      this.world.memberAgents.find((one) => one.name === name) ??
      this.#tap(this.world.addMemberAgent(name, member))
    );
  }

  crashAtWrite(program: string, nth: number, when: "before" | "after"): void {
    this.#crashes.set(program, { atWrite: (this.writes.get(program) ?? 0) + nth, when });
  }

  /** Ends a fault after a while, or at `heal` if that comes first. */
  endAfter(ms: number, end: () => void): void {
    const once = (): void => {
      if (this.#endings.delete(once)) end();
    };
    this.#endings.add(once);
    this.world.clock.after(ms, once);
  }

  heal(): void {
    this.#crashes.clear();
    for (const { interference, process } of this.world.agents) {
      interference.heal();
      if (process) process.beforeWaking = undefined;
    }
    for (const end of this.#endings) end();
  }

  settled(): void {
    this.round = new Round();
    this.confirmations.standstills.aheadMs = 0;
    this.moves.settled();
    this.referee.settled(this.user.wishes);
  }

  /** Notes a program's writes, and crashes it at the one that was chosen. */
  watchWrites(
    program: string,
    cluster: Cluster,
    current: () => Process | undefined,
  ): ConnectionOptions["around"] {
    return ({ method, path, query, body = "" }, answer) => {
      if (method === "GET" || query?.dryRun || path.includes("/leases/") || path.endsWith("reviews"))
        return answer();
      const count = (this.writes.get(program) ?? 0) + 1;
      const crash = this.#crashes.get(program);
      this.writes.set(program, count);
      if (!path.includes("/secrets")) this.#checkSecrecy(body, `a write to ${path}`);
      if (path.endsWith("/status")) this.referee.said(body);
      if (crash?.atWrite === count && current()?.ended.aborted === false) {
        this.fault("crash", program, `${crash.when} its next write`);
        current()?.kill();
        if (crash.when === "before") throw new ApiError(500, "never sent");
      }
      const what = `${method} ${path.replace(/^.*?\/v\d+\/(namespaces\/)?/, "")}`;
      const { version } = cluster.api.store;
      this.trace.note(program, what);
      const line = this.trace.lines.length - 1;
      this.#writer = program;
      try {
        return answer();
      } catch (error) {
        if (error instanceof ApiError) this.trace.lines[line] += ` -> ${error.status}`;
        throw error;
      } finally {
        if (version === cluster.api.store.version) this.trace.lines[line] += " (no change)";
        this.#writer = undefined;
      }
    };
  }

  #checkSecrecy(text: string, where: string): void {
    if (SECRET_TEXTS.some((secret) => text.includes(secret)))
      this.breach("no Secret leaks", `${where} has a Secret's data`);
  }

  #tap<A extends Agent>(agent: A): A {
    const { name, cluster } = agent;
    agent.around = this.watchWrites(name, cluster, () => agent.process);
    agent.writeLog = (line) => {
      this.#checkSecrecy(line, `the log of ${name}`);
      const { level, time: _time, name: _name, msg, ...fields } = JSON.parse(line) as Record<string, unknown>;
      this.trace.note(name, `${String(level)}: ${String(msg)} ${Object.values(fields).join(" ")}`.trimEnd());
    };
    if (agent instanceof MemberAgent) {
      agent.settings = { tokenSecret: TOKEN_SECRET };
      agent.onLink = (link) => {
        link.hub.onSend = (text) => {
          this.#sent(`hub>${name}`, text, cluster.name);
          this.confirmations.carried(cluster.name, text, true);
        };
        link.member.onSend = (text) => {
          this.#sent(`${name}>hub`, text);
          this.confirmations.carried(cluster.name, text, false);
        };
      };
    }
    return agent;
  }

  #sent(route: string, text: string, member?: string): void {
    const {
      type,
      placement = "",
      objects,
      keys = [],
    } = JSON.parse(text) as { type: string; placement?: string; objects?: unknown; keys?: string[] };
    if (!member) this.#checkSecrecy(text, `the message ${route}`);
    const manifests = member
      ? recordsAt({ objects }, "objects").map(({ manifest }) => manifest as KubeObject)
      : [];
    const contents = manifests.map((manifest) => `${manifest.metadata.name}@${copyOf(manifest).version}`);
    this.trace.note(route, [type, placement, ...contents, ...keys].join(" ").trimEnd());
    for (const { metadata } of manifests) this.referee.sent(member ?? "", nameKey(metadata));
  }

  #changed(member: string, { object, before, isDeletion }: Change): void {
    const id = nameKey(object.metadata);
    if (
      this.#writer === undefined ||
      !NAMESPACES.includes(object.metadata.namespace ?? (object.kind === "Namespace" ? id : ""))
    )
      return;
    if (isDeletion || stringAt(object, "metadata", "deletionTimestamp"))
      this.referee.deleted(
        member,
        id,
        this.round.tampered.has(`${id} on ${member}`) ? undefined : copyOf(object).team,
      );
    else if (KINDS[id] === object.kind)
      this.referee.wrote(member, id, before && copyOf(before), copyOf(object));
  }
}
