import { timestamp } from "@fleetward/shared/runtime/time";
import { describe, expect, test } from "vitest";
import { pickInput } from "./input.ts";
import { pickMembers } from "./pick.ts";

const NOW = Date.parse("2026-01-01T12:00:00Z");
const ago = (minutes) => NOW - minutes * 60_000;
const condition = (type, holds, minutes, reason?) => ({
  type,
  status: holds ? "True" : "False",
  reason,
  lastTransitionTime: timestamp(ago(minutes)),
});

/** Times are in minutes before now. A member with `healthy` or `failing` is bound. */
function bindingOf(
  member,
  { healthy, failing, sent = "v1", proven = "v1", reason = "Unhealthy", spec, more = [] },
) {
  const health = condition("Healthy", failing === undefined, failing ?? healthy, reason);
  return {
    metadata: { creationTimestamp: timestamp(ago(spec?.standIn ? 6 : 999)) },
    spec: { placement: { kind: "ClusterPlacement", name: "web" }, member, ...spec },
    status: {
      desiredDigest: sent,
      appliedDigest: sent,
      healthyDigest: failing === undefined ? sent : proven,
      failing:
        failing === undefined || reason === "Progressing" ? undefined : { digest: sent, since: ago(failing) },
      conditions: [condition("Applied", true, 999), health, ...more],
    },
  };
}

/** Gives the picked members, those that leave, and the reasons of the notes. */
function pick(fleet, { clusters, spec, status, leader } = {}) {
  const all = Object.entries(fleet);
  const placement = {
    metadata: { name: "web" },
    spec: { clusters: { names: ["*"], count: 1, ...clusters }, failover: { unhealthyFor: "5m" }, ...spec },
    status: {
      setbacks: all.flatMap(([member, { setback }]) =>
        setback ? { member, cause: "Unhealthy", at: ago(setback[0]), count: setback[1] } : [],
      ),
      returning: all.flatMap(([member, { well }]) => (well ? { member, since: ago(well) } : [])),
      ...status,
    },
  };
  const members = all.map(([name, { away, connected = 999, region, cluster }]) => ({
    metadata: { name, labels: { region } },
    spec: { ...cluster },
    status: { conditions: [condition("Ready", !away, away ?? connected)] },
  }));
  const bindings = all.flatMap(([name, one]) =>
    (one.healthy ?? one.failing) === undefined ? [] : bindingOf(name, one),
  );
  const { picked, replaced, moves } = pickMembers(pickInput(placement, members, bindings, NOW, leader));
  const leaving = [...replaced].map(([member, cause]) => `${member}:${cause}`);
  return { outcome: [...picked, ...leaving].join(" "), notes: moves.map(({ reason }) => reason).join(" ") };
}

const SICK = { failing: 6 };
const LEAVING = { failing: 20, spec: { replacedFor: "Unhealthy" } };
const standIn = (state) => ({ ...state, proven: null, spec: { standIn: true } });
const two = { clusters: { count: 2 } };
const suspend = { by: "me", at: timestamp(NOW) };

describe("unhealthy work", () => {
  const edited = { ...SICK, sent: "v2" };
  const rolling = { ...two, spec: { rollout: {} }, status: { rollout: { phase: "Progressing" } } };
  const failed = { setback: [100, 1] };
  test.each([
    ["moves once the time has passed", { a: SICK, b: {} }, {}, "b a:Unhealthy"],
    ["stays until then", { a: { failing: 4 }, b: {} }, {}, "a"],
    ["stays while it is only starting", { a: { ...SICK, reason: "Progressing" }, b: {} }, {}, "a"],
    ["stays on a revision that was never healthy", { a: edited, b: {} }, {}, "a"],
    [
      "moves if that is healthy elsewhere",
      { a: edited, b: { healthy: 9, sent: "v2" }, c: {} },
      two,
      "b c a:Unhealthy",
    ],
    ["but not in a rollout", { a: edited, b: { healthy: 9, sent: "v2" }, c: {} }, rolling, "a b"],
    [
      "nor if the other was sent something else",
      { a: edited, b: { healthy: 9, sent: "v3" }, c: {} },
      two,
      "a b",
    ],
    [
      "stays with a held removal",
      { a: { ...SICK, more: [condition("Rendered", false, 1)] }, b: {} },
      {},
      "a",
    ],
    ["stays on an unlocked copy", { a: { ...SICK, more: [condition("Unlocked", true, 1)] }, b: {} }, {}, "a"],
    [
      "starts its time over when that is locked",
      { a: { ...SICK, more: [condition("Unlocked", false, 4)] }, b: {} },
      {},
      "a",
    ],
    ["stays on a suspended member", { a: { ...SICK, cluster: { suspend } }, b: {} }, {}, "a"],
    [
      "passes over a suspended stand-in",
      { a: SICK, b: { cluster: { suspend } }, c: {} },
      {},
      "c a:Unhealthy",
    ],
    ["waits for its turn", { a: SICK, b: {} }, { leader: { mayFailOver: false } }, "a"],
    [
      "unless it waits for a person",
      { a: SICK, b: {} },
      { leader: { mayFailOver: false, hasHeldMove: true } },
      "b a:Unhealthy",
    ],
    ["waits for members to dial a new leader", { a: SICK, b: {} }, { leader: { countFrom: NOW + 1 } }, "a"],
    [
      "stays while most are away",
      { a: SICK, b: {}, c: { away: 1 }, d: { away: 1 }, e: { away: 1 } },
      {},
      "a",
    ],
    ["does not go where it failed within the hour", { a: SICK, b: { setback: [59, 1] } }, {}, "a"],
    ["may go there later", { a: SICK, b: failed }, {}, "b a:Unhealthy"],
    ["but not after two failures", { a: SICK, b: { setback: [1400, 2] } }, {}, "a"],
    ["until they are a day old", { a: SICK, b: { setback: [1441, 2] } }, {}, "b a:Unhealthy"],
    ["stays after three others have failed", { a: SICK, b: failed, c: failed, d: failed, e: {} }, {}, "a"],
    [
      "goes on past a moment of health",
      { a: { healthy: 0.5, spec: LEAVING.spec }, b: standIn({ failing: 1 }) },
      {},
      "b a:Unhealthy",
    ],
    [
      "stays once it has recovered",
      { a: { healthy: 1, spec: LEAVING.spec }, b: standIn({ failing: 1 }) },
      {},
      "a",
    ],
    [
      "ends one trial before the next",
      { a: LEAVING, b: standIn({ failing: 5 }), c: {} },
      {},
      "a b:CalledOff",
    ],
    [
      "waits for a stand-in that is starting",
      { a: LEAVING, b: standIn({ failing: 64, reason: "Progressing" }) },
      {},
      "b a:Unhealthy",
    ],
    [
      "but not for ever",
      { a: LEAVING, b: standIn({ failing: 65, reason: "Progressing" }) },
      {},
      "a b:CalledOff",
    ],
    [
      "gives up on a stand-in that is away",
      { a: LEAVING, b: standIn({ healthy: 6, away: 5 }), c: {} },
      {},
      "a b:CalledOff",
    ],
  ])("%s", (_name, fleet, setup, outcome) => expect(pick(fleet, setup).outcome).toBe(outcome));

  test("a drain may use a member on which the work has failed", () => {
    const cluster = { taints: [{ key: "drain", effect: "NoExecute" }] };
    expect(pick({ a: { healthy: 9, cluster }, b: { setback: [1, 2] } }).outcome).toBe("b a:Drain");
  });
});

describe("preferred members", () => {
  const preferring = (clusters = {}) => ({
    clusters: { preferred: { names: ["h*"], returnAfter: "10m" }, ...clusters },
  });
  const GUEST = { healthy: 99 };
  const RETURNING = { healthy: 99, spec: { replacedFor: "Return" } };
  const cordon = { taints: [{ key: "cordon", effect: "NoSchedule" }] };
  test.each([
    ["are picked first", { a: {}, b: {}, h: {}, z: {} }, "h", ""],
    ["unless they are away", { a: {}, h: { away: 1 } }, "a", ""],
    ["get the work back", { a: GUEST, h: { well: 10 } }, "h a:Return", "ReturnDue"],
    ["not before the time", { a: GUEST, h: { well: 9 } }, "a", "ReturnDue"],
    ["which starts over with each connection", { a: GUEST, h: { well: 99, connected: 9 } }, "a", "ReturnDue"],
    [
      "and doubles after a second setback",
      { a: GUEST, h: { well: 19, setback: [19, 2] } },
      "a",
      "Moved ReturnDue",
    ],
    ["up to 32 times", { a: GUEST, h: { well: 320, setback: [320, 40] } }, "h a:Return", "Moved ReturnDue"],
    ["not while cordoned", { a: GUEST, h: { well: 99, cluster: cordon } }, "a", "ReturnWaits"],
    ["nor while suspended", { a: GUEST, h: { well: 99, cluster: { suspend } } }, "a", "ReturnWaits"],
    [
      "nor from a suspended member",
      { a: { ...GUEST, cluster: { suspend } }, h: { well: 99 } },
      "a",
      "ReturnWaits",
    ],
    [
      "nor from an unlocked copy",
      { a: { ...GUEST, more: [condition("Unlocked", true, 1)] }, h: { well: 99 } },
      "a",
      "ReturnWaits",
    ],
    ["take nothing from each other", { h1: GUEST, h2: { well: 99 } }, "h1", ""],
    ["keep a return that has begun", { a: RETURNING, h: standIn({ failing: 4 }) }, "h a:Return", "Returning"],
    ["until it fails", { a: RETURNING, h: standIn({ failing: 5 }) }, "a h:CalledOff", "Returning"],
    ["are warned of if none matches", { a: GUEST }, "a", "MatchesNothing"],
  ])("%s", (_name, fleet, outcome, notes) => expect(pick(fleet, preferring())).toEqual({ outcome, notes }));

  test.each([
    ["a return", RETURNING],
    ["unhealthy work", LEAVING],
  ])("%s whose stand-in fails goes on to no other, which would need no approval", (_name, a) => {
    const fleet = { a, h1: standIn({ failing: 5 }), h2: { well: 99 } };
    expect(pick(fleet, preferring()).outcome).toBe("a h1:CalledOff");
  });

  test("a return takes the place that leaves the best spread", () => {
    const setup = preferring({ count: 2, spreadBy: ["region"] });
    const guests = { a: { ...GUEST, region: "eu" }, b: { ...GUEST, region: "us" } };
    expect(pick({ ...guests, h: { well: 10, region: "eu" } }, setup).outcome).toBe("b h a:Return");
    expect(pick({ ...guests, h: { well: 10, region: "us" } }, setup).outcome).toBe("a h b:Return");
  });
});
