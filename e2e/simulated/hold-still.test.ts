import { timestamp } from "@fleetward/shared/runtime/time";
import { writeFileSync } from "node:fs";
import { afterEach, describe, expect } from "vitest";
import { withSpec } from "../harness/applying.ts";
import { backUp, lose, restore } from "../harness/backup.ts";
import { hub, member1, member2, members, scratchFile } from "../harness/fleet.ts";
import {
  appliedBindingOf,
  bindingOf,
  configMap,
  deployment,
  memberCluster,
  placement,
  selecting,
  withMetadata,
} from "../harness/objects.ts";
import { recordJournal } from "../harness/ordering.ts";
import { override } from "../harness/overriding.ts";
import { naming, statusSays } from "../harness/reports.ts";
import { completes, rollsTo, staged, valueOn, version } from "../harness/rollouts.ts";
import { closeWindow, letGo } from "../harness/standstills.ts";
import { atRest, place, ready, restoreFleet, SETTLING_MS } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { eventually, throughout } from "../harness/waiting.ts";

const BOTH = { clusters: { names: ["member-?"] } };
const waits = (app, reason: string) => hub.seesCondition(app, "Ready", { status: "False", reason });
const keeps = (ns: string, value: string, ms = SETTLING_MS) =>
  throughout(ms, async () => expect(await valueOn(member1, ns)).toBe(value));

afterEach(async () => {
  await letGo(...members);
  await restoreFleet();
});

describe("a suspended placement", () => {
  test("is Ready until a change waits, sends none, and sends them all when resumed", async ({ ns }) => {
    const [old, added] = [configMap(ns, "old"), configMap(ns, "added")];
    const app = await place(placement(ns), version(ns, 1), old);
    expect(await hub.cli("suspend", ...naming(app), "--reason", "INC-7")).toContain(
      `Suspended Placement ${ns}/app`,
    );
    expect(await hub.cli("status", ...naming(app), "--wait")).toMatch(
      /: Ready.*\n +Held still: suspended by .* \(INC-7\)/,
    );
    expect(await hub.cli("suspend", ...naming(app))).toMatch(/^No change: .*INC-7/);

    const file = scratchFile("next.json");
    writeFileSync(file, JSON.stringify(version(ns, 2)));
    expect((await hub.tryCli("diff", "-f", file)).stderr).toContain(
      "would wait, since the placement was suspended",
    );

    const journals = members.map((site) => recordJournal(ns, site));
    await hub.apply(version(ns, 2), added, withSpec(app, BOTH));
    await hub.apply(override(ns, [{ labels: { tuned: "yes" } }]));
    await hub.delete(old);
    await statusSays(
      app,
      ["member-1", "Suspended", "INC-7", "fleetward resume app"],
      ["member-2", "Suspended", "INC-7"],
    );
    await hub.seesCondition(bindingOf(app), "Healthy");
    expect(await hub.tryCli("status", ...naming(app), "--timeout", "5s")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("INC-7"),
    });
    expect(journals.flatMap((journal) => journal())).toEqual([]);

    await hub.cli("resume", ...naming(app));
    await ready(app);
    for (const site of members) await site.sees(added, { metadata: { labels: { tuned: "yes" } } });
    expect([await valueOn(member1, ns), await member1.find(old)]).toEqual(["2", undefined]);
    await hub.seesCondition(app, "Suspended", { status: "False" });
  });

  test("is Ready again when the waiting change is taken back, and holds back new settings", async ({
    ns,
  }) => {
    const app = await place(placement(ns), version(ns, 1));
    await hub.cli("suspend", ...naming(app));
    await hub.apply(version(ns, 2));
    await waits(app, "Suspended");
    await hub.apply(version(ns, 1));
    await ready(app);
    await hub.apply(withSpec(app, { onRemove: "DeleteAll" }));
    await waits(app, "Suspended");
    await hub.restartAgent();
    await restoreFleet();
    await waits(app, "Suspended");
    await member1.sees(appliedBindingOf(app), { spec: { policy: { onRemove: "DeleteExceptData" } } });
    await hub.cli("resume", ...naming(app));
    await member1.sees(appliedBindingOf(app), { spec: { policy: { onRemove: "DeleteAll" } } });
  });

  test("repairs drift with the old version, through restarts and a backup without status", async ({ ns }) => {
    const app = await place(placement(ns), version(ns, 1));
    await atRest();
    await hub.cli("suspend", ...naming(app));
    await hub.apply(version(ns, 2));
    await waits(app, "Suspended");
    const backup = await backUp(app, bindingOf(app));
    await lose(app, bindingOf(app));
    await member1.restartAgent();
    await restore(...backup);
    await restoreFleet();
    await waits(app, "Suspended");
    await member1.delete(configMap(ns));
    await member1.sees(configMap(ns), { data: { value: "1" } });
    await keeps(ns, "1");
    await hub.cli("resume", ...naming(app));
    await member1.sees(version(ns, 2), { data: { value: "2" } });
  });

  test("sends a member what it lost with its stored copy, but not what has changed", async ({ ns }) => {
    const steady = configMap(ns, "steady");
    const app = await place(placement(ns), version(ns, 1), steady);
    await atRest();
    await hub.cli("suspend", ...naming(app));
    await hub.apply(version(ns, 2));
    await member1.agent.stop();
    const secrets = { apiVersion: "v1", kind: "Secret", plural: "secrets", namespaced: true };
    const copies = (await member1.client.list(secrets)).filter(({ metadata }) =>
      metadata.name.startsWith("fleetward-copy-"),
    );
    expect(copies).not.toEqual([]);
    for (const { metadata } of copies) await member1.client.delete(secrets, metadata);
    await restoreFleet();
    await member1.patch(steady, { data: { value: "drifted" } });
    await member1.sees(steady, { data: steady.data });
    await keeps(ns, "1");
    await hub.apply(version(ns, 1));
    await ready(app);
    await hub.cli("resume", ...naming(app));
  });

  test("with hooks stays Ready through restarts, and runs none for a change", async ({ ns }) => {
    const hook = withMetadata(configMap(ns, "hook"), {
      annotations: { "helm.sh/hook": "pre-install,pre-upgrade" },
    });
    const app = await place(placement(ns), version(ns, 1), hook);
    await atRest();
    await hub.cli("suspend", ...naming(app));
    const journal = recordJournal(ns);
    await member1.restartAgent();
    await hub.restartAgent();
    await restoreFleet();
    await hub.cli("status", ...naming(app), "--wait");
    await hub.apply(version(ns, 2));
    await waits(app, "Suspended");
    await member1.restartAgent();
    await restoreFleet();
    await keeps(ns, "1");
    expect(journal()).toEqual([]);
    await hub.cli("resume", ...naming(app));
    await ready(app);
    expect(journal()).toEqual(["-hook", "+hook", "+settings"]);
  });

  test("outlasts its deletion, also across a restart, until it is resumed", async ({ ns }) => {
    const app = await place(placement(ns), version(ns, 1));
    await hub.cli("suspend", ...naming(app));
    await hub.delete(app);
    await statusSays(app, ["Suspended", "its deletion waits"]);
    await hub.restartAgent();
    await restoreFleet();
    await keeps(ns, "1");
    expect(await hub.cli("resume", ...naming(app))).toContain("deleted meanwhile");
    await member1.loses(configMap(ns));
    await hub.loses(app, bindingOf(app));
  });

  test("keeps an object that another placement has too, through an edit and the other's deletion", async ({
    ns,
  }) => {
    const app = await place(placement(ns), version(ns, 1));
    const other = await place(placement(ns, { onRemove: "DeleteAll" }, "other"));
    await hub.cli("suspend", ...naming(app));
    await hub.apply(version(ns, 2));
    await waits(other, "Conflict");
    await keeps(ns, "1");
    await hub.delete(other);
    await hub.loses(bindingOf(other));
    await keeps(ns, "1");
    await hub.cli("resume", ...naming(app));
    await member1.sees(configMap(ns), { data: { value: "2" } });
  });

  test("holds an undo back, and the command says so", async ({ ns }) => {
    const app = await place(staged(ns), version(ns, 1));
    await completes(app, 1);
    await hub.apply(version(ns, 2));
    await completes(app, 2);
    await hub.cli("suspend", ...naming(app));
    expect((await hub.tryCli("rollout", "undo", ...naming(app))).stderr).toMatch(
      /the undo waits.*fleetward resume app/,
    );
    await waits(app, "Suspended");
    await keeps(ns, "2");
    await hub.cli("resume", ...naming(app));
    await member1.sees(configMap(ns), { data: { value: "1" } });
  });

  test("holds up one that depends on it only while a change of its own waits", async ({ ns }) => {
    const server = deployment(ns, "db");
    const db = await place(placement(ns, { resources: selecting(server) }, "db"), server);
    await hub.cli("suspend", ...naming(db));
    const app = await place(placement(ns, { dependsOn: ["db"] }), version(ns, 1));
    await hub.apply(deployment(ns, "db", "db:2"));
    await waits(db, "Suspended");
    await hub.apply(version(ns, 2));
    await statusSays(app, ["Waiting", `${ns}/db, which is held still`]);
    await hub.cli("resume", ...naming(db));
    await member1.sees(configMap(ns), { data: { value: "2" } });
  });
});

test("a suspended member keeps what it has, and delays no other", async ({ ns }) => {
  const app = await place(placement(ns, BOTH), version(ns, 1));
  await hub.cli("suspend", "--member", "member-1", "--reason", "disk swap");
  expect(await hub.cli("member", "list")).toMatch(/member-1: Suspended: suspended by .*disk swap/);
  await hub.apply(version(ns, 2));
  await member2.sees(configMap(ns), { data: { value: "2" } });
  await hub.delete(app);
  await member2.loses(configMap(ns));
  await hub.seesCondition(bindingOf(app), "Applied", { reason: "Suspended" });
  expect(await hub.cli("status", ...naming(app))).toContain("fleetward resume --member member-1");
  await keeps(ns, "1");
  await hub.cli("resume", "--member", "member-1");
  await member1.loses(configMap(ns));
});

describe("a maintenance window", () => {
  test("holds changes until it opens, writes nothing meanwhile, and holds them again once it closes", async ({
    ns,
  }) => {
    const app = await place(placement(ns), version(ns, 1));
    const opens = await closeWindow(member1, 4, 1);
    await hub.sees(memberCluster("member-1"), { status: { maintenance: { opensAt: timestamp(opens) } } });
    await hub.apply(version(ns, 2));
    await statusSays(app, ["WaitingForWindow", timestamp(opens)]);
    await atRest();
    const writes = hub.recordWrites();
    await keeps(ns, "1", opens - Date.now() - 2000);
    expect(writes()).toEqual([]);
    await member1.sees(configMap(ns), { data: { value: "2" } });
    await ready(app);
    await eventually(
      () => hub.seesCondition(memberCluster("member-1"), "WindowOpen", { status: "False" }),
      120_000,
    );
    await hub.apply(version(ns, 3));
    await waits(app, "WaitingForWindow");
    await keeps(ns, "2");
  });

  test("lets one placement be forced through, for a while", async ({ ns }) => {
    const extra = deployment(ns);
    const app = await place(placement(ns), version(ns, 1));
    expect((await hub.tryCli("member", "force", "member-1", "--all")).stderr).toContain(
      "has no maintenance windows",
    );
    await closeWindow(member1);
    await hub.apply(version(ns, 2), extra, placement(ns, { resources: selecting(extra) }, "other"));
    await waits(app, "WaitingForWindow");
    await hub.cli("member", "force", "member-1", ...naming(app), "--for", "20s");
    await ready(app);
    expect([await valueOn(member1, ns), await member1.find(extra)]).toEqual(["2", undefined]);
    await hub.seesCondition(memberCluster("member-1"), "WindowOpen", { reason: "Forced" });
    await hub.seesCondition(memberCluster("member-1"), "WindowOpen", { reason: "WaitingForWindow" });
    await hub.delete(app);
    await hub.seesCondition(bindingOf(app), "Applied", { reason: "WaitingForWindow" });
    await hub.cli("member", "force", "member-1", ...naming(app));
    await member1.loses(configMap(ns));
    await hub.cli("member", "force", "member-1", "--all");
    await member1.sees(extra);
    expect(await hub.cli("member", "force", "member-1", "--all", "--for", "0")).toContain("wait again");
  });

  test("stops a rollout's clock, and gets the revision only once it opens", async ({ ns }) => {
    const app = await place(staged(ns, { timeout: "10s", canary: { soak: "2s" } }), version(ns, 1));
    await completes(app, 1);
    await closeWindow(member1, 2);
    await hub.apply(version(ns, 2));
    await rollsTo(app, { phase: "Progressing", revision: 2, stage: "canary", waitsFor: "WaitingForWindow" });
    await waits(app, "WaitingForWindow");
    await throughout(30_000, async () =>
      expect([await valueOn(member1, ns), await valueOn(member2, ns)]).toEqual(["1", "1"]),
    );
    await eventually(() => completes(app, 2), 180_000);
    await ready(app);
  });
});

test.each([
  [["suspend"], "give either"],
  [["resume", "app", "--member", "member-1"], "give either"],
  [["suspend", "--member", "nobody"], "no member nobody"],
  [["suspend", "nothing"], "there is no Placement"],
  [["suspend", "app", "--reason", "two\nlines"], "one line"],
  [["member", "force", "member-1"], "give either"],
  [["member", "force", "member-1", "--all", "--for", "2d"], "at most 24h"],
])("%j is refused", async (args, words) => {
  const { status, stderr } = await hub.tryCli(...args);
  expect([status > 0, stderr]).toEqual([true, expect.stringContaining(words)]);
});
