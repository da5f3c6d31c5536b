import { connect, createServer, type Server, type Socket } from "node:net";

/** The first byte of a relayed connection. No TLS record starts with it. */
const RELAYED = 0;
const FIRST_BYTE_MS = 10_000;
/** Links ping every ten seconds, so a relay that is silent for this long is dead. */
const RELAY_SILENCE_MS = 45_000;

/** Where connections go: into this process, or to the leader's `HOST:PORT`. */
export type Destination = Server | string | undefined;

/**
 * The port that members dial, on every replica. The leader serves a connection itself. A follower relays its bytes
 * with TLS unopened, so the leader alone authenticates members.
 */
export class FrontDoor {
  readonly server = createServer({ noDelay: true }, (socket) => this.#accept(socket));
  readonly #destination: () => Destination;
  readonly #sockets = new Map<Socket, Destination>();

  constructor(destination: () => Destination, signal: AbortSignal) {
    this.#destination = destination;
    const sweep = setInterval(() => this.#dropStale(), 500);
    signal.addEventListener("abort", () => {
      clearInterval(sweep);
      this.server.close();
      for (const [socket, to] of this.#sockets) if (typeof to !== "object") socket.destroy();
    });
  }

  /** A leader whose node died closes nothing, so its members are sent to dial again. */
  #dropStale(): void {
    const now = this.#destination();
    for (const [socket, to] of this.#sockets) if (to !== undefined && to !== now) socket.destroy();
  }

  #accept(socket: Socket): void {
    this.#sockets.set(socket, undefined);
    const silence = setTimeout(() => socket.destroy(), FIRST_BYTE_MS);
    socket.on("error", () => socket.destroy());
    socket.on("close", () => {
      clearTimeout(silence);
      this.#sockets.delete(socket);
    });
    socket.once("data", (head: Buffer) => {
      clearTimeout(silence);
      socket.pause();
      const [relayed, to] = [head[0] === RELAYED, this.#destination()];
      // Relaying twice could go round in circles while two replicas each take the other for the leader.
      if (to === undefined || (relayed && typeof to === "string")) return void socket.destroy();
      this.#sockets.set(socket, to);
      if (typeof to === "string") return relay(socket, head, to);
      socket.unshift(relayed ? head.subarray(1) : head);
      to.emit("connection", socket);
    });
  }
}

function relay(socket: Socket, head: Buffer, address: string): void {
  const { hostname, port } = URL.parse(`tcp://${address}`) ?? {};
  if (!hostname || !port) return void socket.destroy();
  const upstream = connect({
    host: hostname.replaceAll(/[[\]]/g, ""),
    port: Number(port),
    noDelay: true,
    timeout: RELAY_SILENCE_MS,
  });
  const drop = (): void => void socket.destroy();
  upstream.on("error", drop).on("timeout", drop);
  socket.on("close", () => upstream.destroy());
  upstream.write(Buffer.concat([Buffer.of(RELAYED), head]));
  socket.pipe(upstream).pipe(socket);
}
