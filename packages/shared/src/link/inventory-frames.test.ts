import { randomBytes } from "node:crypto";
import { deflateRawSync } from "node:zlib";
import { expect, test } from "vitest";
import { BatchJoiner, framesOf, INVENTORY_LIMITS } from "./inventory-frames.ts";
import { LIMITS } from "./protocol.ts";

const { frameBytes } = INVENTORY_LIMITS;
const batchOf = (length: number) => deflateRawSync(randomBytes(length)).subarray(0, length);

test.for([1, frameBytes, frameBytes + 1, LIMITS.bytesToHub])(
  "a batch of %i bytes arrives whole",
  (length) => {
    const [batch, joiner] = [batchOf(length), new BatchJoiner()];
    const frames = framesOf(batch);
    expect(Math.max(...frames.map((frame) => frame.length))).toBeLessThanOrEqual(frameBytes + 1);
    const joined = [...frames, ...frames].flatMap((frame) => joiner.add(frame) ?? []);
    expect(joined.map((one) => batch.equals(one))).toEqual([true, true]);
  },
);

test("too many parts, a long part, and a batch among parts are refused", () => {
  const [part] = framesOf(batchOf(frameBytes + 1));
  const take = (frames) => () =>
    frames.reduce((joiner, frame) => (joiner.add(frame), joiner), new BatchJoiner());
  expect(take(framesOf(batchOf(LIMITS.bytesToHub + 1)))).toThrow("at most 16 parts");
  expect(take([Buffer.concat([part, part])])).toThrow("at most 16 parts");
  expect(take([part, batchOf(10)])).toThrow("between the parts");
});
