/** A map whose entries expire, and whose oldest entry gives way when it is full. It runs no timer. */
export class Recent<T> {
  readonly #entries = new Map<string, { value: T; expires: number }>();
  readonly #size: number;
  readonly #keptMs: number;

  constructor(size: number, keptMs: number) {
    this.#size = size;
    this.#keptMs = keptMs;
  }

  get(key: string, now = performance.now()): T | undefined {
    const entry = this.#entries.get(key);
    return entry && now < entry.expires ? entry.value : undefined;
  }

  set(key: string, value: T, now = performance.now()): void {
    this.#entries.delete(key);
    this.#entries.set(key, { value, expires: now + this.#keptMs });
    for (const [oldest, { expires }] of this.#entries) {
      if (this.#entries.size <= this.#size && now < expires) return;
      this.#entries.delete(oldest);
    }
  }

  delete(key: string): void {
    this.#entries.delete(key);
  }
}
