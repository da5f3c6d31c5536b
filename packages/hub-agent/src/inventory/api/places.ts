import { StatusError } from "./status.ts";

/** Counts the requests under way, and refuses those past a limit for one reader or for all. */
export class Places {
  readonly #what: string;
  readonly #limits: { each: number; total: number };
  readonly #taken = new Map<string, number>();
  #total = 0;

  constructor(what: string, limits: { each: number; total: number }) {
    this.#what = what;
    this.#limits = limits;
  }

  async hold(reader: string, work: () => Promise<void>): Promise<void> {
    const { each, total } = this.#limits;
    const own = this.#taken.get(reader) ?? 0;
    if (own >= each || this.#total >= total) {
      const limit = own >= each ? `one user ${each}` : total;
      throw new StatusError(429, `the inventory serves ${limit} ${this.#what} at once; try again shortly`);
    }
    this.#taken.set(reader, own + 1);
    this.#total++;
    try {
      await work();
    } finally {
      this.#total--;
      const left = (this.#taken.get(reader) ?? 1) - 1;
      if (left > 0) this.#taken.set(reader, left);
      else this.#taken.delete(reader);
    }
  }
}
