import { approvalBy } from "@fleetward/shared/api/approvals";
import { expect, test } from "vitest";
import { newApprovals, withApprovals } from "./approval-history.ts";

const held = (member, token, wholeMember = false) => ({
  spec: { member, held: wholeMember },
  status: {
    heldRemoval: { token, wholeMember, count: 2, objects: ["/ConfigMap/shop/a", "/ConfigMap/shop/b"] },
  },
});
const BINDINGS = [held("eu", "t1"), held("us", "t2"), held("ap", "t3", true)];
const WAITING = {
  heldMove: { token: "m", from: ["eu"], to: ["us"], claims: ["data"], count: 1 },
  withheld: { token: "w", count: 1, objects: [{ object: "/Secret/shop/key" }], lostOverrides: ["shop/old"] },
};

function recorded(annotations, approvals?) {
  const placement = { metadata: { annotations }, status: { ...WAITING, approvals } };
  return withApprovals(placement, newApprovals(placement, BINDINGS, [], 0));
}

test.each([
  ["Removal", "t1,t2", "removing 4 objects, such as ConfigMap shop/a, from eu, us"],
  ["Removal", "t3", "removing the placement from ap"],
  ["Removal", "old", "a removal that was no longer held"],
  ["Move", "m", "moving work off eu to us, without the data in data"],
  ["Move", "old", "a move that was no longer held"],
  ["Withheld", "w", "sending Secret shop/key, and going on without the overrides shop/old"],
  ["Withheld", "old", "sending what was no longer withheld"],
])("describes the approval of %s %s", (kind, token, what) => {
  expect(recorded(approvalBy("alice", kind, token))).toEqual({
    history: [{ kind, what, by: "alice", at: "1970-01-01T00:00:00Z" }],
    tokens: token.split(","),
  });
});

test("a token that joins a list is put down to the user who added it", () => {
  const first = recorded(approvalBy("alice", "Removal", "t3"));
  const { history } = recorded(approvalBy("bob", "Removal", "t3,t1"), first);
  expect(history.map(({ by, what }) => `${by} ${what.slice(-2)}`)).toEqual(["alice ap", "bob eu"]);
});

test("an approval is recorded once while it stands, anew when it is given again, and the last twenty are kept", () => {
  const given = approvalBy("alice", "Withheld", "w");
  let approvals = recorded(given);
  expect(recorded(given, approvals)).toEqual(approvals);
  for (let times = 2; times < 25; times++) {
    approvals = recorded(given, recorded({}, approvals));
    expect(approvals.history).toHaveLength(Math.min(times, 20));
  }
});

test("an approval that names no user is recorded without one", () => {
  expect(recorded({ "fleetward.dev/approved-move": "m" }).history).toMatchObject([
    { kind: "Move", by: undefined },
  ]);
});
