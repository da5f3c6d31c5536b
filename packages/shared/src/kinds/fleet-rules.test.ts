import { expect, test } from "vitest";
import { policy } from "../api/policy.ts";
import { fleetRuleProblems, parseFleetRules, withFleetRules } from "./fleet-rules.ts";

const rule = { kind: "Oven", expression: "self.status.hot" };
const rules = (count: number, expression = "true") =>
  Array.from({ length: count }, () => ({ ...rule, expression }));

test("the fleet's rules are read from JSON", () => {
  expect(parseFleetRules(JSON.stringify([rule]))).toEqual([rule]);
});

test.each<[unknown, string]>([
  [rule, "write a list"],
  [[rule, { kind: "Oven" }], "health rule 2: expression"],
  [[{ ...rule, names: "a" }], "names"],
  [[{ ...rule, expression: "self." }], "health rule 1, for Oven, is not valid CEL"],
  [[{ ...rule, expression: "lists.range(999999) == []" }], "too costly"],
  [[{ ...rule, kind: "Secret" }], "never read Secrets"],
  [rules(31), "at most 30"],
])("fleet rules that cannot work are refused (%#)", (list, cause) => {
  expect(() => parseFleetRules(JSON.stringify(list))).toThrow(cause);
});

test("a placement's own rules come first, and without fleet rules its policy is as it was", () => {
  const own = policy.parse({ health: rules(1) });
  expect(withFleetRules(own, [rule]).health).toEqual([...rules(1), rule]);
  expect(withFleetRules(own, [])).toBe(own);
});

test("a policy stays within what a member accepts, and a placement that overflows it has a problem", () => {
  const [fits, overflows] = [policy.parse({ health: rules(20) }), policy.parse({ health: rules(22) })];
  expect(fleetRuleProblems(fits, rules(30))).toEqual([]);
  expect(policy.parse(withFleetRules(overflows, rules(30))).health).toHaveLength(50);
  expect(fleetRuleProblems(overflows, rules(30))).toEqual([
    { reason: "InvalidHealthRule", message: expect.stringContaining("remove 2") },
  ]);
});
