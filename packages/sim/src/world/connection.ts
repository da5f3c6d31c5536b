import { PassThrough, type Readable } from "node:stream";
import { withRetries, type Patience } from "@fleetward/shared/connection/retries";
import { ApiError, UnreachableError } from "@fleetward/shared/kube/api-error";
import { urlOf, type Call, type Transport } from "@fleetward/shared/kube/transport";
import type { Clock } from "@fleetward/shared/runtime/clock";
import type { Cluster } from "../cluster/cluster.ts";
import type { Fault, Interference } from "./interference.ts";
import type { Process } from "./process.ts";
import { latency, Wire } from "./wire.ts";

export interface ConnectionOptions extends Patience {
  interference?: Interference | undefined;
  /** Carries out each request in the server's place, to record it or to end the program just then. */
  around?: (call: Call, answer: () => unknown) => unknown;
}

type Settle<T> = Pick<PromiseWithResolvers<T>, "resolve" | "reject">;

/** One program's connection to a cluster. A request that has left arrives, even if the program ends meanwhile. */
export class Connection implements Transport {
  readonly namespace = undefined;
  readonly #cluster: Cluster;
  readonly #process: Process;
  readonly #clock: Clock;
  readonly #options: ConnectionOptions;

  constructor(cluster: Cluster, process: Process, options: ConnectionOptions = {}) {
    this.#cluster = cluster;
    this.#process = process;
    this.#clock = process.clock;
    this.#options = options;
  }

  get origin(): string {
    return `https://${this.#cluster.name}.invalid`;
  }

  request(call: Call): Promise<unknown> {
    const { around = (_call, answer) => answer() } = this.#options;
    return withRetries(this.#clock, call, this.#options, async (timeoutMs, retryAfter) => {
      const serve = (): string =>
        JSON.stringify(around(call, () => this.#cluster.answer(call, this.#process.name)));
      const fault = this.#faultOf(call);
      if (typeof fault === "object" && "retryAfter" in fault) retryAfter(fault.retryAfter ?? 0);
      const text = await this.#exchange(call, timeoutMs, fault, serve);
      call.onDate?.(this.#process.world.now());
      return JSON.parse(text) as unknown;
    });
  }

  async stream(call: Call, silenceMs: number): Promise<Readable> {
    const { interference } = this.#options;
    const fault = this.#faultOf(call);
    await this.#exchange(call, silenceMs, fault === "stall" ? undefined : fault, () => undefined);
    const stream = new PassThrough({ encoding: "utf8" }).on("error", () => undefined);
    const wire = new Wire(this.#clock);
    const send = (line: string | undefined): void =>
      wire.send(
        () => stream.writable && (line ? stream.write(line) : stream.end()),
        interference?.lagOf(call.path),
      );
    const [stall, resume] = [(): void => wire.stall(), (): void => wire.resume()];
    if (fault === "stall") stall();
    const ends = [
      this.#cluster.api.watch(call, (event) => send(event && `${JSON.stringify(event)}\n`)),
      this.#clock.after(Number(call.query?.timeoutSeconds) * 1000, () => send(undefined)),
      this.#untilBroken(call, silenceMs, (error) => stream.destroy(error)),
      () => interference?.off("silence", stall).off("heal", resume),
    ];
    interference?.on("silence", stall).on("heal", resume);
    return stream.once("close", () => ends.forEach((end) => end()));
  }

  dropIdle(): void {}

  close(): void {}

  #faultOf(call: Call): Fault {
    return this.#options.interference?.fault({
      method: call.method,
      url: urlOf(call),
      at: this.#clock.now(),
    });
  }

  /** Sends one request, and waits for its answer or for the connection to break. */
  async #exchange<T>(call: Call, timeoutMs: number, fault: Fault, serve: () => T): Promise<T> {
    for (const signal of [this.#options.signal, call.signal]) signal?.throwIfAborted();
    const { promise, ...settle } = Promise.withResolvers<T>();
    const stopWatching = this.#untilBroken(call, timeoutMs, settle.reject);
    const { world } = this.#process;
    const leave = (): void => {
      const delayMs = typeof fault === "object" && "delayMs" in fault ? fault.delayMs : 0;
      if (!this.#process.ended.aborted)
        world.after(delayMs + latency(world), () => this.#arrive(fault, serve, settle));
    };
    if (fault === "hold") this.#options.interference?.once("heal", leave);
    else leave();
    return promise.finally(() => {
      stopWatching();
      this.#options.interference?.off("heal", leave);
    });
  }

  #arrive<T>(fault: Fault, serve: () => T, { resolve, reject }: Settle<T>): void {
    const refusal = typeof fault === "object" && "status" in fault ? fault : undefined;
    const isUp = !this.#cluster.down.aborted;
    let reply = (): void => reject(this.#unreachable("the connection was refused"));
    try {
      if (isUp && (!refusal || refusal.carriedOut)) reply = resolve.bind(undefined, serve());
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      reply = () => reject(error);
    }
    if (refusal?.status === 0) reply = () => reject(this.#unreachable("the connection was reset"));
    else if (refusal)
      reply = () => reject(new ApiError(refusal.status, { message: refusal.message ?? "injected fault" }));
    const answer = (): void => void this.#clock.after(latency(this.#clock), reply);
    if (fault === "stall") this.#options.interference?.once("heal", answer);
    else answer();
  }

  /** Calls `fail` at the deadline, or when anything ends the connection. Gives a function that stops this. */
  #untilBroken(call: Call, timeoutMs: number, fail: (error: Error) => void): () => void {
    const { interference, signal } = this.#options;
    const signals = [signal, call.signal, this.#cluster.down];
    const cut = (): void =>
      void this.#clock.after(0, () => fail(this.#unreachable("the connection was reset")));
    const cancel = this.#clock.after(timeoutMs, () =>
      fail(this.#unreachable(`no answer within ${timeoutMs / 1000} s`)),
    );
    const stop = (): void => {
      cancel();
      interference?.off("cut", cut);
      for (const one of signals) one?.removeEventListener("abort", cut);
    };
    interference?.on("cut", cut);
    // A killed process never gets to `stop`, and Node keeps a combined signal for as long as it has a listener.
    for (const one of signals) one?.addEventListener("abort", cut, { once: true });
    return stop;
  }

  #unreachable(cause: string): UnreachableError {
    return new UnreachableError(`cannot reach the API server at ${this.origin}: ${cause}`);
  }
}
