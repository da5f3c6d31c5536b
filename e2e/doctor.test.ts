import { afterAll, expect } from "vitest";
import { hub, member1, spare, type Site } from "./harness/fleet.ts";
import { MEMBER_GUARD, object } from "./harness/objects.ts";
import { joinSpare, resetSpare } from "./harness/spare.ts";
import { restoreFleet } from "./harness/steps.ts";
import { test } from "./harness/test.ts";

afterAll(async () => {
  await restoreFleet();
  await resetSpare();
});

async function examine(site: Site, ...flags: string[]) {
  const { status, stdout } = await site.tryCli("doctor", "-o", "json", ...flags);
  const findings: { check: string; status: string; fix?: string }[] = JSON.parse(stdout).findings;
  const fixes = findings.filter((item) => item.status === "failed").map(({ check, fix }) => [check, fix]);
  return { status, checks: findings.map(({ check }) => check), fixes: Object.fromEntries(fixes) };
}

test("doctor passes a healthy hub and member, and finds nothing in another namespace", async () => {
  const checks = expect.arrayContaining(["kubernetes", "version", "agent", "rights", "guards", "address"]);
  for (const site of [hub, member1]) expect(await examine(site)).toEqual({ status: 0, checks, fixes: {} });
  expect(await examine(member1, "-n", "default")).toMatchObject({
    status: 1,
    fixes: { installation: expect.stringContaining("install a chart") },
  });
});

test("doctor names a stopped hub, lost rights and a missing guard, each with its fix", async () => {
  await joinSpare();
  await Promise.all([spare.agent.stop(), hub.agent.stop()]);
  const role = object("rbac.authorization.k8s.io/v1", "ClusterRole", "fleetward-member");
  await spare.delete(role);
  await spare.delete(MEMBER_GUARD[1]);
  try {
    expect(await examine(hub)).toMatchObject({
      status: 1,
      fixes: { agent: expect.stringContaining("logs") },
    });
    expect(await examine(spare)).toMatchObject({
      status: 1,
      fixes: {
        rights: expect.stringContaining("helm upgrade"),
        guards: expect.stringContaining("restores its guards"),
        address: expect.stringContaining("check that it is up"),
      },
    });
  } finally {
    await spare.agent.install();
  }
  expect((await examine(spare)).fixes).not.toHaveProperty("rights");
});
