import { registry } from "@fleetward/shared/runtime/metrics";
import { describe, expect } from "vitest";
import { bindingsOf, boundTo, namesOf, settlesOn, Troupe } from "../harness/acting-member.ts";
import { sized } from "../harness/dividing.ts";
import { hub } from "../harness/fleet.ts";
import { configMap, placement, selecting } from "../harness/objects.ts";
import { statusSays } from "../harness/reports.ts";
import { closeWindow, letGo } from "../harness/standstills.ts";
import { place, ready, SETTLING_MS } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { eventually, throughout } from "../harness/waiting.ts";

const failover = { after: "1s" };

/** What the alerts go by. */
const stateOf = async (ns: string) =>
  new RegExp(`placement_state\\{placement_namespace="${ns}",placement="app",(.*)\\}`).exec(
    await registry.metrics(),
  )?.[1];

describe("beside members that are held still", () => {
  test("a failover goes to the first member that can be sent the work", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    const old = await troupe.add("a");
    const app = await place(
      placement(ns, { clusters: { ...troupe.clusters, count: 1 }, failover }),
      configMap(ns),
    );
    const others = await troupe.addAll("b", "c");
    for (const member of others) await closeWindow(member);
    old.cutOff();
    await statusSays(app, ["FailoverBlocked", "cannot take its work over", "fleetward member force"]);
    await eventually(async () => expect(await stateOf(ns)).toBe('state="failing",reason="FailoverBlocked"'));
    const bound = await boundTo(app);
    const [first, second] = others.toSorted(
      (a, b) => Number(bound.includes(b.name)) - Number(bound.includes(a.name)),
    );
    await letGo(second!);
    await settlesOn(app, second!);
    await ready(app);
    expect(first!.orders).not.toContain("put");
  });

  test("a drain waits for both sides, and says so", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    const old = await troupe.add("a");
    const app = await place(placement(ns, { clusters: { ...troupe.clusters, count: 1 } }), configMap(ns));
    const next = await troupe.add("b");
    for (const { name } of [old, next]) await hub.cli("suspend", "--member", name);
    const drain = (flag: string) => hub.tryCli("member", "drain", old.name, flag);
    expect((await drain("--dry-run")).stderr).toContain(
      `would not leave yet, since ${old.name} was suspended`,
    );
    expect((await drain("--timeout=10s")).stderr).toMatch(
      new RegExp(`Not moved: .*${next.name} was suspended`),
    );
    await statusSays(app, ["FailingOver", "(held still)"]);
    await letGo(next);
    expect((await drain("--timeout=10s")).stderr).toMatch(
      new RegExp(`Not moved: .*${old.name} was suspended`),
    );

    next.setHealthy(false);
    await statusSays(app, ["FailingOver", next.name]);
    await letGo(old);
    await throughout(SETTLING_MS, async () => expect(await boundTo(app)).toEqual(namesOf([old, next])));
    next.setHealthy(true);
    expect(await drain("--timeout=1m")).toMatchObject({ status: 0 });
  });

  test("a free member runs the lost replicas until the held one has its share", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    const [lost, held] = await troupe.addAll("a", "b", "c");
    const web = sized(ns, 12);
    const spec = {
      resources: selecting(web),
      clusters: troupe.clusters,
      replicas: { mode: "Weighted" },
      failover,
    };
    const app = await place(placement(ns, spec), web);
    const shares = (expected: number[]) =>
      eventually(async () => {
        const staying = (await bindingsOf(app)).filter((one) => one.spec.member !== lost!.name);
        expect(staying.map((one) => one.spec.shares?.[0]?.replicas)).toEqual(expected);
      });
    await closeWindow(held!);
    lost!.cutOff();
    await shares([6, 8]);
    await throughout(SETTLING_MS, () => shares([6, 8]));
    expect(held!.orders).toEqual(["put"]);
    expect(await stateOf(ns)).toBe('state="waiting",reason="WaitingForWindow"');
    await letGo(held!);
    await shares([6, 6]);
    await ready(app);
  });

  test.for([
    ["a copy", { count: 1 }, {}],
    ["a share", {}, { replicas: { mode: "Weighted" } }],
    ["a copy under a rollout", { count: 1 }, { rollout: { stages: [{ name: "all" }] } }],
  ] as const)("a suspension that leaves %s down is a failure", async ([, clusters, rest], { ns }) => {
    await using troupe = new Troupe(ns);
    await troupe.addAll("a", "b", "c");
    const web = sized(ns, 12);
    const spec = {
      resources: selecting(web),
      clusters: { ...troupe.clusters, ...clusters },
      failover,
      ...rest,
    };
    const app = await place(placement(ns, spec), web);
    await hub.cli("suspend", "app", "-n", ns);
    troupe.running(app)[0]!.cutOff();
    await hub.seesCondition(app, "Ready", {
      reason: "FailoverBlocked",
      message: expect.stringContaining(`fleetward resume app -n ${ns}`),
    });
    await hub.cli("resume", "app", "-n", ns);
    await ready(app);
  });
});
