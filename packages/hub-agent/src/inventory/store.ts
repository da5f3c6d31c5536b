import { existsSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { Index } from "@fleetward/shared/data/index";
import { messageOf } from "@fleetward/shared/errors";
import type { ServedResource } from "@fleetward/shared/kube/discovery";
import { StatusError } from "@fleetward/shared/kube/status-error";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import { backoff } from "@fleetward/shared/runtime/wait";
import type { Admitted, Answer, Calls, Ingested, Request, StoreSettings, WorkerSettings } from "./calls.ts";
import type { InventoryPage, InventoryQuery } from "./query.ts";

/** Batches that wait for the worker, of all members together. */
const WAITING_BYTES = 32 << 20;
/** A member's own batch, and one that its last link left behind. */
const WAITING_PER_MEMBER = 2;
const HEAP = { maxYoungGenerationSizeMb: 4, maxOldGenerationSizeMb: 192 };
/** A worker that lasted this long was sound, so its end does not lengthen the next wait. */
const SOUND_MS = 60_000;

/** The store cannot answer now. It recovers by itself. */
export class StoreUnavailable extends Error {}

export interface StoreOptions extends StoreSettings, Runtime {
  /** Every member that may have rows. Asked each time a worker starts. */
  members: () => Admitted[];
  /** Called when a worker has started in place of one that ended. What members sent may be lost. */
  onRestart: () => void;
}

function workerFile(): URL {
  const source = new URL("./worker.ts", import.meta.url);
  return existsSync(source) ? source : new URL("./inventory-worker.mjs", import.meta.url);
}

/** The main thread's handle on the worker that owns the database. It replaces a worker that ends. */
export class InventoryStore {
  readonly #options: StoreOptions;
  readonly #calls = new Map<number, (answer: Answer) => void>();
  /** By member: the batches that the worker has yet to answer. */
  readonly #waiting = new Index<Uint8Array>();
  #waitingBytes = 0;
  #worker: Worker | undefined;
  #ownKinds: readonly ServedResource[] | undefined;
  #nextCall = 0;
  #failures = 0;
  #ended: Promise<unknown> = Promise.resolve();

  constructor(options: StoreOptions) {
    this.#options = options;
    options.signal.addEventListener("abort", () => void this.#worker?.terminate());
    if (!options.signal.aborted) this.#start(false);
  }

  get running(): boolean {
    return this.#worker !== undefined;
  }

  /** Settles when the present worker has ended and let go of the file. */
  get ended(): Promise<unknown> {
    return this.#ended;
  }

  /** Does part of a reader's request. `ownKinds` are the hub's, and are sent on only when they are another list. */
  read<M extends "document" | "kindAt" | "slice">(
    reader: string,
    ownKinds: readonly ServedResource[],
    method: M,
    input: Calls[M]["input"],
  ): Promise<Calls[M]["output"]> {
    if (ownKinds !== this.#ownKinds) this.#worker?.postMessage({ ownKinds } satisfies Request);
    this.#ownKinds = ownKinds;
    return this.#call(reader, method, input);
  }

  /** Rows as they are stored, in the order of member, namespace and name. */
  query(query: InventoryQuery): Promise<InventoryPage> {
    return this.#call("", "query", query);
  }

  /** Lets a member store what its rules ask for, and drops the rest of its rows. */
  admit(member: Admitted): Promise<void> {
    return this.#call(member.name, "admit", member);
  }

  remove(member: string): Promise<void> {
    return this.#call(member, "remove", member);
  }

  /** Takes a batch as it came over the link. `session` changes whenever the member starts its listings over. */
  async ingest(member: string, session: number, frame: Uint8Array): Promise<Ingested> {
    const { size: waiting } = this.#waiting.get(member);
    if (waiting >= WAITING_PER_MEMBER || this.#waitingBytes + frame.length > WAITING_BYTES)
      throw new StoreUnavailable("too many batches are waiting for the inventory's store");
    // A frame may be a view of a larger buffer, all of which would be sent along.
    const bytes = new Uint8Array(frame);
    this.#waiting.set(member, bytes, true);
    this.#waitingBytes += frame.length;
    try {
      return await this.#call(member, "ingest", { member, session, bytes }, [bytes.buffer]);
    } finally {
      this.#waitingBytes -= frame.length;
      this.#waiting.set(member, bytes, false);
    }
  }

  #call<M extends keyof Calls>(
    owner: string,
    method: M,
    input: Calls[M]["input"],
    transfer: ArrayBuffer[] = [],
  ): Promise<Calls[M]["output"]> {
    return new Promise((resolve, reject) => {
      if (!this.#worker) throw new StoreUnavailable("the inventory's store is restarting; try again shortly");
      const id = this.#nextCall++;
      this.#worker.postMessage({ id, owner, method, input } as Request, transfer);
      this.#calls.set(id, (answer) => {
        this.#calls.delete(id);
        if ("output" in answer) resolve(answer.output as Calls[M]["output"]);
        else if (answer.code) reject(new StatusError(answer.code, answer.error));
        else reject(new StoreUnavailable(answer.error));
      });
    });
  }

  #start(fresh: boolean): void {
    const { folder, hubId, quota, maxBytes, members, clock, log, signal, onRestart } = this.#options;
    const workerData: WorkerSettings = { folder, hubId, quota, maxBytes, fresh, members: members() };
    const execArgv = ["--disable-warning=ExperimentalWarning"];
    const worker = new Worker(workerFile(), { workerData, execArgv, resourceLimits: HEAP });
    const started = clock.elapsed();
    let damaged = false;
    this.#worker = worker;
    this.#ownKinds = undefined;
    this.#ended = new Promise((resolve) => worker.once("exit", resolve));
    worker.on("message", (answer: Answer) => this.#calls.get(answer.id)?.(answer));
    worker.on("error", (error) => {
      damaged = error instanceof Error && "damaged" in error;
      log.error(`the inventory's store failed, and will start again: ${messageOf(error)}`);
    });
    worker.on("exit", () => {
      this.#worker = undefined;
      for (const [id, settle] of this.#calls)
        settle({ id, error: "the inventory's store stopped; try again shortly" });
      this.#failures = clock.elapsed() - started > SOUND_MS ? 1 : this.#failures + 1;
      const restart = (): void => {
        if (signal.aborted) return;
        this.#start(damaged);
        onRestart();
      };
      clock.after(backoff(clock, this.#failures, 200, 60_000), restart, { unref: true });
    });
  }
}
