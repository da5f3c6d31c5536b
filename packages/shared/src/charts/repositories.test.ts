import { expect, test } from "vitest";
import { demandListed, parseRepository } from "./repositories.ts";
import { findInIndex } from "./repository.ts";

test.each([
  ["https://example.com/charts", "https://example.com/charts/a.tgz", true],
  ["https://example.com/charts/", "https://EXAMPLE.com:443/charts", true],
  ["https://example.com/charts", "https://example.com/charts-2/a.tgz", false],
  ["https://example.com/charts", "https://example.com/charts/../a.tgz", false],
  ["https://example.com/charts", "https://example.com/charts/..%2Fa.tgz", false],
  ["https://example.com/charts", "https://example.com/charts/..;/a.tgz", false],
  ["https://example.com", "https://example.com:8443/", false],
  ["https://example.com", "https://example.com@other.example/", false],
  ["https://example.com", "https://example.com.other.example/", false],
  ["https://example.com", "oci://example.com/a", false],
  ["https://*.example.com", "https://cdn.example.com/a", true],
  ["https://*.example.com", "https://notexample.com/a", false],
  ["oci://example.com/team", "oci://example.com/team/shop", true],
  ["oci://example.com/team", "oci://example.com/other/shop", false],
  ["*", "https://example.com/a", true],
  ["*", "http://example.com/a", false],
])("%s allows %s: %s", (entry, address, isAllowed) => {
  const demand = expect(() => demandListed([parseRepository(entry)], address));
  (isAllowed ? demand.not : demand).toThrow();
});

test("an empty list allows nothing, and the refusal shows no credential", () => {
  expect(() => demandListed([], "https://me:pw@example.com/a?sig=1")).toThrow(
    "is https://example.com/a, which",
  );
});

test.each(["example.com", "http://example.com", "https://example.com/*", "https://*", ""])(
  "%j is no entry",
  (entry) => {
    expect(() => parseRepository(entry)).toThrow("is not a chart repository");
  },
);

const INDEX = `apiVersion: v1
entries:
  other:
  - urls: [other.tgz]
    version: "1.10"
  shop:
  - description: |
      two
      lines
    digest: abc
    urls:
    - shop.tgz
    version: 1.10
  last:
  - urls: [last.tgz]
    version: "1.10"
generated: now
`;

test.each([
  ["as Helm writes it", INDEX],
  ["with a BOM and CRLF", `\uFEFF${INDEX.replaceAll("\n", "\r\n")}`],
  ["with deeper lists", INDEX.replaceAll(/^( {2}-| {4})/gm, "  $1")],
  [
    "in JSON",
    JSON.stringify({ entries: { shop: [{ version: "v1.10", urls: ["shop.tgz"], digest: "abc" }] } }),
  ],
])("a version is found in an index %s", (_, text) => {
  expect(findInIndex(Buffer.from(text), "shop", "1.10")).toEqual({ url: "shop.tgz", digest: "sha256:abc" });
  expect(() => findInIndex(Buffer.from(text), "shop", "1.1")).toThrow("no version 1.1");
  expect(() => findInIndex(Buffer.from(text), "shoe", "1.10")).toThrow("no chart named shoe");
});
