import { setMaxListeners } from "node:events";
import { createSecureContext } from "node:tls";
import type { HubIdentity } from "@fleetward/hub-agent/edge/identity/authority";
import type { MemberFacts } from "@fleetward/shared/api/member-cluster";
import { stringAt } from "@fleetward/shared/data/json";
import { FACTS } from "../../harness/pretence.ts";
import { SimulatedMember, type Put, type Surroundings } from "./simulated-member.ts";

const ARRIVAL_MS = 300_000;

type Awaits = (member: SimulatedMember, put: Put, frame: Buffer) => boolean;

export interface Arrival {
  ms: number;
  /** The message that the last member got. */
  frame: Buffer;
}

/** The simulated members, all in this process. */
export class Crowd implements Disposable {
  readonly members: SimulatedMember[];
  readonly #stop = new AbortController();
  readonly #listeners = new Set<Surroundings["onPut"]>();
  #heldAnswers: (() => void)[] | undefined;

  constructor(size: number, { id, authority }: HubIdentity, facts: MemberFacts = FACTS) {
    setMaxListeners(0, this.#stop.signal);
    const around = {
      hubId: id,
      facts,
      trust: createSecureContext({ ca: authority.cert }),
      signal: this.#stop.signal,
      onPut: (member: SimulatedMember, put: Put, frame: Buffer) => {
        for (const listener of this.#listeners) listener(member, put, frame);
      },
      inTurn: (answer: () => void) => (this.#heldAnswers ? void this.#heldAnswers.push(answer) : answer()),
    };
    this.members = Array.from({ length: size }, (_, n) => new SimulatedMember(`simulated-${n}`, around));
  }

  total(of: keyof SimulatedMember["received"]): number {
    return this.members.reduce((sum, { received }) => sum + received[of], 0);
  }

  /**
   * Times from just before `cause` until the last of `receivers` has parsed a ConfigMap of this version. Members answer
   * only then: real ones do so on their own machines, and here the work would pad a time and its baseline alike.
   */
  async timeArrival(version: string, receivers: SimulatedMember[], cause: () => unknown): Promise<Arrival> {
    const held: (() => void)[] = (this.#heldAnswers = []);
    let last: Buffer = Buffer.alloc(0);
    const isIt: Awaits = (_, { objects }, frame) => {
      if (stringAt(objects[0]?.manifest, "data", "version") !== version) return false;
      last = frame;
      return true;
    };
    try {
      return { ms: await this.timeUntil(receivers, isIt, cause), frame: last };
    } finally {
      this.#heldAnswers = undefined;
      for (const answer of held) answer();
    }
  }

  /** Times from just before `cause` until each of `receivers` has parsed a message that `isIt` accepts. */
  async timeUntil(receivers: SimulatedMember[], isIt: Awaits, cause: () => unknown): Promise<number> {
    const awaited = new Set(receivers);
    const { promise, resolve, reject } = Promise.withResolvers<number>();
    const deadline = setTimeout(() => reject(new Error(`${awaited.size} members got nothing`)), ARRIVAL_MS);
    const listener: Surroundings["onPut"] = (member, put, frame) => {
      if (!awaited.has(member) || !isIt(member, put, frame)) return;
      awaited.delete(member);
      if (awaited.size === 0) resolve(performance.now() - start);
    };
    this.#listeners.add(listener);
    const start = performance.now();
    try {
      return (await Promise.all([promise, cause()]))[0];
    } finally {
      clearTimeout(deadline);
      this.#listeners.delete(listener);
    }
  }

  [Symbol.dispose](): void {
    this.#stop.abort();
  }
}
