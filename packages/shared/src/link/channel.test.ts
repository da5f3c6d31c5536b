import * as fc from "fast-check";
import { expect, test } from "vitest";
import { decodeMessage, ProtocolError } from "./channel.ts";
import { toHub, toMember } from "./protocol.ts";

test("what a later version adds is ignored", () => {
  expect(decodeMessage(toHub, '{"type":"later"}')).toBeUndefined();
  expect(decodeMessage(toHub, '{"type":"withdrawn","placement":"a/b","later":1}')).toEqual({
    type: "withdrawn",
    placement: "a/b",
  });
});

test("a manifest arrives exactly as it was sent", () => {
  const manifest =
    '{"apiVersion":"v1","kind":"X","metadata":{"name":"a"},"big":9007199254740993,"none":null}';
  const text = `{"type":"put","placement":"a","stamp":1,"objects":[{"digest":"d","manifest":${manifest}}]}`;
  expect(JSON.stringify(decodeMessage(toMember, text).objects[0].manifest)).toBe(manifest);
});

test.each([
  ['{"password": hunter2', "the message is not JSON"],
  ["null", "the message has no type"],
  ['{"type":"open","placement":"a/b/c"}', "the open message has a bad placement"],
  ['{"type":"remove","placement":"a","keys":["/Secret/a/"]}', "the remove message has a bad keys.0"],
  [
    '{"type":"put","placement":"a","stamp":1,"objects":[{"digest":"d","manifest":{"data":"hunter2"}}]}',
    "the put message has a bad objects.0.manifest",
  ],
])("%s is refused without being quoted", (text, message) => {
  expect(() => decodeMessage(toMember, text)).toThrow(new ProtocolError(message));
});

test("the densest object that an API server takes is within a message's limits", () => {
  const manifest = `{"apiVersion":"v1","kind":"X","metadata":{"name":"a"},"x":[${"[],".repeat(1 << 20)}0]}`;
  const text = `{"type":"put","placement":"a","stamp":1,"objects":[{"digest":"d","manifest":${manifest}}]}`;
  expect(decodeMessage(toMember, text).objects).toHaveLength(1);
});

test("a known message with junk for its placement is always a protocol error", async () => {
  const junk = fc.jsonValue().filter((value) => typeof value !== "string");
  await fc.assert(
    fc.property(fc.constantFrom("holding", "report", "withdrawn"), junk, (type, placement) => {
      expect(() => decodeMessage(toHub, JSON.stringify({ type, placement }))).toThrow(ProtocolError);
    }),
    { seed: 1 },
  );
});
