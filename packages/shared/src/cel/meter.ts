/** The steps that one evaluation may take. */
export const MAX_STEPS = 250_000;
/** Reading or making this many characters is one step. */
export const CHARACTERS_PER_STEP = 10;

/** An error in CEL's sense, which `||`, `&&`, `all` and `exists` can absorb. Its message holds no value. */
export class CelError extends Error {
  /** The part of the expression that failed. */
  at: { start: number; end: number } | undefined;
}

/** Ends the evaluation: no operator absorbs it, so that an expression cannot be true after passing a limit. */
export class LimitError extends Error {}

export function fail(message: string): never {
  throw new CelError(message);
}

/** Counts the work of one evaluation. Work is charged before it is done, so that no large value is ever made. */
export class Meter {
  #left = MAX_STEPS;
  readonly #paid = new Set<string>();

  steps(count: number): void {
    this.#left -= count;
    if (this.#left < 0) throw new LimitError(`it takes more than ${MAX_STEPS.toLocaleString("en")} steps`);
  }

  characters(count: number): void {
    this.steps(count / CHARACTERS_PER_STEP);
  }

  /** For work that is cached. Each evaluation pays once, so that no result depends on what a cache holds. */
  once(key: string, count: () => number): void {
    if (this.#paid.has(key)) return;
    this.steps(count());
    this.#paid.add(key);
  }
}
