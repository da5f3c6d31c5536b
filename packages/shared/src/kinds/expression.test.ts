import { describe, expect, test } from "vitest";
import { Meter } from "../cel/meter.ts";
import { EXPRESSIONS, SUBJECT } from "../cel/test-expressions.ts";
import { expressionFault, whyNotTrue } from "./expression.ts";

function outcomeOf(expression: string): string {
  if (expressionFault(expression)) return "invalid";
  const cause = whyNotTrue(expression, SUBJECT) ?? "true";
  if (cause.startsWith("is false")) return "false";
  return cause.startsWith("cannot be evaluated") ? "error" : cause;
}

test.each(EXPRESSIONS)("as in Kubernetes, $expression is $outcome", ({ expression, outcome }) => {
  expect(outcomeOf(expression)).toBe(outcome);
});

test.each([
  "cel.bind(n, self.spec.replicas, n * n == 9)",
  "quantity('-1').sign() == -1",
  "[1, 'a'].size() == 2",
  "[3, 1, 2].sort() == [1, 2, 3] && [1, 2].reverse() == [2, 1] && [1, 2, 1].distinct() == [1, 2]",
  "[1, 2, 3].slice(1, 3) == [2, 3] && [[1], [2, 3]].flatten() == [1, 2, 3] && lists.range(2) == [0, 1]",
  "['bb', 'a'].sortBy(s, s.size()) == ['a', 'bb']",
])("beyond what Kubernetes 1.34 accepts, %s is true", (expression) =>
  expect(outcomeOf(expression)).toBe("true"),
);

test.each([
  ["!has(self.spec.replicas.max)", "true"],
  ["self.?kind.?name.orValue(1) == 1", "true"],
  ["self.spec.replicas.max == 1", "error"],
])("of a field that is no map, %s is %s", (expression, outcome) =>
  expect(outcomeOf(expression)).toBe(outcome),
);

describe("cost", () => {
  const spec = {
    text: "a".repeat(100_000),
    word: "hunter2",
    items: Array.from({ length: 1000 }, (_, at) => `item-${at}`),
    huge: "1e999999999",
  };
  const large = { apiVersion: "v1", kind: "Thing", metadata: { name: "a" }, spec };
  const fifty = `[${Array.from({ length: 50 }, (_, at) => at).join()}]`;
  const doubled = (start: string, step: string): string => `[${start}]${`.map(s, ${step})`.repeat(40)}`;

  test.each([
    `${doubled("'a'", "s + s")}[0] != ''`,
    `${doubled("self.spec.items", "s + s")}.size() > 0`,
    `${fifty}.all(a, ${fifty}.all(b, ${fifty}.all(c, a + b + c >= 0)))`,
    `${"self.spec.items.all(a, ".repeat(8)}true${")".repeat(8)}`,
    "lists.range(1000000000).size() > 0",
  ])("is refused before running, and again when asked to run (%#)", (expression) => {
    expect(expressionFault(expression)).toContain("too costly");
    expect(whyNotTrue(expression, large)).toContain("too costly");
  });

  test.each([
    `(${"a".repeat(900)}){1000}`,
    `(${"a".repeat(900)})(?i){1000}`,
    String.raw`\\pL{900}`,
    `(?i)${String.raw`[B-\\x{1E942}]`.repeat(9)}`,
    `(?i)[${"B-\u07FF".repeat(320)}]`,
    `(?i)[${String.raw`B-\\x{fff}`.repeat(105)}]`,
    "a".repeat(1001),
  ])("refuses a large pattern without compiling it (%#)", (pattern) => {
    expect(expressionFault(`self.kind.matches('${pattern}')`)).toContain("patterns are too large");
  });

  test("charges for a class that ignores case once, however often it repeats", () => {
    expect(expressionFault("self.kind.matches('(?i)^[a-zа-я0-9-]{1,1000}$')")).toBeUndefined();
  });

  test("keeps literals and keys within 64 bits", () => {
    expect(expressionFault("9223372036854775808 > 0")).toContain("integer overflow");
    expect(expressionFault(`string(-${"9".repeat(3900)}) != ''`)).toContain("integer overflow");
    expect(whyNotTrue("-9223372036854775808 < 9223372036854775807", large)).toBeUndefined();
    expect(whyNotTrue("{18446744073709551615u: 1}.size() == 1", large)).toBeUndefined();
    expect(whyNotTrue("{dyn(1e30): 1}.size() == 1", large)).toContain("cannot be a key");
  });

  test("bounds the patterns of expressions that are checked together", () => {
    const meter = new Meter();
    const faults = ["a", "b"].map((char) =>
      expressionFault(`self.kind.matches('(${char}bcdefgh){900}')`, meter),
    );
    expect(faults).toEqual([undefined, expect.stringContaining("patterns are too large")]);
  });

  test.each([
    "self.spec.items.all(a, self.spec.items.all(b, true))",
    "self.spec.items.all(a, self.spec.items.exists(b, self.absent))",
    "self.spec.items.map(a, self.spec.text + a).size() > 0",
    "self.spec.text.replace('a', self.spec.text) != ''",
    "self.spec.text.replace('', self.spec.text) != ''",
    "self.spec.items.join(self.spec.text) != ''",
    "self.spec.items.map(a, self.spec.text.split('')).size() > 0",
    "self.spec.items.map(a, self.spec.items).flatten().size() > 0",
    "self.spec.items.distinct().size() > 0",
    "sets.equivalent(self.spec.items, self.spec.items)",
    "lists.range(self.spec.text.size() * 100000).size() > 0",
    "self.spec.text.lastIndexOf(self.spec.text.substring(50000) + 'b') < 0",
    "self.spec.text.matches('(a|b)*a(a|b){100}c')",
    "self.spec.text.findAll('a*b|a').size() > 0",
    "self.kind.matches(self.spec.text)",
    "self.spec.items.all(a, !self.kind.matches(a + '{100}'))",
    `self.spec.items.all(a, !self.kind.matches('(?i)[${"B-\u07FF".repeat(5)}]' + a))`,
    "self.spec.items.all(a, timestamp(0).getHours('Asia/Tokyo') > 0)",
    "quantity(self.spec.huge).add(1).isInteger()",
    "isQuantity(self.spec.text.replace('a', '1'))",
    `${doubled("'aa'", "s.replace('a', s)")}[0] != ''`,
    `${doubled("'a'", "'%s%s'.format([s, s])")}[0] != ''`,
    `${doubled("1", "[s, s]")}.all(s, s == s)`,
    `${doubled("1", "[s, s]")}.flatten(50).size() > 0`,
    `'%s'.format(${doubled("1", "[s, s]")}) != ''`,
  ])("stops at the budget, which `|| true` does not get around (%#)", (expression) => {
    expect(whyNotTrue(`${expression} || true`, large)).toMatch(/^was stopped, since/);
  });

  test.each([
    "self.spec.items.all(a, a.startsWith('item-') && a.matches('^[a-z]+-[0-9]+$'))",
    "!self.spec.text.contains('a long phrase that is absent')",
    "!(self.spec.text.substring(90000) + '!').matches('^(a+)+$')",
  ])("leaves room for ordinary work on a large object: %s", (expression) => {
    expect(whyNotTrue(expression, large)).toBeUndefined();
  });

  test.each([
    "quantity(self.spec.word).isInteger()",
    "timestamp(self.spec.word) > timestamp(0)",
    "timestamp(0).getHours(self.spec.word) > 0",
    "('%' + self.spec.word).format([1]) == ''",
    "self.kind.matches('(' + self.spec.word)",
    "self[self.spec.word]",
  ])("quotes no value when %s fails", (expression) => {
    expect(whyNotTrue(expression, large)).toMatch(/^cannot be evaluated(?!.*hunter2)/);
  });

  test("an object that is too deep to read is not healthy", () => {
    let deep: unknown = [];
    for (let level = 0; level < 100_000; level++) deep = [deep];
    expect(whyNotTrue("true", { ...large, spec: deep })).toContain("nested too deeply");
  });
});
