import { setMaxListeners } from "node:events";
import type { Clock } from "@fleetward/shared/runtime/clock";
import { createLog, type Log } from "@fleetward/shared/runtime/log";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import { createSlicer } from "@fleetward/shared/runtime/slices";

export interface ProcessOptions {
  writeLog?: (line: string) => void;
  /** How far the machine's time of day is off. */
  skewMs?: () => number;
  /** With 0, long work is interrupted at every step. By default it never is. */
  sliceMs?: number | undefined;
}

/** One run of a program. All that it waits for passes through its clock, so it stands still when that does. */
export class Process implements Runtime {
  readonly name: string;
  /** The true time, which goes on without this process. */
  readonly world: Clock;
  readonly clock: Clock;
  readonly log: Log;
  /** Runs before each thing that the process has waited for. */
  beforeWaking: (() => void) | undefined;
  readonly #stopping = new AbortController();
  readonly #ended = new AbortController();
  /** What waits for a turn of the event loop. As with `setImmediate`, the order holds even through a freeze. */
  readonly #turns: (() => void)[] = [];
  /** What has come due while the process was frozen. */
  #overdue: (() => void)[] | undefined;

  constructor(name: string, world: Clock, { writeLog, skewMs, sliceMs = Infinity }: ProcessOptions = {}) {
    this.name = name;
    this.world = world;
    const clock: Omit<Clock, "slicer"> = {
      now: () => world.now() + (skewMs?.() ?? 0),
      elapsed: () => world.elapsed(),
      cpuTime: () => world.cpuTime(),
      after: (ms, task) => {
        let isCancelled = false;
        const cancel = world.after(ms, () => this.#wake(() => isCancelled || task()));
        return () => {
          isCancelled = true;
          cancel();
        };
      },
      nextTurn: (task) => {
        this.#turns.push(task);
        world.after(0, () => this.#wake(() => this.#turns.shift()?.()));
      },
      random: () => world.random(),
      randomBytes: (count) => world.randomBytes(count),
    };
    this.clock = { ...clock, slicer: createSlicer(clock, sliceMs) };
    this.log = createLog(name, "info", { write: (line) => this.ended.aborted || writeLog?.(line) });
    setMaxListeners(0, this.signal, this.ended);
  }

  /** Aborted when the program is asked to stop. */
  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  get isFrozen(): boolean {
    return this.#overdue !== undefined;
  }

  /** As SIGTERM does. */
  stop(): void {
    this.#stopping.abort();
  }

  /** As SIGKILL does. The program is told to stop only afterwards, which frees its memory and reaches nobody. */
  kill(): void {
    this.#ended.abort();
    this.stop();
  }

  /** As SIGSTOP does. */
  freeze(): void {
    this.#overdue ??= [];
  }

  /** What came due meanwhile runs in no particular order, since timers and sockets race. */
  thaw(): void {
    for (const task of this.#overdue ?? []) this.world.after(this.world.random(), () => this.#wake(task));
    this.#overdue = undefined;
  }

  #wake(task: () => void): void {
    if (this.#overdue) return void this.#overdue.push(task);
    this.beforeWaking?.();
    if (!this.ended.aborted) task();
  }
}
