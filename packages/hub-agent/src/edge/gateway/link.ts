import { once } from "node:events";
import { messageOf } from "@fleetward/shared/errors";
import type { ToMember } from "@fleetward/shared/link/protocol";
import type { Channel } from "@fleetward/shared/runtime/channel";
import type { Clock } from "@fleetward/shared/runtime/clock";
import type { Log } from "@fleetward/shared/runtime/log";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import { deadline } from "@fleetward/shared/runtime/wait";
import type { Link, Sender } from "../../tables/links.ts";
import type { Pump } from "./pump.ts";

/** Unsent bytes beyond which a link waits. What waits is keys, so a slow member's backlog stays bounded. */
export const HIGH_WATER_BYTES = 512 << 10;

/**
 * Removals, acknowledgements and pongs do not wait, so a link with more than this unsent is cut. Messages are counted
 * too, since a small one takes far more memory than its bytes.
 */
export const MAX_BACKLOG = { bytes: 32 << 20, messages: 50_000 };

/** One member's open link. Senders take turns, and none writes while the channel is backed up. */
export class SocketLink implements Link {
  readonly member: string;
  readonly instance: string;
  readonly #channel: Channel;
  readonly #clock: Clock;
  readonly #log: Log;
  readonly #pump: Pump;
  readonly #waiting = new Set<Sender>();
  #unsentMessages = 0;
  #scheduled = false;

  /** The channel must not answer pings by itself. */
  constructor(
    member: string,
    instance: string,
    channel: Channel,
    { clock, log, pump }: Omit<Runtime, "signal"> & { pump: Pump },
  ) {
    this.member = member;
    this.instance = instance;
    this.#channel = channel;
    this.#clock = clock;
    this.#log = log;
    this.#pump = pump;
    channel.on("ping", (data) => {
      if (this.#admitsMessage()) channel.pong(data, this.#written);
    });
  }

  /** The bytes that wait in this process for the member to read. */
  get backlog(): number {
    return this.#channel.backlog;
  }

  /** Whether every sender has sent all it has. */
  get drained(): boolean {
    return this.#waiting.size === 0;
  }

  send(message: ToMember): void {
    this.sendFrame(JSON.stringify(message));
  }

  sendFrame(frame: string | Buffer): void {
    if (this.#admitsMessage()) this.#channel.sendText(frame, this.#written);
  }

  wake(sender: Sender): void {
    this.#waiting.add(sender);
    this.#resume();
  }

  /** Whether the member answers a ping in time. */
  answers(timeoutMs: number): Promise<boolean> {
    const pong = once(this.#channel, "pong", { signal: deadline(this.#clock, timeoutMs) });
    this.#channel.ping();
    return pong.then(
      () => true,
      () => false,
    );
  }

  close(code: number, reason: string): void {
    this.#channel.close(code, reason);
  }

  /** Counts one more message as unsent, unless the link is closed or has to be. */
  #admitsMessage(): boolean {
    if (!this.#channel.isOpen) return false;
    if (this.backlog <= MAX_BACKLOG.bytes && this.#unsentMessages < MAX_BACKLOG.messages) {
      this.#unsentMessages++;
      return true;
    }
    const unsent = { bytes: this.backlog, messages: this.#unsentMessages };
    this.#log.warn(unsent, "the member does not read its link; closing it");
    // A close frame would only join the backlog.
    this.#channel.terminate();
    return false;
  }

  readonly #written = (): void => {
    this.#unsentMessages--;
    this.#resume();
  };

  #resume(): void {
    if (this.#scheduled || this.drained) return;
    this.#scheduled = true;
    this.#pump.add(this.#takeTurn);
  }

  readonly #takeTurn = (): boolean => {
    const [sender] = this.#waiting;
    if (!sender || !this.#channel.isOpen || this.backlog > HIGH_WATER_BYTES) return (this.#scheduled = false);
    this.#waiting.delete(sender);
    try {
      if (sender.sendNext()) this.#waiting.add(sender);
    } catch (error) {
      this.#log.error(`cannot send to the member; closing its link: ${messageOf(error)}`);
      this.#channel.terminate();
      // It stays scheduled, and so gets no further turn.
      return false;
    }
    return (this.#scheduled = !this.drained);
  };
}
