import { describe, expect } from "vitest";
import { bindingsOf, boundTo, settlesOn, staysHealthy, Troupe } from "../harness/acting-member.ts";
import { withSpec } from "../harness/applying.ts";
import { hub } from "../harness/fleet.ts";
import { deployment, memberCluster, placement } from "../harness/objects.ts";
import { naming } from "../harness/reports.ts";
import { ready } from "../harness/steps.ts";
import { applyYamlOf, editMembersAsIn, headingsWith, howTo, sectionsOf } from "../harness/recipes.ts";
import { test } from "../harness/test.ts";

const PAGE = howTo("scheduling");

/** Follows a section's kubectl lines and applies its YAML, for the test's own namespace and members. */
async function follow(heading: string, ns: string, page = PAGE) {
  const section = sectionsOf(page)
    .get(heading)!
    .replaceAll("namespace: shop", `namespace: ${ns}`)
    .replaceAll(/\b(eu|us|gpu)-[\d*]/g, `${ns}-$&`);
  await editMembersAsIn(section);
  await hub.apply(withSpec(deployment(ns), { replicas: 10 }));
  await applyYamlOf(section);
  const app = placement(ns, {}, "shop");
  await ready(app);
  return app;
}

describe.concurrent("the page on scheduling", () => {
  test("has no YAML that is not run here", () => {
    expect(headingsWith(PAGE, "yaml")).toEqual(["Two regions", "Taints", "Weights", "Failover"]);
  });

  test("runs in two regions", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    await troupe.addAll("eu-1", "eu-2", "us-1");
    const app = await follow("Two regions", ns);
    expect(await boundTo(app)).toEqual([expect.stringMatching(/-eu-[12]$/), `${ns}-us-1`]);
  });

  test("runs on a tainted member", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    const gpu = await troupe.add("gpu-1");
    await settlesOn(await follow("Taints", ns), gpu);
    expect((await hub.get(memberCluster(gpu.name))).spec).toMatchObject({ taints: [{ key: "gpu" }] });
  });

  test("divides by weight, and explain says how", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    await troupe.addAll("eu-1", "eu-2", "us-1");
    const app = await follow("Weights", ns);
    expect((await bindingsOf(app)).map(({ spec }) => spec.shares?.[0]?.replicas)).toEqual([4, 4, 2]);
    const { workloads } = JSON.parse(await hub.cli("explain", ...naming(app), "-o", "json"));
    expect(workloads).toEqual([
      {
        object: `apps/Deployment/${ns}/web`,
        total: 10,
        shares: [
          { member: `${ns}-eu-1`, replicas: 4, assigned: 4, why: "weight 2 of 5" },
          { member: `${ns}-eu-2`, replicas: 4, assigned: 4, why: "weight 2 of 5" },
          { member: `${ns}-us-1`, replicas: 2, assigned: 2, why: "weight 1 of 5" },
        ],
      },
    ]);
    expect(await hub.cli("explain", ...naming(app))).toMatch(/-us-1 +2 +weight 1 of 5$/m);
  });

  test("leads to a recipe that starts on the preferred member, and says when unhealthy work moves", async ({
    ns,
  }) => {
    await using troupe = new Troupe(ns);
    const [home] = await troupe.addAll("eu-1", "eu-2", "eu-3");
    const app = await follow("Move unhealthy work", ns, howTo("move-work"));
    await settlesOn(app, home!);
    await staysHealthy(app);
    home!.setHealthy(false);
    await hub.seesCondition(app, "Ready", { status: "False", reason: "Unhealthy" });
    expect(await hub.cli("explain", ...naming(app))).toMatch(/-eu-1: MoveDue: .* moves from \d{4}-/);
  });

  test("says when an unreachable member will be replaced", async ({ ns }) => {
    await using troupe = new Troupe(ns);
    await troupe.addAll("eu-1", "eu-2");
    const app = await follow("Failover", ns);
    const away = troupe.running(app)[0]!;
    away.cutOff();
    await hub.seesCondition(memberCluster(away.name), "Ready", { status: "False" });
    expect(await hub.cli("explain", ...naming(app))).toMatch(
      new RegExp(`^${away.name} +picked .*due to be replaced`, "m"),
    );
  });
});
