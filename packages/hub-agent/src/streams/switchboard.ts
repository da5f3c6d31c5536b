import { setMaxListeners } from "node:events";
import { addAbortSignal, type Duplex } from "node:stream";
import { StatusError } from "@fleetward/shared/kube/status-error";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import { STREAMS_FEATURE } from "@fleetward/shared/streams/names";
import { Pace, RATES, type Brake } from "@fleetward/shared/streams/pace";
import type { Link, Links } from "../tables/links.ts";

const DIAL_MS = 15_000;

/** What the streams of one link share. */
interface Line {
  link: Link;
  dials: boolean;
  ended: AbortController;
  pace: Pace;
}

export interface Stream {
  connection: Duplex;
  brake: Brake;
}

/** Asks members for streams, and connects each dial to the request that waits for it. */
export class Switchboard {
  readonly #runtime: Runtime;
  readonly #pace: Pace;
  readonly #lines = new Map<string, Line>();
  /** By member and id. */
  readonly #awaited = new Map<string, (connection: Duplex) => void>();

  constructor(runtime: Runtime, links: Links) {
    this.#runtime = runtime;
    this.#pace = new Pace(runtime.clock, RATES.hub);
    links.onChange(({ key }) => {
      this.#lines.get(key)?.ended.abort(new StatusError(503, `the link of ${key} has closed; try again`));
      this.#lines.delete(key);
    });
    links.onMessage((link, message) => {
      if (message.type !== "hello") return;
      const [ended, dials] = [new AbortController(), message.features.includes(STREAMS_FEATURE)];
      setMaxListeners(0, ended.signal);
      this.#lines.set(link.member, { link, dials, ended, pace: new Pace(runtime.clock, RATES.member) });
    });
  }

  /** Opens a stream that lasts until `ending` is aborted. The end of the member's link aborts it. */
  async open(member: string, ending: AbortController): Promise<Stream> {
    const { clock } = this.#runtime;
    const { signal } = ending;
    const line = this.#lines.get(member);
    if (!line)
      throw new StatusError(503, `${member} is not connected to the hub; see \`fleetward member list\``);
    if (!line.dials)
      throw new StatusError(
        503,
        `the agent of ${member} is too old to be looked at through the hub; upgrade its chart`,
      );
    signal.throwIfAborted();
    line.ended.signal.addEventListener("abort", () => ending.abort(line.ended.signal.reason), { signal });

    const id = clock.randomBytes(16).toString("hex");
    const { promise, resolve, reject } = Promise.withResolvers<Duplex>();
    const late = `${member} did not dial the hub back within ${DIAL_MS / 1000} s; see its agent's log`;
    const cancel = clock.after(DIAL_MS, () => reject(new StatusError(503, late)));
    signal.addEventListener("abort", () => reject(signal.reason as Error));
    this.#awaited.set(`${member} ${id}`, resolve);
    line.link.send({ type: "dial", id });
    try {
      const connection = addAbortSignal(signal, await promise);
      return { connection, brake: Pace.brake([line.pace, this.#pace], signal) };
    } finally {
      cancel();
      this.#awaited.delete(`${member} ${id}`);
    }
  }

  /** Takes a member's dial. It is closed unless the hub has asked that member for it, and still waits. */
  connect(member: string, id: string, connection: Duplex): void {
    const resolve = this.#awaited.get(`${member} ${id}`);
    this.#awaited.delete(`${member} ${id}`);
    if (resolve) resolve(connection);
    else connection.destroy();
  }
}
