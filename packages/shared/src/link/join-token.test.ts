import * as fc from "fast-check";
import { expect, test } from "vitest";
import { UserError } from "../errors.ts";
import { decodeToken, encodeToken, parseAddress } from "./join-token.ts";

const token = { address: "hub.example:8443", pin: "p".repeat(43), id: "0123456789", secret: "s".repeat(43) };
const text = encodeToken(token);

test("a token is one word that a shell and Helm leave alone", () => {
  expect(text).toMatch(/^fw1\.[-\w]+\.\w+$/);
});

test("a token survives being pasted with a BOM, spaces and line breaks", () => {
  expect(decodeToken(`\ufeff ${text.slice(0, 70)}\r\n${text.slice(70)}\n`)).toEqual(token);
});

test("a token cut off anywhere is refused", () => {
  for (let end = 0; end < text.length; end++)
    expect(() => decodeToken(text.slice(0, end))).toThrow(UserError);
});

test("a token with any character changed is refused, and not quoted", async () => {
  await fc.assert(
    fc.property(fc.nat(text.length - 1), fc.stringMatching(/^[-\w.]$/), (at, character) => {
      fc.pre(text[at] !== character);
      expect(() => decodeToken(text.slice(0, at) + character + text.slice(at + 1))).toThrow(
        /^the join token is (?!.*\w{20})/,
      );
    }),
    { seed: 1 },
  );
});

test.each([
  ["is from a newer version", text.replace("fw1", "fw2"), /upgrade/],
  ["is too long", text.repeat(20), /longer than 2048/],
  ["has a path in its address", encodeToken({ ...token, address: "hub.example/x" }), /malformed/],
])("a token that %s says so", (_case, input, message) => {
  expect(() => decodeToken(input)).toThrow(message);
});

test.each([
  ["Hub.Example", "hub.example:443"],
  ["hub.example:80", "hub.example:80"],
  ["https://hub.example:8443/", "hub.example:8443"],
  [" [::1]:8443\n", "[::1]:8443"],
])("the address %j is %s", (input, address) => {
  expect(parseAddress(input)).toBe(address);
});

test.each([
  "",
  ":8443",
  "http://hub.example",
  "hub/path",
  "me@hub",
  "hub?a",
  "hub:65536",
  "hub:0",
  "a b",
  "a,b",
  "*.example",
])("%j is no address", (input) => {
  expect(() => parseAddress(input)).toThrow(UserError);
});
