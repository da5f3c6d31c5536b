import { timestamp } from "@fleetward/shared/runtime/time";
import { describe, expect } from "vitest";
import { DENIED } from "./harness/api.ts";
import { fleetward, hub, member1 } from "./harness/fleet.ts";
import { configMap, declaration, memberCluster, placement } from "./harness/objects.ts";
import { place, ready } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { userWith } from "./harness/users.ts";

const denial = (words: string) => ({ status: 403, message: expect.stringContaining(words) });
const tenantOf = async (ns: string) => {
  const user = await userWith(ns, "fleetward-tenant");
  return Object.assign(user, { username: `system:serviceaccount:default:${user.name}` });
};

describe.concurrent("a suspension", () => {
  test("names the tenant who made it, outlasts an apply, and holds a deletion", async ({ ns }) => {
    const [app, tenant] = await Promise.all([place(placement(ns), configMap(ns)), tenantOf(ns)]);
    const run = (...args: string[]) => fleetward([...args, "-n", ns, `--kubeconfig=${tenant.kubeconfig}`]);
    expect(await run("suspend", "app", "--reason", "INC-7")).toMatchObject({ status: 0, stderr: "" });
    await hub.apply(app, configMap(ns, "settings", { value: "2" }));
    await hub.seesCondition(app, "Ready", { status: "False", reason: "Suspended" });
    expect((await run("status", "app")).stdout).toMatch(
      new RegExp(`suspended by ${tenant.username} at 20\\S+Z \\(INC-7\\)`),
    );
    await hub.delete(app);
    await hub.seesCondition(app, "Ready", { message: expect.stringContaining("its deletion waits") });
    await member1.sees(configMap(ns), { data: { value: "1" } });

    expect(await run("suspend", "--member", "member-1")).toMatchObject({ status: 1 });
    expect(await run("member", "force", "member-1", "app")).toMatchObject({ status: 1 });
    expect(await run("resume", "app")).toMatchObject({ status: 0 });
    await member1.loses(configMap(ns));
    await hub.loses(app);
  });

  test("cannot be put in another's name, or at another time", async ({ ns }) => {
    const [app, tenant] = await Promise.all([place(placement(ns), configMap(ns)), tenantOf(ns)]);
    const suspend = (fields: object) => ({
      spec: { suspend: { by: tenant.username, at: timestamp(Date.now()), ...fields } },
    });
    await expect(tenant.patch(app, suspend({ by: "ana" }))).rejects.toMatchObject(
      denial("your own user name"),
    );
    for (const at of ["2001-01-01T00:00:00Z", "2101-01-01T00:00:00Z"])
      await expect(tenant.patch(app, suspend({ at }))).rejects.toMatchObject(denial("within five minutes"));
    await tenant.patch(app, suspend({}));
    await expect(hub.patch(app, { spec: { suspend: { reason: "mine" } } })).rejects.toMatchObject(DENIED);
    await expect(hub.patch(memberCluster("member-1"), suspend({}))).rejects.toMatchObject(DENIED);
    await hub.cli("resume", "app", "-n", ns);
    await ready(app);
  });

  test("comes back from a backup only through one who may impersonate", async ({ ns }) => {
    const saved = placement(ns, { suspend: { by: "ana", at: "2001-01-01T00:00:00Z" } });
    await expect((await tenantOf(ns)).create(saved)).rejects.toMatchObject(DENIED);
    await hub.create(saved);
    await hub.seesCondition(saved, "Suspended", { message: "suspended by ana at 2001-01-01T00:00:00Z" });
  });

  test("comes back with the key of a member that Git has declared first", async ({ ns, onTestFinished }) => {
    const member = await hub.create(declaration(ns));
    onTestFinished(async () => {
      await hub.delete(member);
    });
    const suspend = { by: "ana", at: "2001-01-01T00:00:00Z" };
    await expect(hub.patch(member, { spec: { suspend } })).rejects.toMatchObject(DENIED);
    const saved = declaration(ns, {}, { clusterId: ns, publicKey: "none", suspend });
    await hub.cluster.kubectl(["apply", "--server-side", "--force-conflicts", "-f", "-"], {
      input: JSON.stringify(saved),
    });
    await hub.seesCondition(member, "Suspended", { message: "suspended by ana at 2001-01-01T00:00:00Z" });
  });
});

test("the API server refuses a maintenance window or a time zone that is not valid", async () => {
  const window = { days: ["Sat"], start: "22:00", end: "02:00" };
  const spec = { clusterId: "none", publicKey: "none" };
  const create = (timeZone: string, change = {}) => {
    const maintenance = { timeZone, windows: [{ ...window, ...change }] };
    return hub.create({ ...memberCluster("windowed"), spec: { ...spec, maintenance } }, { dryRun: true });
  };
  const refusal = (words: string) => ({ status: 422, message: expect.stringContaining(words) });
  for (const zone of ["UTC", "Europe/Berlin", "America/Argentina/Buenos_Aires"]) await create(zone);
  for (const zone of ["Europe/Berlim", "Local"])
    await expect(create(zone)).rejects.toMatchObject(refusal("must be an IANA time zone"));
  await expect(create("UTC", { end: "22:00" })).rejects.toMatchObject(refusal("must differ"));
  await expect(create("UTC", { start: "24:00" })).rejects.toMatchObject(refusal("start"));
  await expect(create("UTC", { days: ["Saturday"] })).rejects.toMatchObject(refusal('"Sat"'));
});
