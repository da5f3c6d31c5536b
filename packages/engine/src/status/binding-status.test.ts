import type { Report } from "@fleetward/shared/link/protocol";
import { expect, test } from "vitest";
import { bindingStatus, memberPart } from "./binding-status.ts";

test("an object that fails to apply comes first, and hides no workload's cause", () => {
  const refused = { object: "Secret shop/login", reason: "ApplyFailed", message: "no" };
  const crashed = { object: "Deployment shop/web", reason: "Unhealthy", message: "it crashed" };
  const starting = { object: "Deployment shop/api", reason: "Progressing", message: "0 of 1" };
  const report: Report = {
    type: "report",
    placement: "shop/app",
    digest: "d",
    objects: 3,
    pending: 0,
    failed: 1,
    applied: 2,
    healthy: 0,
    problems: [refused],
    unhealthy: [starting, crashed],
    notes: [],
  };
  expect(memberPart(report, "d", undefined).fields.problems).toEqual([refused, crashed, starting]);
});

const conditions = ["Applied", "Healthy"].map((type) => ({ type, status: "True" }));
const binding = { spec: { member: "a" }, status: { applied: 1, healthy: 1, conditions } };

test.each([
  ["may still redial", {}, true, 0, undefined, undefined],
  ["is unreachable", {}, false, 0, "MemberUnreachable", undefined],
  ["has just connected", { link: {} }, true, 10_000, undefined, 20_000],
  ["is connected but says nothing", { link: {} }, true, 30_000, "AwaitingReport", undefined],
  ["cannot watch", { link: {}, report: { watchProblem: "denied" } }, true, 0, "WatchFailed", undefined],
])("the stored health of a member that %s", (_name, changes, reachable, now, reason, recheck) => {
  const delivery = { member: "a", openedAt: 0, isHeard: false, ...changes };
  const { parts, recheckMs } = bindingStatus(delivery, binding, { reachable, attendedUntil: 0, now });
  const health = parts.flatMap(({ findings }) => findings.filter(({ type }) => type === "Healthy"));
  expect(health).toMatchObject(reason ? [{ holds: undefined, reason }] : []);
  expect(recheckMs).toBe(recheck);
});

test.each([
  [
    "Unlocked",
    "it is closed; if the unlock ends first, the member returns to the version that it had before",
  ],
  ["Ended", "it is closed"],
])("a change that is held still, beside an unlock that is %s", (phase, message) => {
  const report = { objects: 1, problems: [], unhealthy: [], notes: [], unlocks: [{ phase }] };
  const waitsFor = { reason: "WaitingForWindow", message: "it is closed" };
  const delivery = { member: "a", isHeard: true, report, waitsFor };
  const { parts } = bindingStatus(delivery, binding, { reachable: true, attendedUntil: 0, now: 0 });
  expect(parts[0].fields.problems).toEqual([{ reason: "WaitingForWindow", message }]);
});
