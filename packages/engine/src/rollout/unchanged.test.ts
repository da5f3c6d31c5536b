import * as fc from "fast-check";
import { expect, test } from "vitest";
import { TestFleet } from "./test-fleet.ts";

const MINUTE = 60_000;
const LETTERS = ["a", "b", "c"];
const stage = (name, gates = {}) => ({ name, clusters: { names: [`${name}*`] }, ...gates });
const SOAK = { soak: "5m" };
const ASK = { approval: true };

/**
 * A fleet that is complete on `111-1`. A revision's digits are what it gives the members a, b and c, and after the dash
 * any other member. One that starts with `bad` is unhealthy.
 */
function fleetWith(...gates) {
  const stages = gates.map((gate, index) => stage(LETTERS[index], gate));
  const fleet = new TestFleet({ stages, maxUnavailable: "100%", autoRollback: true }, LETTERS);
  fleet.gives = (member, content) => content.replace("bad", "").at(LETTERS.indexOf(member));
  fleet.finish("111-1");
  return fleet;
}

function edit(fleet, source) {
  fleet.source = source;
  return after(fleet, 0);
}

function after(fleet, minutes) {
  fleet.now += minutes * MINUTE;
  return fleet.settle().status;
}

function approve(fleet, user = "alice") {
  Object.assign(fleet, { approved: after(fleet, 0).approval, approver: user });
  return after(fleet, 0);
}

const states = ({ stages }) => stages.map(({ state }) => state).join(" ");

test.each([
  ["only the last", [SOAK, SOAK, ASK], "112-1", "Unchanged Unchanged WaitingForApproval"],
  ["only the first", [{}, ASK, { ...ASK, ...SOAK }], "211-1", "Complete Unchanged Unchanged"],
  ["only the middle", [SOAK, SOAK, ASK], "121-1", "Unchanged Soaking Pending"],
  ["none", [SOAK, ASK, ASK], "111-2", "Unchanged Unchanged Unchanged"],
  ["the one after an approval", [{}, ASK, {}], "112-1", "Unchanged Unchanged WaitingForApproval"],
])("a revision that changes %s of the stages", (_which, gates, source, expected) => {
  expect(states(edit(fleetWith(...gates), source))).toBe(expected);
});

test("an approval that was not asked for is asked once, at the first stage that changes", () => {
  const fleet = fleetWith(ASK, {}, {});
  const { message } = edit(fleet, "122-1");
  expect(message).toMatch(/enter stage b, since nobody was asked.*unchanged stages: a$/);
  expect([approve(fleet).phase, fleet.pins]).toEqual(["Complete", "122-1 122-1 122-1"]);
});

test("a stage is not unchanged while one of its members changes, and one without members keeps its approval", () => {
  const fleet = fleetWith({}, ASK, {});
  fleet.member("b2");
  fleet.settle();
  expect(states(edit(fleet, "111-2"))).toBe("Unchanged WaitingForApproval Pending");
  approve(fleet);
  fleet.spec.stages.push(stage("d", ASK));
  fleet.others.push("d");
  expect(edit(fleet, "211-2")).toMatchObject({ phase: "WaitingForApproval", stage: "d" });
});

test("an unchanged stage must still be healthy, and stays paused", () => {
  const fleet = fleetWith(SOAK, {}, {});
  fleet.member("a").sick = true;
  expect(states(edit(fleet, "121-1"))).toBe("Progressing Pending Pending");
  fleet.paused = true;
  fleet.member("a").sick = false;
  expect(after(fleet, 1).phase).toBe("Paused");
  fleet.paused = false;
  expect(states(after(fleet, 0))).toBe("Unchanged Complete Unchanged");
});

test.each([
  [4, "Soaking Pending Pending"],
  [5, "Unchanged WaitingForApproval Pending"],
])("a revision that follows another after %i of its 5 minutes of soak", (minutes, expected) => {
  const fleet = fleetWith(SOAK, ASK, {});
  edit(fleet, "222-2");
  after(fleet, minutes);
  expect(states(edit(fleet, "223-2"))).toBe(expected);
});

test("a pin that the record does not account for is soaked", () => {
  const fleet = fleetWith(SOAK, {}, {});
  fleet.member("a").pin = "222-2";
  expect(states(edit(fleet, "222-2"))).toBe("Soaking Pending Pending");
});

test("a stage that an earlier release has already given the revision needs no approval, and shows as unchanged", () => {
  const fleet = fleetWith(SOAK, ASK, {});
  edit(fleet, "211-1");
  fleet.rewrite({ proven: undefined });
  expect(states(after(fleet, 5))).toBe("Complete Unchanged Unchanged");
});

test("an undo soaks where it changes something, and nowhere else", () => {
  const fleet = fleetWith(SOAK, SOAK, ASK);
  edit(fleet, "121-1");
  fleet.undo = "1@x";
  expect(states(after(fleet, 0))).toBe("Unchanged Soaking Pending");
  expect(states(after(fleet, 5))).toBe("Unchanged Complete Unchanged");
});

test.each(["b2", "c2", "z"])(
  "%s joins behind an approval that nobody gave, and gets what was approved",
  (name) => {
    const fleet = fleetWith({}, ASK, {});
    expect(edit(fleet, "211-2").phase).toBe("Complete");
    const member = fleet.member(name);
    expect([after(fleet, 60).phase, member.pin]).toEqual(["WaitingForApproval", "111-1"]);
    expect([approve(fleet).phase, member.pin]).toEqual(["Complete", "211-2"]);
  },
);

test("a member that joins needs no approval if the revision would not change it, or its stage has none", () => {
  const fleet = fleetWith({}, ASK, {});
  edit(fleet, "211-1");
  const joiners = [fleet.member("a2"), fleet.member("b2")];
  expect([fleet.step().status.phase, after(fleet, 0).phase]).toEqual(["Complete", "Complete"]);
  expect(joiners.map(({ pin }) => pin)).toEqual(["211-1", "211-1"]);
});

test("a held member that returns waits for the approval that it missed", () => {
  const fleet = fleetWith({}, ASK, {});
  const member = fleet.member("b2");
  fleet.settle();
  member.held = true;
  expect(edit(fleet, "111-2").phase).toBe("Complete");
  member.held = false;
  expect([after(fleet, 0).phase, member.pin]).toEqual(["WaitingForApproval", "111-1"]);
});

test("what was last approved for a stage outlasts ten revisions, and is what a rollback returns to", () => {
  const fleet = fleetWith({}, ASK, {});
  for (let index = 0; index < 12; index++) edit(fleet, `${index % 2}11-${index}2`);
  const member = fleet.member("b2");
  expect([after(fleet, 0).history[0].revision, member.pin]).toEqual([1, "111-1"]);
  expect([fleet.finish("bad333-3").status.phase, member.pin]).toEqual(["RolledBack", "111-1"]);
});

test("nothing is owed once the spec asks for no approval", () => {
  const fleet = fleetWith({}, ASK, {});
  edit(fleet, "211-2");
  fleet.spec.stages[1].approval = false;
  const member = fleet.member("b2");
  expect([after(fleet, 0).phase, member.pin]).toEqual(["Complete", "211-2"]);
});

test("the history has each approval and skip once, with its user and time", () => {
  const fleet = fleetWith({}, ASK, ASK);
  fleet.remove("a");
  Object.assign(fleet, { approved: edit(fleet, "222-2").skip, approver: "carol" });
  approve(fleet, "alice");
  fleet.now += MINUTE;
  approve(fleet, "bob");
  expect(after(fleet, 1).history[1].approvals).toEqual([
    { stage: "a", by: "carol", at: "1970-01-01T00:16:40Z", skip: true },
    { stage: "b", by: "alice", at: "1970-01-01T00:16:40Z" },
    { stage: "c", by: "bob", at: "1970-01-01T00:17:40Z" },
  ]);
});

test("behind an approval, no member is ever changed to a revision that nobody approved", async () => {
  const gate = fc.record({ approval: fc.boolean(), soak: fc.constantFrom(undefined, "5m") });
  const digit = fc.constantFrom(1, 1, 2);
  const event = fc.record({
    action: fc.constantFrom(
      "edit",
      "edit",
      "report",
      "report",
      "settle",
      "wait",
      "approve",
      "join",
      "hold",
      "undo",
    ),
    name: fc.constantFrom("a2", "b2", "c2", "c3", "z"),
    digits: fc.tuple(digit, digit, digit, fc.nat(3)),
    writes: fc.constantFrom(0, 1, 2, Infinity, Infinity),
  });
  const seen = { unchanged: 0, changes: 0 };
  await fc.assert(
    fc.property(
      fc.tuple(gate, gate, gate),
      fc.array(event, { minLength: 40, maxLength: 80 }),
      (gates, events) => {
        const fleet = fleetWith(...gates);
        fleet.spec.timeout = "20m";
        const positionOf = (name) => (name === "z" ? 3 : LETTERS.indexOf(name[0]));
        const gateOf = (name) =>
          gates.findLastIndex(({ approval }, index) => approval && index <= positionOf(name));
        const approved = new Set(["111-1 0", "111-1 1", "111-1 2"]);
        for (const [index, { action, name, digits, writes }] of events.entries()) {
          const before = new Map(fleet.members.map((member) => [member.name, member.pin]));
          if (action === "edit") fleet.source = `${digits.slice(0, 3).join("")}-${digits[3]}`;
          if (action === "report") for (const member of fleet.members) member.running = member.pin;
          if (action === "wait") fleet.now += 5 * MINUTE;
          if (action === "join") fleet.member(name);
          if (action === "hold" && before.has(name)) fleet.member(name).held = !fleet.member(name).held;
          if (action === "undo") fleet.undo = `${digits[3] + 1}@${index}`;
          const { status: shown, record } = action === "approve" ? fleet.step() : {};
          if (shown?.approval) {
            fleet.approved = shown.approval;
            approved.add(`${record.target} ${gateOf(shown.stage.replace("(remaining)", "z"))}`);
          }
          const { status } = action === "settle" ? fleet.settle() : fleet.step(writes);
          if (states(status).includes("Unchanged")) seen.unchanged++;
          for (const { name: member, pin } of fleet.members) {
            if (pin === before.get(member) || gateOf(member) < 0) continue;
            const given = (revision) => revision && fleet.gives(member, revision);
            if (given(pin) === given(before.get(member))) continue;
            seen.changes++;
            const allowed = [...approved]
              .map((one) => one.split(" "))
              .filter(([, at]) => Number(at) === gateOf(member));
            expect(allowed.map(([revision]) => given(revision))).toContain(given(pin));
          }
        }
      },
    ),
    { seed: 18, numRuns: 60 },
  );
  expect(Math.min(seen.unchanged, seen.changes)).toBeGreaterThan(60);
});
