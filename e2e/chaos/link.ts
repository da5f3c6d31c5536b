import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const TRICKLE = { bytes: 700, ms: 60 };

/** The network between one member and the hub. */
export class Link implements Disposable {
  /** A stalled link loses nothing: bytes, and the news that one end has closed, arrive once it is whole again. */
  state: "whole" | "cut" | "stalled" | "slow" = "whole";
  readonly #sockets = new Set<Socket>();
  readonly #server;

  private constructor(port: number) {
    this.#server = createServer({ allowHalfOpen: true, noDelay: true }, (member) => {
      if (this.state === "cut") return void member.destroy();
      const hub = connect({ port, host: "127.0.0.1", allowHalfOpen: true, noDelay: true });
      void this.#carry(member, hub);
      void this.#carry(hub, member);
    });
  }

  static async to(port: number): Promise<Link> {
    const link = new Link(port);
    await once(link.#server.listen(0, "127.0.0.1"), "listening");
    return link;
  }

  get address(): string {
    return `127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  cut(): void {
    this.state = "cut";
    for (const socket of this.#sockets) socket.destroy();
  }

  [Symbol.dispose](): void {
    this.#server.close();
    this.cut();
  }

  async #carry(from: Socket, to: Socket): Promise<void> {
    this.#sockets.add(from.on("error", () => undefined));
    try {
      for await (const chunk of from) await this.#pass(chunk as Buffer, to);
    } catch {
      // A reset is passed on as a close.
    }
    await this.#unstalled();
    to.destroySoon();
    this.#sockets.delete(from);
  }

  async #pass(chunk: Buffer, to: Socket): Promise<void> {
    for (let rest = chunk; rest.length > 0;) {
      if (this.state === "slow") await sleep(TRICKLE.ms);
      await this.#unstalled();
      const size = this.state === "slow" ? TRICKLE.bytes : rest.length;
      to.write(rest.subarray(0, size));
      rest = rest.subarray(size);
    }
  }

  async #unstalled(): Promise<void> {
    while (this.state === "stalled") await sleep(20);
  }
}
