import { LABEL } from "@fleetward/shared/api/names";
import { RESOURCE_BINDINGS, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { nameKey, type KubeObject } from "@fleetward/shared/kube/resource";
import type { ToMember } from "@fleetward/shared/link/protocol";
import { expect } from "vitest";
import { hub } from "./fleet.ts";
import { memberCluster } from "./objects.ts";
import { Pretence } from "./pretence.ts";
import { ScriptedMember, type Link } from "./scripted-member.ts";
import { newToken } from "./spare.ts";
import { eventually } from "./waiting.ts";

/** A scripted member that answers the hub as an agent would, and applies nothing. A test sets its health. */
export class ActingMember implements AsyncDisposable {
  readonly name: string;
  /** Every order that changed what it runs, on all its links. */
  readonly orders: ("put" | "remove" | "withdraw")[] = [];
  /** How often it has answered the hub with a report. */
  reports = 0;
  readonly #member: ScriptedMember;
  readonly #pretence = new Pretence();
  #link: Link | undefined;

  private constructor(member: ScriptedMember) {
    this.#member = member;
    this.name = member.name;
  }

  static async join(token: string, name: string, labels: Record<string, string> = {}): Promise<ActingMember> {
    const member = new ActingMember(await ScriptedMember.join(token, name));
    await hub.patch(memberCluster(name), { metadata: { labels } });
    await member.connect();
    return member;
  }

  async connect(): Promise<void> {
    const link = await this.#member.connect(this.#pretence.placements);
    this.#link = link;
    let answered = 0;
    const catchUp = (): void => {
      while (answered < link.received.length) this.#answer(link, link.received[answered++]!);
    };
    link.socket.on("message", catchUp);
    catchUp();
    await hub.seesCondition(memberCluster(this.name), "Ready");
  }

  cutOff(): void {
    this.#link?.socket.terminate();
    this.#link = undefined;
  }

  setHealthy(healthy: boolean): void {
    this.#pretence.healthy = healthy;
    for (const placement of this.#pretence.placements) this.#link?.send(this.#pretence.report(placement));
  }

  runs({ metadata }: KubeObject): boolean {
    return this.#pretence.runs(nameKey(metadata));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#member[Symbol.asyncDispose]();
  }

  #answer(link: Link, message: ToMember): void {
    const { type } = message;
    if (type === "remove" || type === "withdraw" || (type === "put" && message.objects.length > 0))
      this.orders.push(type);
    const answer = this.#pretence.answer(message);
    if (answer?.type === "report") this.reports++;
    if (answer) link.send(answer);
  }
}

/** The acting members of one test, named `PREFIX-SUFFIX`, so that tests which run together share none. */
export class Troupe implements AsyncDisposable {
  readonly members: ActingMember[] = [];
  /** The `clusters` that select them all. */
  readonly clusters: { names: string[] };
  readonly #prefix: string;
  #token: Promise<string> | undefined;

  constructor(prefix: string) {
    this.#prefix = prefix;
    this.clusters = { names: [`${prefix}-*`] };
  }

  async add(suffix: string, labels?: Record<string, string>): Promise<ActingMember> {
    this.#token ??= newToken("--uses=1000");
    const member = await ActingMember.join(await this.#token, `${this.#prefix}-${suffix}`, labels);
    this.members.push(member);
    return member;
  }

  addAll(...suffixes: string[]): Promise<ActingMember[]> {
    return Promise.all(suffixes.map((suffix) => this.add(suffix)));
  }

  running(app: KubeObject): ActingMember[] {
    return this.members.filter((member) => member.runs(app));
  }

  idle(app: KubeObject): ActingMember[] {
    return this.members.filter((member) => !member.runs(app));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.members.map((member) => member[Symbol.asyncDispose]()));
  }
}

export function bindingsOf({ metadata: { name, namespace } }: KubeObject): Promise<ResourceBinding[]> {
  return hub.client.list(RESOURCE_BINDINGS, { namespace, labelSelector: `${LABEL.placement}=${name}` });
}

/** The members that have a binding of this placement and no order to drop it, sorted. */
export async function boundTo(app: KubeObject): Promise<string[]> {
  return (await bindingsOf(app)).flatMap(({ spec }) => (spec.withdraw ? [] : spec.member)).sort();
}

export function namesOf(members: readonly { name: string }[]): string[] {
  return members.map(({ name }) => name).sort();
}

/** Waits until exactly these members are bound. */
export async function settlesOn(app: KubeObject, ...members: { name: string }[]): Promise<void> {
  await eventually(async () => expect(await boundTo(app)).toEqual(namesOf(members)));
}

/** Waits until new work has been healthy for long enough not to be blamed for a failure, which takes up to a minute. */
export async function staysHealthy(app: KubeObject): Promise<void> {
  await eventually(async () => {
    for (const { status } of await bindingsOf(app)) expect(status).toHaveProperty("healthyDigest");
  }, 120_000);
}
