import { Dice } from "./dice.ts";

/** Stands wherever a valid input holds a secret. No refusal may repeat it. */
export const SECRET = "hunter2";

export type Input = string | Buffer;

export interface Target {
  /** Inputs at and past the limits of size, nesting and compression. Every run starts with them. */
  extremes: (() => Input)[];
  /** Extremes that take about a second, which only a long run tries. */
  costly?: (() => Input)[];
  /** A valid input, more or less damaged. */
  mutant: (dice: Dice) => Input;
  parse: (input: Buffer) => unknown;
  /** The errors that count as the parser's own refusal. */
  refusals: (new (...args: never[]) => Error)[];
  /** What else a refusal of this input must not quote. */
  secrets?: (input: Buffer) => string[];
}

/** Depends on nothing but its arguments, so an input can be made again after it has killed its process. */
export function inputOf(target: Target, seed: number, index: number): Buffer {
  const extreme = [...(target.costly ?? []), ...target.extremes][index];
  const input = extreme?.() ?? target.mutant(new Dice(`${seed}/${index}`));
  return typeof input === "string" ? Buffer.from(input) : input;
}

export async function loadTarget(file: string, name: string): Promise<Target> {
  return (await import(new URL(`targets/${file}.ts`, import.meta.url).href))[name];
}
