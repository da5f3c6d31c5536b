import { expect, test } from "vitest";
import { placementPart } from "./placement-status.ts";

const conditions = (applied, healthy) => [
  { type: "Applied", status: applied },
  { type: "Healthy", status: healthy },
];

function bound(member, status = {}, rest = {}) {
  const good = { desiredDigest: "d", appliedDigest: "d", conditions: conditions("True", "True") };
  return {
    binding: { spec: { member }, status: { ...good, ...status } },
    desired: "d",
    reachable: true,
    removing: false,
    ...rest,
  };
}

function roll(bindings, rest = {}) {
  const picked = bindings.map(({ binding }) => binding.spec.member);
  const view = {
    generation: 1,
    objects: 2,
    inputs: {},
    picked,
    bindings,
    schedulingProblems: [],
    sourceProblems: [],
    ...rest,
  };
  const { fields, findings } = placementPart(view);
  return { ...fields, ready: findings.find(({ type }) => type === "Ready") };
}

const failure = {
  failed: 1,
  problems: [{ object: "Secret a/b", reason: "ApplyFailed", message: "no" }],
  conditions: conditions("False", "Unknown"),
};

test.each([
  ["all is well", [bound("a")], {}, "Ready"],
  ["the source is ahead of the binding's status", [bound("a", {}, { desired: "newer" })], {}, "Pending"],
  ["an object is on its way out", [bound("a", {}, { removing: true })], {}, "Pending"],
  ["a picked member has no binding yet", [bound("a")], { picked: ["a", "b"] }, "Pending"],
  ["a member is away", [bound("a", {}, { reachable: false })], {}, "MemberUnreachable"],
  [
    "one member is behind and one has failed",
    [bound("a", {}, { desired: "newer" }), bound("b", failure)],
    {},
    "ApplyFailed",
  ],
  ["no member matches", [], {}, "NoMembers"],
  ["no object matches", [bound("a")], { objects: 0 }, "NoObjects"],
])("when %s, Ready says %s", (_name, bindings, rest, reason) => {
  expect(roll(bindings, rest).ready).toMatchObject({ reason, holds: reason === "Ready" });
});

test("a thousand failing members make a small status that is the same in any order", () => {
  const bindings = Array.from({ length: 1000 }, (_, i) => bound(`m${i}`, failure));
  const status = roll(bindings);
  expect(status.problems).toHaveLength(10);
  expect(status.ready.message).toBe("on m0 (999 more have problems too): Secret a/b: no");
  expect(roll(bindings.toReversed())).toEqual(status);
});
