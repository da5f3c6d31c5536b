import { UserError } from "../errors.ts";

export const MIB = 2 ** 20;
export const MAX_DEPTH = 200;
export const TOO_DEEP = `the nesting is deeper than ${MAX_DEPTH} levels; flatten it`;
/** An API server refuses a larger request. */
export const MAX_OBJECT_MIB = 3;
export const TOO_LARGE = `the object is over the ${MAX_OBJECT_MIB} MiB that Kubernetes accepts; make it smaller`;

export interface Limits {
  /** Of text, with what aliases repeat. */
  bytes: number;
  /** Keys, scalars, lists and maps. They, more than bytes, decide how long reading takes. */
  values: number;
  objects: number;
  remedy: string;
}

const PACK_LIMITS: Limits = {
  bytes: 64 * MIB,
  values: 4_000_000,
  objects: 20_000,
  remedy: "split it into several packs",
};

export function refusal(where: string, problem: string): UserError {
  return new UserError(`${where}: ${problem}`);
}

/** What is left of the limits. Inputs that belong together share one budget. */
export class Budget {
  readonly #limits: Limits;
  readonly #used = { bytes: 0, values: 0, objects: 0 };

  constructor(limits: Limits = PACK_LIMITS) {
    this.#limits = limits;
  }

  get bytesLeft(): number {
    return this.#limits.bytes - this.#used.bytes;
  }

  spend(what: "bytes" | "values" | "objects", amount: number, where: () => string): void {
    this.#used[what] += amount;
    if (this.#used[what] > this.#limits[what]) throw this.exceeded(what, where());
  }

  exceeded(what: "bytes" | "values" | "objects", where: string): UserError {
    const limit = this.#limits[what];
    const amount = what === "bytes" ? `${limit / MIB} MiB` : `${limit.toLocaleString("en-US")} ${what}`;
    return refusal(where, `the input expands to more than the limit of ${amount}; ${this.#limits.remedy}`);
  }
}
