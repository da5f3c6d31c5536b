import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LABEL_VALUE } from "../api/schema.ts";
import { digestJson, digestText, fitName, SetDigest } from "./digest.ts";

const SEEDED = { seed: 1 };

test("a digest is the first half of SHA-256, so agents of any version agree", () => {
  expect(digestText("abc")).toBe("ba7816bf8f01cfea414140de5dae2223");
  expect(digestJson({ b: 1, a: 2, c: undefined })).toBe(digestText('{"a":2,"b":1}'));
});

test("a set's digest depends on what it holds, not on how it got there", async () => {
  await fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(5), fc.option(fc.nat(3), { nil: undefined }))), (changes) => {
      const held = new Map<number, string | undefined>();
      const stepwise = new SetDigest();
      for (const [key, version] of changes) {
        const digest = version === undefined ? undefined : digestText(`${key}/${version}`);
        stepwise.replace(held.get(key), digest);
        held.set(key, digest);
      }
      const direct = new SetDigest();
      for (const digest of [...held.values()].reverse()) direct.replace(undefined, digest);
      expect(String(stepwise)).toBe(String(direct));
      expect(String(stepwise) === "0".repeat(32)).toBe([...held.values()].every((digest) => !digest));
    }),
    SEEDED,
  );
});

test("a name that fits is kept", () => {
  expect(fitName("a".repeat(63))).toBe("a".repeat(63));
});

test("long names become label values that stay distinct", async () => {
  await fc.assert(
    fc.property(fc.stringMatching(/^[a-z][-a.]{63,200}$/), (start) => {
      expect(fitName(`${start}x`)).toMatch(LABEL_VALUE);
      expect(fitName(`${start}x`)).not.toBe(fitName(`${start}y`));
    }),
    SEEDED,
  );
});
