import { expect, test } from "vitest";
import { rolloutProblem } from "./rollout-status.ts";
import { TestFleet } from "./test-fleet.ts";

const HOUR = 3_600_000;
const CLOSED = { reason: "WaitingForWindow", message: "closed until Saturday" };

function atFirstRevision() {
  const stages = [{ name: "canary", clusters: { names: ["a", "b"] }, soak: "1m" }, { name: "rest" }];
  const fleet = new TestFleet({ stages, timeout: "5m", autoRollback: true }, ["a", "b", "c"]);
  fleet.finish("v1");
  return fleet;
}

test("a stage neither times out nor soaks while a member has not been sent the revision", () => {
  const fleet = atFirstRevision();
  fleet.member("a").standstill = CLOSED;
  fleet.source = "v2";
  fleet.settle();
  fleet.now += HOUR;
  const { status, wakeAt } = fleet.settle();
  expect([fleet.pins, status.phase, wakeAt]).toEqual(["v1 v2 v1", "Progressing", undefined]);
  expect(rolloutProblem(status)).toEqual({
    reason: "WaitingForWindow",
    message: expect.stringContaining("held still: a; closed until Saturday"),
  });

  delete fleet.member("a").standstill;
  expect(fleet.step().wakeAt).toBe(fleet.now + 300_000);
  expect(fleet.settle().status.phase).toBe("Soaking");
  expect(fleet.finish("v2").status.phase).toBe("Complete");
});

test("the same holds for a member that was pinned just before it was held still", () => {
  const fleet = atFirstRevision();
  fleet.source = "v2";
  fleet.step();
  fleet.member("a").standstill = CLOSED;
  fleet.settle();
  fleet.now += HOUR;
  expect(fleet.settle().status).toMatchObject({ phase: "Progressing", waitsFor: "WaitingForWindow" });
});

test("a stage does not time out while one of its members is held still and the other is unlocked", () => {
  const fleet = atFirstRevision();
  fleet.spec.maxUnavailable = 2;
  fleet.source = "v2";
  fleet.step();
  expect(fleet.pins).toBe("v2 v2 v1");
  fleet.member("a").standstill = CLOSED;
  Object.assign(fleet.member("b"), { sick: true, isUnlocked: true });
  fleet.settle();
  fleet.now += HOUR;
  expect(fleet.settle().status.phase).toBe("Progressing");
});

test("a member that was sent a bad revision fails the stage, though another is held still", () => {
  const fleet = atFirstRevision();
  fleet.member("a").standstill = CLOSED;
  fleet.source = "bad";
  fleet.settle();
  fleet.settle();
  fleet.now += HOUR;
  expect([fleet.settle().status.phase, fleet.pins]).toEqual(["RolledBack", "v1 v1 v1"]);
});

test("a revision that changes nothing on a held member does not wait for it", () => {
  const fleet = atFirstRevision();
  fleet.member("a").standstill = CLOSED;
  fleet.indifferent.add("a");
  expect(fleet.finish("v2").status.phase).toBe("Complete");
});

test("a new member that is held still gets no pin until it can be sent it", () => {
  const fleet = atFirstRevision();
  fleet.member("d").standstill = CLOSED;
  const { status } = fleet.settle();
  expect([fleet.pins, rolloutProblem(status).reason]).toEqual(["v1 v1 v1 -", "WaitingForWindow"]);
  expect(status.message).toContain("held still: d");
});
