import { hash } from "node:crypto";

/** Random choices that depend on the seed alone. */
export class Dice {
  readonly #seed: string;
  #throws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** A whole number from `least` to `most`. */
  between(least: number, most: number): number {
    return (
      least +
      (hash("sha256", `${this.#seed}/${this.#throws++}`, "buffer").readUInt32BE() % (most - least + 1))
    );
  }

  chance(percent: number): boolean {
    return this.between(1, 100) <= percent;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)]!;
  }

  some<T>(items: readonly T[], percent: number): T[] {
    return items.filter(() => this.chance(percent));
  }

  weighted<K extends string>(table: Record<K, { weight: number }>): K {
    const keys = Object.keys(table) as K[];
    return this.pick(keys.flatMap((key) => Array<K>(table[key].weight).fill(key)));
  }
}
