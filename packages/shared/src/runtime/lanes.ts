export interface LaneLimits {
  /** How many keys one lane may run at once. */
  each: number;
  /** How many keys the busy lanes divide among them. Every lane may run at least one. */
  shared: number;
  /** How many keys may run in all. */
  total: number;
}

interface Lane {
  readonly name: string;
  readonly waiting: Set<string>;
  running: number;
}

/**
 * Decides which waiting key runs next. Lanes take turns, and each may fill its share whatever the others hold: a
 * running key cannot be taken back, so a lane that waited for a free place would wait for the slowest lane.
 */
export class Lanes {
  readonly #limits: LaneLimits;
  /** The lanes that have a waiting or a running key. */
  readonly #busy = new Map<string, Lane>();
  /** The lanes that have a waiting key, in the order of their turns. */
  readonly #turns = new Set<Lane>();
  readonly #waiting = new Map<string, Lane>();
  readonly #running = new Map<string, Lane>();

  constructor(limits: LaneLimits) {
    this.#limits = limits;
  }

  /** Keys that wait or run. */
  get size(): number {
    return this.#waiting.size + this.#running.size;
  }

  isRunning(key: string): boolean {
    return this.#running.has(key);
  }

  /** Queues a key that is not running. One that already waits in this lane keeps its place. */
  add(key: string, name: string): void {
    if (this.#waiting.get(key)?.name === name) return;
    this.#unqueue(key);
    const lane = this.#busy.get(name) ?? { name, waiting: new Set(), running: 0 };
    lane.waiting.add(key);
    this.#busy.set(name, lane);
    this.#waiting.set(key, lane);
    this.#turns.add(lane);
  }

  /** The next key, which counts as running from now on. Undefined when none may start. */
  start(): string | undefined {
    const { each, shared, total } = this.#limits;
    if (this.#running.size >= total) return undefined;
    const share = Math.max(1, Math.min(each, Math.floor(shared / this.#busy.size)));
    for (const lane of this.#turns) {
      if (lane.running >= share) continue;
      const [key = ""] = lane.waiting;
      lane.running++;
      this.#running.set(key, lane);
      this.#unqueue(key);
      if (this.#turns.delete(lane)) this.#turns.add(lane);
      return key;
    }
    return undefined;
  }

  finish(key: string): void {
    const lane = this.#running.get(key);
    if (!lane) return;
    this.#running.delete(key);
    lane.running--;
    this.#tidy(lane);
  }

  dropWaiting(): void {
    for (const key of this.#waiting.keys()) this.#unqueue(key);
  }

  #unqueue(key: string): void {
    const lane = this.#waiting.get(key);
    if (!lane) return;
    this.#waiting.delete(key);
    lane.waiting.delete(key);
    this.#tidy(lane);
  }

  #tidy(lane: Lane): void {
    if (lane.waiting.size > 0) return;
    this.#turns.delete(lane);
    if (lane.running === 0) this.#busy.delete(lane.name);
  }
}
