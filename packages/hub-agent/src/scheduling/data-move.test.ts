import { expect, test } from "vitest";
import { dataMoveOf } from "./data-move.ts";

test.each([
  ["a drain", { a: "Drain" }, "b", true, "a>b"],
  ["a drain of a copy that is on every member", { a: "Drain" }, "", false, "a>"],
  ["a drain, but not a member that joins meanwhile", { a: "Drain" }, "b", false, "a>"],
  ["a rebalance", { a: "Rebalance" }, "b", true, "a>b"],
  ["a selector that swaps members", { a: "Unmatched" }, "bc", false, "a>bc"],
  ["a drain, but not the failover beside it", { a: "Drain", b: "Failover" }, "cd", true, "a>c"],
  ["no failover", { a: "Failover" }, "b", true, undefined],
  ["no selector that only narrows", { a: "Unmatched" }, "", false, undefined],
  ["no lower count", { a: "Surplus" }, "", true, undefined],
  ["no higher count", {}, "b", true, undefined],
])("work with volumes holds %s", (_name, leaving, newcomers, counted, expected) => {
  const move = dataMoveOf({
    leaving: new Map(Object.entries(leaving)),
    newcomers: newcomers.split(""),
    counted,
    shifts: [],
  });
  expect(move && `${move.from.join("")}>${move.to.join("")}`).toBe(expected);
});

test("work with volumes holds replicas that shift", () => {
  const shifts = [
    { from: ["a"], to: ["b"] },
    { from: ["a"], to: ["c"] },
  ];
  expect(dataMoveOf({ leaving: new Map(), newcomers: [], counted: false, shifts })).toEqual({
    from: ["a"],
    to: ["b", "c"],
  });
});
