import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Tally } from "./tally.ts";

const outcome = fc.constantFrom(
  { state: "pending" },
  { state: "failed", reason: "ApplyFailed", message: "no" },
  { state: "applied" },
  { state: "applied", unhealthy: { reason: "Progressing", message: "0 of 1" }, note: "added" },
  { state: "applied", unhealthy: { reason: "Unhealthy", message: "it has failed" } },
);
const entry = fc.option(fc.record({ outcome, removing: fc.boolean() }), { nil: undefined });
const key = fc.nat(30).map((n) => `/ConfigMap/n/c${n}`);

test("the counts and lists depend on the last outcomes alone, not on how they came about", async () => {
  const property = fc.property(fc.array(fc.tuple(key, entry), { maxLength: 200 }), (steps) => {
    const stepwise = new Tally();
    for (const [name, value] of steps) {
      stepwise.set(name, value);
      stepwise.inventory();
    }
    const direct = new Tally();
    const last = new Map(steps);
    for (const [name, value] of [...last].reverse()) direct.set(name, value);
    expect(stepwise.summary()).toEqual(direct.summary());
    expect(stepwise.inventory()).toEqual(direct.inventory());
    expect(stepwise.summary().objects).toBe(
      [...last.values()].filter((value) => value?.removing === false).length,
    );
  });
  await fc.assert(property, { seed: 1 });
});
