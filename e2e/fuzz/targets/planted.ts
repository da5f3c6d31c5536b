// Faulty parsers, which show that the fuzzer notices each kind of fault.
import { UserError } from "@fleetward/shared/errors";
import { SECRET, type Target } from "../target.ts";

function planted(fault: () => unknown): Target {
  return {
    extremes: [],
    mutant: (dice) => (dice.oneIn(10) ? "fault" : "fine"),
    parse: (input) => input.toString() === "fault" && fault(),
    refusals: [UserError],
  };
}

export const crash = planted(() => JSON.parse("null").field);
export const hang = planted(() => /^(a+)+$/.test(`${"a".repeat(64)}!`));
/** Buffers are outside the heap, so Node's own limit does not see them. */
export const bufferHog = planted(() => Array.from({ length: 64 }, () => Buffer.alloc(16 << 20, 1)));
export const leak = planted(() => {
  throw new UserError(`cannot read ${SECRET}`);
});
