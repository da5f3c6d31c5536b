import { EventEmitter } from "node:events";
import type { Writable } from "node:stream";
import type { WebSocket } from "ws";
import { truncate } from "../errors.ts";
import type { Channel, ChannelEvents } from "../runtime/channel.ts";
import type { Clock } from "../runtime/clock.ts";

const CLOSE_GRACE_MS = 1000;

/** A channel over a WebSocket, which may still be connecting. */
export class WebSocketChannel extends EventEmitter<ChannelEvents> implements Channel {
  readonly #socket: WebSocket;
  readonly #clock: Clock;

  #wire: Writable | undefined;
  #isCorked = false;

  /** `wire` is the connection under a socket that a server has accepted. */
  constructor(socket: WebSocket, clock: Clock, wire?: Writable) {
    super();
    this.#wire = wire;
    socket.once("upgrade", (response) => (this.#wire = response.socket));
    this.#socket = socket;
    this.#clock = clock;
    socket.on("message", (data, binary) => this.emit("message", data as Buffer, binary));
    socket.on("ping", (data) => this.emit("ping", data));
    socket.on("pong", () => this.emit("pong"));
    socket.on("close", (code, reason) => this.emit("close", code, reason.toString()));
    // An error that nobody listens for would end the process. `close` follows it in any case.
    socket.on("error", (error) => this.listenerCount("error") > 0 && this.emit("error", error));
  }

  get isOpen(): boolean {
    return this.#socket.readyState === this.#socket.OPEN;
  }

  get backlog(): number {
    return this.#socket.bufferedAmount;
  }

  sendText(text: string | Buffer, written?: () => void): void {
    this.#gather();
    this.#socket.send(text, { binary: false }, written);
  }

  sendBinary(frame: Buffer): void {
    this.#socket.send(frame, { binary: true });
  }

  ping(): void {
    this.#socket.ping();
  }

  pong(data: Buffer, written?: () => void): void {
    this.#socket.pong(data, undefined, written);
  }

  close(code: number, reason: string): void {
    // A close frame has room for 123 bytes of reason.
    this.#socket.close(code, truncate(reason.replaceAll(/[^ -~]/g, "?"), 100));
    this.#clock.after(CLOSE_GRACE_MS, () => this.terminate(), { unref: true });
  }

  terminate(): void {
    this.#socket.terminate();
  }

  /** The messages of one tick share one write, and the writes of a broadcast follow each other without a break. */
  #gather(): void {
    if (this.#isCorked) return;
    this.#isCorked = true;
    this.#wire?.cork();
    process.nextTick(() => {
      this.#isCorked = false;
      this.#wire?.uncork();
    });
  }
}
