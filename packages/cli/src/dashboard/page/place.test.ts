import { expect, test } from "vitest";
import { addressOf, changed, PAGE, pageIndex, parsePlace, withPanel } from "./place.ts";

test.for(["a b+c", "100%", "%2F", "x&page=9#y?z", "<b>é😀</b>", "ghcr.io/shop:1,2", "line\nbreak"])(
  "%j comes back from an address as it went in",
  (text) => {
    const place = { view: "Search", params: { image: text, kind: "pods" } } as const;
    expect(parsePlace(new URL(addressOf(place), "http://localhost").hash)).toEqual(place);
  },
);

test.for([
  ["", "#overview"],
  ["#members", "#members"],
  ["#nowhere?filter=", "#overview"],
  ["#search?image=a%2Fb%3A1", "#search?image=a/b:1"],
  ["#search?name=%zz", "#search?name=%25zz"],
] as const)("%j is the place %s", ([hash, address]) => {
  expect(addressOf(parsePlace(hash))).toBe(address);
});

test("a new filter starts at the first page, and a new panel keeps the page behind it", () => {
  const place = parsePlace("#members?filter=eu&page=3&member=a&page.panel.counts=2");
  expect(addressOf(changed(place, { filter: "us" }, PAGE))).toBe("#members?filter=us&member=a");
  expect(addressOf(withPanel(place, { placement: "x/y" }))).toBe("#members?filter=eu&page=3&placement=x/y");
  expect(addressOf(withPanel(place))).toBe("#members?filter=eu&page=3");
});

test("a page number that is none means the first page", () => {
  expect(["3", undefined, "0", "-1", "1.5", "1e99", "x"].map((text) => pageIndex(text))).toEqual([
    2, 0, 0, 0, 0, 0, 0,
  ]);
});
