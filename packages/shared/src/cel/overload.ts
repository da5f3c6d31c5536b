import type { Meter } from "./meter.ts";
import type { Type, Types, Value } from "./values.ts";

type Held<T extends Type> = T extends keyof Types ? Types[T] : Value;
type Arguments<P extends readonly Type[]> = { -readonly [I in keyof P]: Held<P[I]> };

/** One form of a function or an operator. */
export interface Overload {
  /** A method's name starts with a dot, and its receiver is its first parameter. */
  name: string;
  parameters: readonly Type[];
  result: Type;
  /** The caller has charged for reading the text arguments once. The function charges for the rest. */
  run: (args: Value[], meter: Meter) => Value;
}

export function overload<const P extends readonly Type[], R extends Type>(
  name: string,
  parameters: P,
  result: R,
  run: (args: Arguments<P>, meter: Meter) => Held<R>,
): Overload {
  return { name, parameters, result, run: run as Overload["run"] };
}
