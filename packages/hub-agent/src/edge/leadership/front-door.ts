import { connect, createServer, isIP, type Server, type Socket } from "node:net";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import { every } from "@fleetward/shared/runtime/wait";
import type { Lobby } from "../gateway/lobby.ts";

/** The first byte of a relayed connection. The caller's address follows as text, and then the caller's bytes. */
const RELAYED = 0;
/** The first byte of every TLS connection. */
const TLS_HANDSHAKE = 0x16;
/** An IPv6 address with the name of an interface. */
const MAX_ADDRESS_BYTES = 64;
/** How long a relay waits to reach the leader, and for a caller to take the last of what the leader sent. */
const RELAY_PATIENCE_MS = 45_000;
/** A followed log may be silent for any time, so TCP's own probes tell whether either end has died. */
const KEEP_ALIVE_MS = 15_000;

/** Where connections go: into this process, or to the leader's `HOST:PORT`. */
export type Destination = Server | string | undefined;

/**
 * The port that members dial, on every replica. The leader serves a connection itself. A follower relays its bytes
 * with TLS unopened, so the leader alone authenticates members. A connection is in the lobby of one replica
 * or the other until it has shown a credential.
 */
export class FrontDoor {
  readonly server = createServer({ noDelay: true }, (socket) => this.#accept(socket));
  readonly #destination: () => Destination;
  readonly #lobby: Lobby;
  readonly #sockets = new Map<Socket, Destination>();

  constructor(
    { clock, signal }: Pick<Runtime, "clock" | "signal">,
    destination: () => Destination,
    lobby: Lobby,
  ) {
    this.#lobby = lobby;
    this.#destination = destination;
    const stopSweeping = every(clock, 500, () => this.#dropStale());
    signal.addEventListener("abort", () => {
      stopSweeping();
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
    socket.on("error", () => socket.destroy());
    socket.on("close", () => this.#sockets.delete(socket));
    this.#lobby.enter(socket);
    socket.once("data", (head: Buffer) => {
      socket.pause();
      const [relayed, to] = [head[0] === RELAYED, this.#destination()];
      // Relaying twice could go round in circles while two replicas each take the other for the leader.
      if (to === undefined || (relayed && typeof to === "string")) return void socket.destroy();
      const start = head.indexOf(TLS_HANDSHAKE);
      if (start < 0 || start > (relayed ? 1 + MAX_ADDRESS_BYTES : 0)) return void socket.destroy();
      this.#sockets.set(socket, to);
      if (typeof to === "string") return relay(socket, head, to, () => this.#lobby.release(socket));
      const caller = head.toString("latin1", 1, start);
      if (isIP(caller)) this.#lobby.relayedFor(socket, caller);
      socket.unshift(head.subarray(start));
      to.emit("connection", socket);
    });
  }
}

function relay(socket: Socket, head: Buffer, address: string, onConnect: () => void): void {
  const { hostname, port } = URL.parse(`tcp://${address}`) ?? {};
  if (!hostname || !port) return void socket.destroy();
  const upstream = connect({
    host: hostname.replaceAll(/[[\]]/g, ""),
    port: Number(port),
    noDelay: true,
    timeout: RELAY_PATIENCE_MS,
  });
  const drop = (): void => void socket.destroy();
  upstream.on("error", drop).on("timeout", drop).once("connect", onConnect);
  upstream.once("connect", () => upstream.setTimeout(0).setKeepAlive(true, KEEP_ALIVE_MS));
  socket.setKeepAlive(true, KEEP_ALIVE_MS);
  // Merely ending the socket would let a caller that never closes its side hold it for ever.
  upstream.on("close", () => socket.setTimeout(RELAY_PATIENCE_MS, drop).destroySoon());
  socket.on("close", () => upstream.destroy());
  upstream.write(Buffer.concat([Buffer.of(RELAYED), Buffer.from(socket.remoteAddress ?? ""), head]));
  socket.pipe(upstream).pipe(socket);
}
