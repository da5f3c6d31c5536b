import { expect, test } from "vitest";
import { observeMembers } from "./participants.ts";

const placement = { metadata: { name: "app", namespace: "shop" }, spec: { clusters: { names: ["*"] } } };
const binding = {
  metadata: { namespace: "shop" },
  spec: { placement: { kind: "Placement", name: "app" }, member: "eu-1", revision: "a" },
};

/** Whether a silent member still has time to report, at each of these seconds of a leader's term. */
function hasTime(seconds, askedAt) {
  let awaited = new Map();
  return seconds.map((second) => {
    const observation = observeMembers({
      placement,
      bindings: [binding],
      fleet: new Map(),
      healthOf: () => "unhealthy",
      isAsked: () => second >= askedAt,
      sharesLag: () => false,
      awaited,
      termStart: 0,
      now: second * 1000,
    });
    ({ awaited } = observation);
    return observation.members[0].unconfirmed;
  });
}

test("a member that does not report counts as failing after 30 seconds", () => {
  expect(hasTime([0, 29, 30], 0)).toEqual([true, true, false]);
});

test("those seconds begin only once a new leader has asked it", () => {
  expect(hasTime([0, 30, 90, 100, 129, 130], 100)).toEqual([true, true, true, true, true, false]);
});
