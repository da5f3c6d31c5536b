import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  census,
  memberStanding,
  PLACEMENT_STATES,
  placementStanding,
  removalStanding,
  standingOf,
} from "./standing.ts";

const metadata = { name: "app", uid: "1", generation: 2 };

function judged(reasons: string[], fields = {}) {
  const findings = [{ type: "Ready", holds: reasons.length === 0, reason: reasons[0] ?? "Ready" }];
  return standingOf({ metadata }, { fields: { observedGeneration: 2, ...fields }, findings, reasons });
}

test.each([
  [[], "ready", "Ready"],
  [["Unhealthy"], "failing", "Unhealthy"],
  [["WaitingForApproval", "Unhealthy"], "failing", "Unhealthy"],
  [["RemovalHeld", "ApplyFailed"], "failing", "ApplyFailed"],
  [["MemberUnreachable", "Unhealthy"], "failing", "Unhealthy"],
  [['what a member "said"'], "failing", "Other"],
  [["RemovalHeld", "RollingOut"], "held", "RemovalHeld"],
  [["Progressing", "RollingOut"], "waiting", "RollingOut"],
  [["Suspended", "Unhealthy"], "failing", "Unhealthy"],
  [["Waiting", "WaitingForWindow"], "waiting", "WaitingForWindow"],
  [["Unlocked"], "waiting", "Unlocked"],
  [["WaitingForWindow", "Progressing"], "progressing", "Progressing"],
  [["Waiting", "Progressing"], "progressing", "Progressing"],
  [["Suspended", "WatchFailed"], "unknown", "WatchFailed"],
  [["WaitingForApproval", "Pending"], "waiting", "WaitingForApproval"],
  [["RemovalHeld", "Progressing"], "held", "RemovalHeld"],
  [["NotJoined"], "waiting", "NotJoined"],
  [["MemberUnreachable", "FailingOver"], "progressing", "FailingOver"],
  [["MemberUnreachable", "WatchFailed"], "unknown", "WatchFailed"],
])("a placement with the problems %j is %s, for %s", (reasons, state, reason) => {
  expect(judged(reasons)).toMatchObject({ state, reason });
});

test.each([
  ["ReturnWaits", true],
  ["Moved", true],
  ["MatchesNothing", false],
])("a Ready placement with the move %s is displaced: %s", (reason, isDisplaced) => {
  expect(judged([], { moves: [{ reason }] })).toMatchObject({ state: "ready", isDisplaced });
});

test.each([
  [true, undefined, "progressing"],
  [true, { failed: 1, problems: [{ reason: "DeletionBlocked" }] }, "failing"],
  [true, { problems: [{ reason: "Unhealthy" }] }, "progressing"],
  [false, undefined, undefined],
])("a placement that has gone, withdrawn %s with %j, is %s", (withdraw, status, state) => {
  expect(removalStanding([{ spec: { member: "eu-1", withdraw }, status }], () => true)?.state).toBe(state);
});

test("a rollout that waits to be skipped is held", () => {
  expect(judged(["RollingOut"], { rollout: { skip: "token" } }).state).toBe("held");
});

test.each([
  [{}, judged([]), "ready"],
  [{}, undefined, "unknown"],
  [{ uid: "2" }, judged([]), "unknown"],
  [{ generation: 3 }, judged([]), "progressing"],
  [{ generation: 3 }, judged(["Unhealthy"]), "failing"],
  [{ deletionTimestamp: "now" }, judged([]), "progressing"],
])("with %j, after %j, a placement is %s whatever its status says", (changes, last, state) => {
  const status = { conditions: [{ type: "Ready", status: "True" }] };
  expect(placementStanding({ metadata: { ...metadata, ...changes }, status }, last).state).toBe(state);
});

test.each([
  [{ clusterId: "c" }, ["True", "True"], true, "ready"],
  [{ clusterId: "c" }, ["True", "True"], false, "unknown"],
  [{ clusterId: "c" }, ["True", "False"], true, "unguarded"],
  [{ clusterId: "c" }, ["False", "Unknown"], true, "down"],
  [{ clusterId: "c" }, [], true, "unknown"],
  [{}, ["False", "Unknown"], false, "declared"],
])("a member %j with Ready and Guarded %j, linked %s, is %s", (spec, values, isLinked, state) => {
  const conditions = values.map((status, index) => ({ type: ["Ready", "Guarded"][index], status }));
  expect(memberStanding({ spec, status: { conditions } }, isLinked).state).toBe(state);
});

test("within a state, a census prefers a row that is noted", () => {
  const rows = [
    { key: "a", state: "ready" },
    { key: "b", state: "ready", noted: true },
  ];
  expect(census(rows, PLACEMENT_STATES, 1).listed).toEqual([rows[1]]);
});

test("a census keeps within its limit, lists the worst, counts the rest, and ignores the rows' order", async () => {
  const states = fc.array(fc.constantFrom(...PLACEMENT_STATES), { maxLength: 40 });
  const rank = (state) => PLACEMENT_STATES.indexOf(state);
  await fc.assert(
    fc.property(states, fc.nat(20), (all, limit) => {
      const rows = all.map((state, index) => ({ key: String(index), state }));
      const found = census(rows, PLACEMENT_STATES, limit);
      const left = rows.filter((row) => !found.listed.includes(row));
      expect(found.listed).toHaveLength(Math.min(limit, rows.length));
      expect(left.every((one) => found.listed.every(({ state }) => rank(state) <= rank(one.state)))).toBe(
        true,
      );
      for (const state of PLACEMENT_STATES) {
        const counts = [rows, left].map((some) => some.filter((row) => row.state === state).length);
        expect([found.all.get(state), found.unlisted.get(state)]).toEqual(counts);
      }
      expect(new Set(census(rows.toReversed(), PLACEMENT_STATES, limit).listed)).toEqual(
        new Set(found.listed),
      );
    }),
    { seed: 9 },
  );
});
