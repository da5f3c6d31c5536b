const NONE: ReadonlySet<never> = new Set();

/** Sets of values by key. A key with no values takes no room. */
export class Index<T> {
  readonly #sets = new Map<string, Set<T>>();

  get(key: string): ReadonlySet<T> {
    return this.#sets.get(key) ?? NONE;
  }

  keys(): MapIterator<string> {
    return this.#sets.keys();
  }

  /** Adds the value under the key, or takes it out. */
  set(key: string, value: T, present: boolean): void {
    const values = this.#sets.get(key) ?? new Set();
    if (present) values.add(value);
    else values.delete(value);
    if (values.size > 0) this.#sets.set(key, values);
    else this.#sets.delete(key);
  }
}
