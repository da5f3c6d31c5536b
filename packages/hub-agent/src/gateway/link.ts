import { once } from "node:events";
import { closeLink } from "@fleetward/shared/link/channel";
import type { ToMember } from "@fleetward/shared/link/protocol";
import type { WebSocket } from "ws";

/** Unsent bytes beyond which a link waits. What waits is keys, so a slow member's backlog stays bounded. */
const HIGH_WATER_BYTES = 512 << 10;

/** Something with messages to send when the link has room. */
export interface Sender {
  /** Sends at most one message, and gives whether more remain. */
  sendNext: () => boolean;
}

/** One member's open link. Senders take turns, and none writes while the socket is backed up. */
export class Link {
  readonly member: string;
  readonly instance: string;
  readonly #socket: WebSocket;
  readonly #waiting = new Set<Sender>();
  #scheduled = false;

  constructor(member: string, instance: string, socket: WebSocket) {
    this.member = member;
    this.instance = instance;
    this.#socket = socket;
  }

  /** Whether every sender has sent all it has. */
  get drained(): boolean {
    return this.#waiting.size === 0;
  }

  send(message: ToMember): void {
    this.sendFrame(JSON.stringify(message));
  }

  sendFrame(frame: string | Buffer): void {
    this.#socket.send(frame, { binary: false }, this.#resume);
  }

  wake(sender: Sender): void {
    this.#waiting.add(sender);
    this.#resume();
  }

  /** Whether the member answers a ping in time. */
  answers(timeoutMs: number): Promise<boolean> {
    const pong = once(this.#socket, "pong", { signal: AbortSignal.timeout(timeoutMs) });
    this.#socket.ping();
    return pong.then(
      () => true,
      () => false,
    );
  }

  close(code: number, reason: string): void {
    closeLink(this.#socket, code, reason);
  }

  readonly #resume = (): void => {
    if (this.#scheduled || this.drained) return;
    this.#scheduled = true;
    queueMicrotask(this.#pump);
  };

  readonly #pump = (): void => {
    this.#scheduled = false;
    for (const sender of this.#waiting) {
      if (this.#socket.readyState !== this.#socket.OPEN || this.#socket.bufferedAmount > HIGH_WATER_BYTES)
        return;
      this.#waiting.delete(sender);
      if (sender.sendNext()) this.#waiting.add(sender);
    }
  };
}
