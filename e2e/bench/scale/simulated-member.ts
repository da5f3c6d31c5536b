import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Socket } from "node:net";
import type { SecureContext } from "node:tls";
import type { MemberFacts } from "@fleetward/shared/api/member-cluster";
import { generateMemberKey, signAssertion } from "@fleetward/shared/link/member-key";
import { LIMITS, SUBPROTOCOL, type ToHub, type ToMember } from "@fleetward/shared/link/protocol";
import { HUB_SERVER_NAME, INSTANCE_HEADER, ROUTE } from "@fleetward/shared/link/routes";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { backoff, pause } from "@fleetward/shared/runtime/wait";
import { WebSocket } from "ws";
import { Pretence } from "../../harness/pretence.ts";

/** As the member agent's. */
const TIMING = { firstRedialMs: 250, maxRedialMs: 5000, pingMs: 10_000 };

const TOKEN_MS = 60_000;

export type Put = Extract<ToMember, { type: "put" }>;

export interface Surroundings {
  hubId: string;
  facts: MemberFacts;
  trust: SecureContext;
  signal: AbortSignal;
  onPut: (member: SimulatedMember, put: Put, frame: Buffer) => void;
  /** Runs an answer, now or later. */
  inTurn: (answer: () => void) => void;
}

/** A member that speaks the link protocol with a key of its own, redials as an agent does, and applies nothing. */
export class SimulatedMember {
  readonly name: string;
  readonly key = generateMemberKey();
  /** The placements for which the present link has said that all is sent. */
  readonly inStep = new Set<string>();
  readonly received = { manifests: 0, bytes: 0, links: 0 };
  readonly #instance = randomUUID();
  readonly #pretence = new Pretence();
  readonly #around: Surroundings;
  readonly #wires = new WeakMap<WebSocket, Socket>();
  #signed = { jwt: "", until: 0 };
  #link: WebSocket | undefined;
  #bytesPerSecond = Infinity;
  #nextRead: NodeJS.Timeout | undefined;

  constructor(name: string, around: Surroundings) {
    this.name = name;
    this.#around = around;
  }

  /** Opens a socket whose messages this member takes as the hub's. */
  async dial(address: string): Promise<WebSocket> {
    const { trust, signal } = this.#around;
    const authorization = `Bearer ${await this.#token()}`;
    signal.throwIfAborted();
    const options = {
      headers: { authorization, [INSTANCE_HEADER]: this.#instance },
      secureContext: trust,
      servername: HUB_SERVER_NAME,
      perMessageDeflate: false,
      handshakeTimeout: 10_000,
    };
    const socket = new WebSocket(`wss://${address}${ROUTE.link}`, SUBPROTOCOL, options);
    const stop = () => socket.terminate();
    signal.addEventListener("abort", stop);
    socket.on("close", () => signal.removeEventListener("abort", stop));
    socket.once("upgrade", (response) => this.#wires.set(socket, response.socket));
    socket.on("error", stop).on("message", (frame: Buffer) => this.#take(socket, frame));
    await once(socket, "open");
    return socket;
  }

  async keepLinked(address: string): Promise<void> {
    const { signal } = this.#around;
    for (let attempt = 1; !signal.aborted; attempt++) {
      const link = await this.dial(address).catch(() => undefined);
      if (link) {
        await this.#converse(link);
        attempt = 1;
      }
      await pause(
        systemClock,
        backoff(systemClock, attempt, TIMING.firstRedialMs, TIMING.maxRedialMs),
        signal,
      );
    }
  }

  /** At 0 the member reads nothing, but its pings keep the link open. */
  readAt(bytesPerSecond: number): void {
    this.#bytesPerSecond = bytesPerSecond;
    clearTimeout(this.#nextRead);
    if (bytesPerSecond === 0) this.#link?.pause();
    else this.#link?.resume();
  }

  /** A thousand members that signed for every refused dial would take the cores from a hub that is starting. */
  async #token(): Promise<string> {
    if (Date.now() > this.#signed.until) {
      const jwt = await signAssertion(this.key, this.name, this.#around.hubId, Date.now());
      this.#signed = { jwt, until: Date.now() + TOKEN_MS };
    }
    return this.#signed.jwt;
  }

  async #converse(link: WebSocket): Promise<void> {
    this.#link = link;
    this.received.links++;
    send(link, { type: "hello", features: [], placements: this.#pretence.placements });
    send(link, { type: "facts", facts: this.#around.facts });
    const heartbeat = setInterval(() => link.ping(), TIMING.pingMs);
    await new Promise((resolve) => link.once("close", resolve));
    clearInterval(heartbeat);
    this.inStep.clear();
  }

  #take(socket: WebSocket, frame: Buffer): void {
    const message = JSON.parse(frame.toString()) as ToMember;
    this.received.bytes += frame.length;
    if (message.type === "put") {
      this.received.manifests += message.objects.length;
      if (message.digest) this.inStep.add(message.placement);
      this.#around.onPut(this, message, frame);
    }
    this.#around.inTurn(() => {
      // As an agent's, the answers of one tick share one write.
      const wire = this.#wires.get(socket)!;
      wire.cork();
      process.nextTick(() => wire.uncork());
      send(socket, this.#pretence.answer(message));
    });
    if (this.#bytesPerSecond === Infinity || this.#bytesPerSecond === 0) return;
    socket.pause();
    this.#nextRead = setTimeout(() => socket.resume(), (1000 * frame.length) / this.#bytesPerSecond).unref();
  }
}

function send(socket: WebSocket, message: ToHub | undefined): void {
  if (message?.type === "holding" && message.objects.length > LIMITS.keysPerMessage) {
    send(socket, { ...message, objects: message.objects.slice(0, LIMITS.keysPerMessage), more: true });
    send(socket, { ...message, objects: message.objects.slice(LIMITS.keysPerMessage) });
  } else if (message) socket.send(JSON.stringify(message));
}
