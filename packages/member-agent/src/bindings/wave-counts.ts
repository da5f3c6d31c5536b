/** How many objects each wave has in some state. A change costs the same however many objects there are. */
export class WaveCounts {
  readonly #counts = new Map<number, number>();

  add(wave: number, step: number): void {
    const count = (this.#counts.get(wave) ?? 0) + step;
    if (count === 0) this.#counts.delete(wave);
    else this.#counts.set(wave, count);
  }

  /** Infinity if there is none. */
  get first(): number {
    return this.#counts.keys().reduce((a, b) => Math.min(a, b), Infinity);
  }

  /** -Infinity if there is none. */
  get last(): number {
    return this.#counts.keys().reduce((a, b) => Math.max(a, b), -Infinity);
  }
}
