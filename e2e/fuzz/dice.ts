import { hash } from "node:crypto";

/** Random choices that a seed repeats. */
export class Dice {
  #pool: Buffer;
  #used = 0;

  constructor(seed: string) {
    this.#pool = hash("sha512", seed, "buffer");
  }

  below(limit: number): number {
    if (this.#used === this.#pool.length)
      [this.#pool, this.#used] = [hash("sha512", this.#pool, "buffer"), 0];
    this.#used += 4;
    return this.#pool.readUInt32LE(this.#used - 4) % Math.max(1, limit);
  }

  oneIn(times: number): boolean {
    return this.below(times) === 0;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T;
  }
}
