import { expect, test } from "vitest";
import { TestFleet } from "./test-fleet.ts";

/** The canary a and, behind an approval, b. Both are complete on revision 1 with the value x. */
function running() {
  const stages = [
    { name: "canary", clusters: { names: ["a"] } },
    { name: "rest", approval: true },
  ];
  const fleet = new TestFleet({ stages, autoRollback: true }, ["a", "b"]);
  for (const member of fleet.members) member.value = "x";
  fleet.finish("v1");
  return fleet;
}

function state(fleet, { status } = fleet.settle()) {
  return `${status.revision} ${status.phase}: ${fleet.values}`;
}

test("a changed value is staged, approved and undone", () => {
  const fleet = running();
  for (const member of fleet.members) member.value = "y";
  expect(state(fleet)).toBe("2 WaitingForApproval: y x");
  expect(state(fleet, fleet.finish("v1"))).toBe("2 Complete: y y");
  fleet.undo = "1@x";
  expect(state(fleet)).toBe("1 WaitingForApproval: x y");
  expect(state(fleet, fleet.finish("v1"))).toBe("1 Complete: x x");
});

test("a bad value is rolled back, and the earlier value is the earlier revision", () => {
  const fleet = running();
  fleet.member("a").value = "bad";
  expect(state(fleet, fleet.finish("v1"))).toBe("2 RolledBack: x x");
  fleet.member("a").value = "x";
  expect(state(fleet)).toBe("1 Complete: x x");
});

test.each([
  ["a member joins", (fleet) => (fleet.member("constructor").value = "y"), "x x y"],
  ["a member leaves", (fleet) => fleet.remove("b"), "x"],
  ["a held member changes", (fleet) => Object.assign(fleet.member("b"), { held: true, value: "y" }), "x x"],
  ["a change has no effect", (fleet) => fleet.indifferent.add("b") && (fleet.member("b").value = "y"), "x x"],
])("there is no revision when %s", (_name, change, values) => {
  const fleet = running();
  change(fleet);
  expect(state(fleet)).toBe(`1 Complete: ${values}`);
});

test("a member that joined later is gated too, and is rolled back to the value that it came with", () => {
  const fleet = running();
  fleet.member("c").value = "y";
  fleet.settle();
  fleet.member("c").value = "bad";
  expect(state(fleet)).toBe("2 WaitingForApproval: x x y");
  expect(state(fleet, fleet.finish("v1"))).toBe("2 RolledBack: x x y");
});

test("a value that changed while its member was held waits at the gate when the member returns", () => {
  const fleet = running();
  Object.assign(fleet.member("b"), { held: true, value: "y" });
  fleet.finish("v2");
  fleet.member("b").held = false;
  expect(state(fleet)).toBe("3 WaitingForApproval: x x");
});

test("values go with the revisions that had them", () => {
  const fleet = running();
  for (let value = 0; value < 30; value++) {
    fleet.member("a").value = String(value);
    fleet.finish("v1");
  }
  // Ten revisions are kept, and the last that was approved for the stage that none of them changed.
  expect(Object.values(fleet.record.values.members).map(({ length }) => length)).toEqual([11, 1]);
});

test("a record without values takes the present ones, and starts no rollout", () => {
  const fleet = running();
  fleet.rewrite({ values: undefined, staffed: undefined, trials: undefined });
  expect(state(fleet)).toBe("1 Complete: x x");
  fleet.member("b").value = "y";
  expect(state(fleet)).toBe("2 WaitingForApproval: x x");
});
