import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { ANNOTATION, TAINT } from "@fleetward/shared/api/names";
import type { Placement, PlacementSpec } from "@fleetward/shared/api/placement";
import type { BindingSpec, ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { Taint } from "@fleetward/shared/api/scheduling";
import { timestamp } from "@fleetward/shared/runtime/time";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { pickInput, type LeaderView } from "./input.ts";
import { pickMembers } from "./pick.ts";

const NOW = Date.parse("2026-01-01T12:00:00Z");
const CORDON: Taint = { key: "cordon", effect: "NoSchedule" };
const DRAIN: Taint = { key: "drain", value: "now", effect: "NoExecute" };

interface Member {
  /** For how many seconds. "unknown" is a member without status. */
  away?: number | "unknown";
  taint?: Taint;
  region?: string;
  bound?: Partial<BindingSpec>;
  /** It has a binding, but no MemberCluster. */
  absent?: boolean;
  healthy?: boolean;
  /** Its binding's age in seconds. */
  age?: number;
}

interface Setup extends Partial<PlacementSpec["clusters"]>, LeaderView {
  name?: string;
  failover?: boolean;
  divided?: boolean;
  rebalance?: string;
  /** The placement's record of its picks. */
  record?: string;
}

function clusterOf(name: string, { away, taint, region }: Member) {
  const status = away === undefined ? "True" : "False";
  const ready = { type: "Ready", status, lastTransitionTime: timestamp(NOW - (Number(away) || 0) * 1000) };
  return {
    metadata: { name, labels: region ? { region } : {} },
    spec: { taints: taint && [taint] },
    status: away === "unknown" ? undefined : { conditions: [ready] },
  } as MemberCluster;
}

function pick(setup: Setup, fleet: Record<string, Member>) {
  const {
    name = "web",
    failover,
    divided,
    rebalance,
    record,
    countFrom,
    mayFailOver,
    shared,
    held,
    ...clusters
  } = setup;
  const placement = {
    metadata: {
      name,
      uid: "now",
      creationTimestamp: timestamp(NOW),
      annotations: { [ANNOTATION.rebalance]: rebalance, [ANNOTATION.picked]: record },
    },
    spec: {
      clusters: { names: ["*"], ...clusters },
      failover: failover ? { after: "1m" } : undefined,
      replicas: divided ? { mode: "Weighted" } : undefined,
    },
  } as Placement;
  const entries = Object.entries(fleet);
  const members = entries.filter(([, { absent }]) => !absent).map((entry) => clusterOf(...entry));
  const bindings = entries
    .filter(([, { bound }]) => bound)
    .map(([member, { bound, healthy, age = 0 }]) => ({
      metadata: { name: `${name}.${member}`, creationTimestamp: timestamp(NOW - age * 1000) },
      spec: { placement: { kind: "ClusterPlacement", name }, member, ...bound },
      status: healthy && { conditions: [{ type: "Healthy", status: "True" }] },
    })) as ResourceBinding[];
  return pickMembers(pickInput(placement, members, bindings, NOW, { countFrom, mayFailOver, shared, held }));
}

/** The picked, then `member:cause` for the replaced, `-member` for the surplus, and the problems' reasons. */
function summary(setup: Setup, fleet: Record<string, Member>) {
  const { picked, replaced, surplus, problems } = pick(setup, fleet);
  const moves = [...replaced].map((move) => move.join(":"));
  return [...picked, ...moves, ...surplus.map((name) => `-${name}`), ...problems.map((p) => p.reason)].join(
    " ",
  );
}

const bound = {};
const one = { count: 1 };
const failing = { count: 1, failover: true };
const lost = { bound, away: 61 };
const marked = { replacedFor: "Failover" } as const;
const standIn = { bound: { standIn: true } };

describe("picking members", () => {
  // prettier-ignore
  it.each<[string, Setup, Record<string, Member>, string]>([
    ["takes every match without count, reachable or not", {}, { a: {}, b: { away: 999 } }, "a b"],
    ["passes over a cordoned member", {}, { a: { taint: CORDON }, b: {} }, "b"],
    ["keeps a cordoned member that is bound", one, { a: { bound, taint: CORDON }, b: {} }, "a"],
    ["ignores a tolerated taint", { tolerations: [{ key: "drain" }] }, { a: { taint: DRAIN } }, "a"],
    ["holds a toleration to its value", { tolerations: [{ key: "drain", value: "x" }] }, { a: { taint: DRAIN } }, "Unschedulable"],
    ["prefers a reachable member", one, { a: { away: 1 }, b: {}, c: { away: 1 } }, "b"],
    ["takes an unreachable member when no other is left", { count: 2 }, { a: { away: 1 }, b: {} }, "a b"],
    ["reports too few members", { count: 3 }, { a: {}, b: {} }, "a b Unschedulable"],
    ["drops the unreachable member when count is lowered", one, { a: lost, b: { bound } }, "b -a"],
    ["replaces a member that stops matching", { count: 1, exclude: ["a"] }, { a: { bound }, b: {} }, "b"],
    ["does not return to a member that was ordered away", one, { a: { bound: { withdraw: true } }, b: { bound } }, "b"],
    ["keeps the place of a binding restored before its member", one, { a: { bound, absent: true }, b: {} }, ""],
    ["gives up the place of a binding that is only too new for a status", one, { a: { bound: { placement: { kind: "ClusterPlacement", name: "web", uid: "now" } }, absent: true }, b: {} }, "b"],
    ["moves off a drained member", one, { a: { bound, taint: DRAIN }, b: {} }, "b a:Drain"],
    ["stays on a drained member with no room elsewhere", one, { a: { bound, taint: DRAIN }, b: { away: 1 } }, "a Unschedulable"],
    ["drains a duplicate when another member has it", {}, { a: { bound, taint: DRAIN }, b: { bound } }, "b a:Drain"],
    ["keeps the last duplicate on a drained member", {}, { a: { bound, taint: DRAIN } }, "a Unschedulable"],
    ["leaves an unreachable member alone without failover", one, { a: lost, b: {} }, "a"],
    ["waits for failover.after", failing, { a: { bound, away: 59 }, b: {} }, "a"],
    ["fails over after it", failing, { a: lost, b: {} }, "b a:Failover"],
    ["does not count the hub's downtime", { ...failing, countFrom: NOW - 59_000 }, { a: { bound, away: 9999 }, b: {} }, "a"],
    ["carries a recorded failover over a restart", { ...failing, countFrom: NOW, mayFailOver: false }, { a: { bound: marked, away: 61 }, b: {} }, "b a:Failover"],
    ["carries it over a restore", failing, { a: { bound: marked, away: "unknown" }, b: standIn }, "b a:Failover"],
    ["keeps a member that comes back, and drops its stand-in", failing, { a: { bound: marked }, b: standIn }, "a -b"],
    ["stays when no member can take over", failing, { a: lost, b: { taint: CORDON } }, "a Unschedulable"],
    ["waits for its turn", { ...failing, mayFailOver: false }, { a: lost, b: {} }, "a FailingOver"],
    ["pauses when most members are away", failing, { a: lost, b: {}, c: { away: 1 } }, "a FailoverPaused"],
    ["leaves a duplicate on an unreachable member", { failover: true }, { a: lost, b: { bound } }, "a b"],
    ["hands a share to the others", { failover: true, divided: true }, { a: lost, b: { bound } }, "b a:Failover"],
    ["gives no share back to a member that is still away", { failover: true, divided: true }, { a: { away: 1 }, b: { bound } }, "b"],
    ["keeps the healthy copy when count is lowered", one, { a: { bound, healthy: true }, b: { bound } }, "a -b"],
    ["keeps it whichever that is", one, { a: { bound }, b: { bound, healthy: true } }, "b -a"],
    ["keeps the oldest of the healthy copies", one, { a: { bound, healthy: true, age: 9 }, b: { bound, healthy: true } }, "a -b"],
    ["keeps the oldest whichever that is", one, { a: { bound, healthy: true }, b: { bound, healthy: true, age: 9 } }, "b -a"],
    ["keeps the oldest of each group", { count: 2, spreadBy: ["region"] }, { a: { bound, region: "eu", age: 9 }, b: { bound, region: "eu", age: 5 }, c: { bound, region: "us" } }, "a c -b"],
    ["stands by that choice", one, { a: { bound: { replacedFor: "Surplus" }, healthy: true }, b: { bound } }, "b -a"],
    ["stands by it while the removal is held", one, { a: { bound: { held: true }, healthy: true }, b: { bound } }, "b -a"],
    ["prefers a held member to its stand-in", one, { a: { bound: { held: true } }, b: standIn }, "a -b"],
    ["stays while a move is held", { ...one, held: { from: ["a"], to: ["b"] } }, { a: { bound, taint: DRAIN }, b: {} }, "a"],
    ["goes where its objects run, even if that is cordoned", { ...one, shared: new Map([["a", 1]]) }, { a: { taint: { ...CORDON, key: TAINT.cordoned } }, b: {} }, "a"],
    ["respects any other taint there", { ...one, shared: new Map([["a", 1]]) }, { a: { taint: CORDON }, b: {} }, "b"],
    ["returns after a restore to a member that is away", { ...one, record: "web,then,a" }, { a: { away: 1 }, b: {} }, "a"],
    ["waits after a restore for a member that is missing", { ...one, record: "web,then,a" }, { b: {} }, ""],
    ["does not wait for a member that was removed", { ...one, record: "web,now,a" }, { b: {} }, "b"],
    ["ignores the record of a placement that it was copied from", { ...one, record: "other,then,a" }, { b: {} }, "b"],
  ])("%s", (_name, setup, fleet, expected) => {
    expect(summary(setup, fleet)).toBe(expected);
  });

  it("says with numbers why a member stays, and when a failover is due", () => {
    expect(pick(failing, { a: lost, b: { taint: CORDON } }).problems[0]?.message).toContain(
      "no member can take over from a, so the objects stay there (2 of 2 members matching, 1 tainted, 1 unreachable)",
    );
    expect(pick(failing, { a: { bound, away: 20 }, b: {} }).changesAt).toBe(NOW + 40_000);
  });

  it("does not pile placements on one member", () => {
    const picks = Array.from({ length: 300 }, (_, i) =>
      summary({ ...one, name: `p${i}` }, { a: {}, b: {}, c: {} }),
    );
    for (const name of "abc") expect(picks.filter((pick) => pick === name).length).toBeGreaterThan(70);
  });
});

describe("for any fleet", () => {
  const names = fc.stringMatching(/^[b-z][a-z]{0,2}$/);
  const region = fc.constantFrom("eu", "us", "ap");
  const size = { minKeys: 1, maxKeys: 9 };
  const calm = fc.dictionary(names, fc.record({ region }), size);
  const member = fc.record(
    {
      region,
      away: fc.constantFrom(1, 61),
      taint: fc.constantFrom(CORDON, DRAIN),
      bound: fc.constantFrom<Partial<BindingSpec>>(
        {},
        marked,
        { standIn: true },
        { replacedFor: "Rebalance" },
      ),
    },
    { requiredKeys: [] },
  );
  const rough = fc.dictionary(names, member, size);
  const setups = fc.record({
    name: names,
    count: fc.integer({ min: 1, max: 6 }),
    spreadBy: fc.constant(["region"]),
    failover: fc.boolean(),
  });

  function check(
    fleets: fc.Arbitrary<Record<string, Member>>,
    holds: (setup: Setup & { count: number }, fleet: Record<string, Member>) => void,
  ) {
    return fc.assert(fc.property(setups, fleets, holds), { seed: 6, numRuns: 200 });
  }

  /** The fleet once the picks are bound and everything else has been ordered away. */
  function after(setup: Setup, fleet: Record<string, Member>): Record<string, Member> {
    const { picked } = pick(setup, fleet);
    const record = { rebalanced: setup.rebalance };
    return Object.fromEntries(
      Object.entries(fleet).map(([name, m]) => [
        name,
        { ...m, bound: picked.includes(name) ? record : undefined },
      ]),
    );
  }

  it("picks exactly count, or all that it may", async () => {
    await check(rough, (setup, fleet) => {
      const usable = Object.values(fleet).filter((m) => m.bound ?? !m.taint);
      expect(pick(setup, fleet).picked).toHaveLength(Math.min(setup.count, usable.length));
    });
  });

  it("does not depend on the order of members and bindings", async () => {
    await check(rough, (setup, fleet) => {
      expect(pick(setup, Object.fromEntries(Object.entries(fleet).reverse()))).toEqual(pick(setup, fleet));
    });
  });

  it("leaves no group two behind another while it has a member to spare", async () => {
    await check(calm, (setup, fleet) => {
      const { picked } = pick(setup, fleet);
      const sizeOf = (name: string) =>
        picked.filter((other) => fleet[other]?.region === fleet[name]?.region).length;
      const spare = Object.keys(fleet).filter((name) => !picked.includes(name));
      expect(Math.max(...picked.map(sizeOf))).toBeLessThanOrEqual(Math.min(...spare.map(sizeOf)) + 1);
    });
  });

  it("moves nothing when a member that sorts first joins", async () => {
    await check(calm, (setup, fleet) => {
      const { picked } = pick(setup, fleet);
      const again = pick(setup, { a: { region: "new" }, ...after(setup, fleet) });
      expect(again.picked).toEqual(picked.length < setup.count ? ["a", ...picked] : picked);
    });
  });

  it("keeps its members when count rises, and adds none when it falls", async () => {
    await check(calm, (setup, fleet) => {
      const [{ picked }, placed] = [pick(setup, fleet), after(setup, fleet)];
      expect(pick({ ...setup, count: setup.count + 1 }, placed).picked).toEqual(
        expect.arrayContaining(picked),
      );
      expect(picked).toEqual(expect.arrayContaining(pick({ ...setup, count: 1 }, placed).picked));
    });
  });

  it("makes the same picks after a restart that finds only the moves recorded", async () => {
    await check(rough, (setup, fleet) => {
      const { picked, replaced } = pick(setup, fleet);
      const recorded = structuredClone(fleet);
      for (const [name, replacedFor] of replaced) recorded[name] = { ...fleet[name], bound: { replacedFor } };
      expect(pick(setup, recorded).picked).toEqual(picked);
    });
  });

  it("rebalances to what a new placement would get, and only once", async () => {
    await check(calm, (setup, fleet) => {
      const skewed = after({ ...setup, name: "other", spreadBy: [] }, fleet);
      const asked = { ...setup, rebalance: "1" };
      const { picked, surplus } = pick(asked, skewed);
      expect([picked, surplus]).toEqual([pick(setup, fleet).picked, []]);
      const again = pick(asked, { a: { region: "new" }, ...after(asked, skewed) });
      expect([again.rebalancing, again.replaced.size]).toEqual([false, 0]);
    });
  });
});
