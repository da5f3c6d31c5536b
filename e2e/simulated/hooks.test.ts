import { randomBytes } from "node:crypto";
import { completed } from "@fleetward/shared/kinds/index";
import { describe, expect } from "vitest";
import { withSpec } from "../harness/applying.ts";
import { hub, member1, member2 } from "../harness/fleet.ts";
import {
  bindingOf,
  configMap,
  deployment,
  envelopeOf,
  object,
  placement,
  secret,
  serviceAccount,
} from "../harness/objects.ts";
import { askToRetry, asHook, chartPlacement, job, recordJournal } from "../harness/ordering.ts";
import { approve, statusSays } from "../harness/reports.ts";
import { completes, rolloutCommand, rollsTo, staged } from "../harness/rollouts.ts";
import { chart, finish, running, slowHook } from "../harness/simulated/hooks.ts";
import { barrier, place, ready, SETTLING_MS } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { eventually, throughout } from "../harness/waiting.ts";

const CHANGES = "pre-install,pre-upgrade";
const ADOPT = { apply: { existing: "Adopt" } };
const onEach = (ns: string, ...events: string[]) =>
  events.map((event) => asHook(event, job(ns, event), { policy: "hook-succeeded" }));
const started = (journal: () => string[]) => journal().filter((entry) => entry.startsWith("+"));
const shows = (journal: () => string[], ...entries: string[]) =>
  eventually(() => expect(started(journal)).toEqual(entries));
const keeps = (journal: () => string[], ...entries: string[]) =>
  throughout(SETTLING_MS, () => expect(journal()).toEqual(entries));

describe.concurrent("install and upgrade hooks", () => {
  test("run around the other objects, for their own event, once for each revision", async ({ ns }) => {
    const hooks = onEach(
      ns,
      "pre-install",
      "post-install",
      "pre-upgrade",
      "post-upgrade",
      "pre-delete",
      "pre-rollback",
      "test",
    );
    const journal = recordJournal(ns);
    const app = await place(chartPlacement(ns), chart(ns, 1, ...hooks));
    const expected = ["+pre-install", "+web", "+post-install"];
    expect(started(journal)).toEqual(expected);
    for (const version of [2, 1]) {
      await hub.apply(chart(ns, version, ...hooks));
      expected.push("+pre-upgrade", "+web", "+post-upgrade");
      await shows(journal, ...expected);
      await member1.loses(...hooks);
      await ready(app);
    }
  });

  test("go by weight and then by name, and are cleared away only when all have run", async ({ ns }) => {
    const policy = "hook-succeeded";
    const last = asHook(CHANGES, job(ns, "a", "broken"), { weight: 10 });
    const hooks = [
      last,
      asHook(CHANGES, job(ns, "c"), { weight: 9, policy }),
      asHook(CHANGES, secret(ns, "b"), { weight: 9 }),
      asHook(CHANGES, serviceAccount(ns, "z"), { weight: -1, policy }),
    ];
    const [app, journal] = [chartPlacement(ns), recordJournal(ns)];
    await hub.apply(chart(ns, 1, ...hooks), app);
    await statusSays(app, ["Waiting", "for the release's hooks"], [`Job ${ns}/a`, "has not finished"]);
    await keeps(journal, "+z", "+b", "+c", "+a");
    await finish(last, "Complete");
    await ready(app);
    expect(journal().slice(4).toSorted()).toEqual(["+web", "-c", "-z"]);

    const again = recordJournal(ns);
    await hub.apply(chart(ns, 2, ...hooks));
    await running(last);
    expect(again()).toEqual(["+z", "-b", "+b", "+c", "-a", "+a"]);
  });

  test("of the hub's own objects hold an update that arrives in several messages", async ({ ns }) => {
    const bulk = () =>
      ["a", "b", "c"].map((name) => configMap(ns, name, { value: randomBytes(200_000).toString("base64") }));
    const migrate = slowHook(ns, "migrate", "pre-upgrade");
    const app = placement(ns, { resources: [{ kind: "ConfigMap" }, { kind: "Job" }], rollout: {} });
    await place(app, ...bulk());
    const journal = recordJournal(ns);
    await hub.apply(...bulk(), migrate);
    await running(migrate);
    await keeps(journal, "+migrate");
    await finish(migrate, "Complete");
    await completes(app, 2);
    expect(journal().toSorted()).toEqual(["+a", "+b", "+c", "+migrate"]);
  });

  test("that fail leave the old version whole, say why, and run again when asked", async ({ ns }) => {
    const [migrate, old] = [slowHook(ns, "migrate", "pre-upgrade", "hook-failed"), configMap(ns, "old")];
    const account = asHook("pre-upgrade", serviceAccount(ns, "account"), { policy: "hook-succeeded" });
    const app = await place(chartPlacement(ns), chart(ns, 1, migrate, account, old));
    const journal = recordJournal(ns);
    await hub.apply(chart(ns, 2, migrate, account));
    await finish(migrate, "Failed");
    await statusSays(app, ["HookFailed", `Job ${ns}/migrate`, "the table is locked", "fleetward.dev/retry"]);
    await member1.loses(migrate, account);
    await throughout(SETTLING_MS, () =>
      expect(journal().toSorted()).toEqual(["+account", "+migrate", "-account", "-migrate"]),
    );
    await hub.seesCondition(app, "Ready", { status: "False", reason: "HookFailed" });

    await askToRetry(app);
    await finish(migrate, "Complete");
    await member1.loses(old);
    await ready(app);
    expect(started(journal)).toEqual(["+account", "+migrate", "+account", "+migrate", "+web"]);
    const later = recordJournal(ns);
    await askToRetry(app);
    await keeps(later);
  });

  test("that fail after an install are still owed by the next revision", async ({ ns }) => {
    const seed = slowHook(ns, "seed", "post-install");
    const app = chartPlacement(ns);
    await hub.apply(chart(ns, 1, seed), app);
    await finish(seed, "Failed");
    await hub.seesCondition(app, "Ready", { status: "False", reason: "HookFailed" });
    await hub.apply(chart(ns, 2, seed));
    await finish(seed, "Complete");
    await ready(app);
  });

  test("are left to finish when a newer revision comes, which then runs its own", async ({ ns }) => {
    const migrate = slowHook(ns, "migrate", "pre-upgrade");
    const app = await place(chartPlacement(ns), chart(ns, 1, migrate));
    const journal = recordJournal(ns);
    await hub.apply(chart(ns, 2, migrate));
    await running(migrate);
    await hub.apply(chart(ns, 3, migrate));
    await statusSays(app, ["a hook of the revision before"]);
    await keeps(journal, "+migrate");
    for (let runs = 0; runs < 2; runs++) await finish(migrate, "Complete");
    await member1.sees(deployment(ns), {
      spec: { template: { spec: { containers: [{ image: "shop:3" }] } } },
    });
    expect(journal()).toEqual(["+migrate", "-migrate", "+migrate", "+web"]);
  });

  test.for(["Complete", "Failed"] as const)(
    "that ended as %s run again when they come back after a revision without hooks",
    async (end, { ns }) => {
      const migrate = slowHook(ns, "migrate", "pre-upgrade");
      const app = await place(chartPlacement(ns), chart(ns, 1));
      await hub.apply(chart(ns, 2, migrate));
      await finish(migrate, end);
      await (end === "Failed"
        ? hub.seesCondition(app, "Ready", { reason: "HookFailed" })
        : member1.sees(deployment(ns), { spec: deployment(ns, "web", "shop:2").spec }));
      await hub.apply(chart(ns, 1));
      await member1.loses(migrate);
      await barrier(ns);
      const journal = recordJournal(ns);
      await hub.apply(chart(ns, 2, migrate));
      await running(migrate);
      await hub.seesCondition(app, "Ready", { status: "False" });
      await finish(migrate, "Complete");
      await ready(app);
      expect(started(journal)).toEqual(["+migrate", "+web"]);
    },
  );

  test("do not run for a repair, a setting, another envelope or a new share of replicas", async ({ ns }) => {
    const sized = (replicas: number) =>
      envelopeOf(ns, "chart", withSpec(deployment(ns), { replicas }), ...onEach(ns, "pre-upgrade"));
    const spec = {
      resources: [{ kind: "ConfigMap" }],
      clusters: { names: ["member-?"] },
      replicas: { mode: "Divide" },
    };
    const app = await place(placement(ns, spec), sized(4));
    const journal = recordJournal(ns);
    await hub.apply(sized(8), envelopeOf(ns, "other", configMap(ns)));
    await member1.sees(deployment(ns), { spec: { replicas: 4 } });
    await member1.exempt.delete(deployment(ns));
    await member1.sees(deployment(ns));
    await place(withSpec(app, { apply: { immutable: "Recreate" } }));
    expect(new Set(journal())).toEqual(new Set(["+web", "+settings"]));
  });

  test("are not run when a placement has too many, until it has fewer", async ({ ns }) => {
    const hooks = Array.from({ length: 201 }, (_, i) => asHook("pre-install", configMap(ns, `hook-${i}`)));
    const [app, journal] = [chartPlacement(ns), recordJournal(ns)];
    await hub.apply(chart(ns, 1, ...hooks), app);
    await statusSays(app, ["OverLimit", "over 200 hooks"]);
    await hub.apply(chart(ns, 1, ...hooks.slice(0, 1)));
    await shows(journal, "+hook-0", "+web");
  });

  test("never delete a claim, or an object that Fleetward did not make", async ({ ns }) => {
    const claim = object("v1", "PersistentVolumeClaim", `${ns}/data`, {
      spec: { accessModes: ["ReadWriteOnce"] },
    });
    const hooks = [
      asHook(CHANGES, claim, { policy: "before-hook-creation,hook-succeeded" }),
      ...onEach(ns, "pre-upgrade"),
    ];
    const app = await place(chartPlacement(ns), chart(ns, 1, ...hooks));
    const foreign = job(ns, "pre-upgrade");
    await member1.apply(foreign);
    const journal = recordJournal(ns);
    await hub.apply(chart(ns, 2, ...hooks));
    await statusSays(app, ["AlreadyExists", `Job ${ns}/pre-upgrade`, "delete it on the member"]);
    expect(journal()).toEqual(["+data"]);
    await member1.delete(foreign);
    await shows(journal, "+data", "+pre-upgrade", "+web");
  });
});

describe.concurrent("a release that is on the member already", () => {
  test.for([
    [1, ["+web"]],
    [2, ["+pre-upgrade", "+web"]],
  ] as const)(
    "is taken over in version %i with %j, and no delete hook runs",
    async ([version, expected], { ns }) => {
      await member1.apply(object("v1", "Namespace", ns), completed(deployment(ns)));
      const journal = recordJournal(ns);
      const hooks = onEach(ns, "pre-install", "post-install", "pre-upgrade", "pre-delete");
      const app = await place(chartPlacement(ns, ADOPT), chart(ns, version, ...hooks));
      await hub.delete(app);
      await hub.loses(bindingOf(app));
      expect(started(journal)).toEqual(expected);
    },
  );

  test("gets no hook while it may not be adopted, and is installed once it has gone", async ({ ns }) => {
    await member1.apply(object("v1", "Namespace", ns), deployment(ns));
    const [app, journal] = [chartPlacement(ns, { apply: { existing: "Share" } }), recordJournal(ns)];
    await hub.apply(chart(ns, 2, ...onEach(ns, "pre-install", "pre-upgrade")), app);
    await statusSays(app, ["AlreadyExists", `Deployment ${ns}/web`]);
    await keeps(journal);
    await member1.delete(deployment(ns));
    await shows(journal, "+pre-install", "+web");
  });

  test("moves to another placement with no hook, and keeps what its hooks made", async ({ ns }) => {
    const password = asHook("pre-install", secret(ns, "password"));
    const hooks = [password, ...onEach(ns, "pre-install", "pre-upgrade", "pre-delete", "post-delete")];
    const from = await place(chartPlacement(ns, {}, "from"), chart(ns, 1, ...hooks));
    const journal = recordJournal(ns);
    const to = chartPlacement(ns, {}, "to");
    await hub.apply(to);
    await hub.delete(from);
    await hub.loses(bindingOf(from));
    await ready(to);
    expect(journal().filter((entry) => entry !== "+web")).toEqual([]);
  });

  test("moves to another envelope without its delete hooks running", async ({ ns }) => {
    const app = await place(placement(ns), chart(ns, 1, ...onEach(ns, "pre-delete")));
    const journal = recordJournal(ns);
    await hub.apply(envelopeOf(ns, "renamed", deployment(ns)));
    await hub.delete(configMap(ns, "chart"));
    await hub.sees(bindingOf(app), { status: { objects: 1, applied: 1 } });
    await barrier(ns);
    await throughout(SETTLING_MS, () => expect(journal()).not.toContain("+pre-delete"));
  });
});

describe.concurrent("under a rollout", () => {
  const BY_NAME = { resources: [{ kind: "ConfigMap", name: "chart" }] };

  test("a failed hook fails its stage at once, and going back runs no hook", async ({ ns }) => {
    const hooks = [slowHook(ns, "migrate", "pre-upgrade"), ...onEach(ns, "pre-rollback")] as const;
    const app = await place(
      staged(ns, { autoRollback: true, timeout: "1h" }, BY_NAME),
      chart(ns, 1, ...hooks),
    );
    const [journal, later] = [recordJournal(ns), recordJournal(ns, member2)];
    await hub.apply(chart(ns, 2, ...hooks));
    await finish(hooks[0], "Failed");
    await rollsTo(app, {
      phase: "RolledBack",
      message: expect.stringContaining("a hook failed on member-1"),
    });
    await hub.seesCondition(bindingOf(app), "Healthy");
    expect([journal(), later()]).toEqual([["+migrate"], []]);
  });

  test("a correction is not failed by the report on the revision before", async ({ ns }) => {
    const migrate = slowHook(ns, "migrate", "pre-upgrade");
    const app = await place(staged(ns, {}, BY_NAME), chart(ns, 1, migrate));
    await hub.apply(chart(ns, 2, migrate));
    await finish(migrate, "Failed");
    await rollsTo(app, { phase: "Failed" });
    await hub.apply(chart(ns, 3, migrate));
    for (const site of [member1, member2]) await finish(migrate, "Complete", site);
    await completes(app, 3);
  });

  test("a failed revision goes on after a retry and a request for it", async ({ ns }) => {
    const migrate = slowHook(ns, "migrate", "pre-upgrade");
    const app = await place(staged(ns, {}, BY_NAME), chart(ns, 1, migrate));
    await hub.apply(chart(ns, 2, migrate));
    await finish(migrate, "Failed");
    await rollsTo(app, { phase: "Failed", revision: 2 });
    await askToRetry(app);
    await finish(migrate, "Complete");
    await hub.seesCondition(bindingOf(app), "Healthy");
    expect(await rolloutCommand("undo", app, "--to-revision=2")).toMatchObject({ status: 0 });
    await finish(migrate, "Complete", member2);
    await completes(app, 2);
  });

  test("an undo runs the rollback hooks, and an edit back the upgrade hooks", async ({ ns }) => {
    const hooks = onEach(ns, "pre-upgrade", "pre-rollback", "post-rollback");
    const app = await place(staged(ns, {}, BY_NAME), chart(ns, 1, ...hooks));
    for (const [version, revision] of [
      [2, 2],
      [1, 1],
      [3, 3],
    ] as const) {
      const journal = recordJournal(ns);
      await hub.apply(chart(ns, version, ...hooks));
      await completes(app, revision);
      expect(started(journal)).toEqual(["+pre-upgrade", "+web"]);
    }
    const journal = recordJournal(ns);
    expect(await rolloutCommand("undo", app)).toMatchObject({ status: 0 });
    await shows(journal, "+pre-rollback", "+web", "+post-rollback");
  });
});

describe.concurrent("delete hooks", () => {
  test.for(["placement", "envelope"])(
    "run before and after the objects go with their %s",
    async (what, { ns }) => {
      const [backup, login] = [slowHook(ns, "backup", "pre-delete"), secret(ns, "login")];
      const web = deployment(ns, "web", "shop:1", { imagePullSecrets: [{ name: "login" }] });
      const envelope = envelopeOf(ns, "chart", web, backup, asHook("post-delete", job(ns, "report")));
      const app = await place(chartPlacement(ns), login, envelope);
      const journal = recordJournal(ns);
      await hub.delete(what === "placement" ? app : envelope);
      await running(backup);
      await keeps(journal, "+backup");
      await finish(backup, "Complete");
      await member1.loses(web, backup, login, job(ns, "report"));
      expect(journal().slice(0, 3)).toEqual(["+backup", "-web", "+report"]);
    },
  );

  test("do not run under Keep, for a part of the release, or while its removal is held", async ({ ns }) => {
    const [hooks, extra] = [onEach(ns, "pre-delete"), configMap(ns, "extra")];
    const app = await place(chartPlacement(ns), chart(ns, 1, ...hooks, extra));
    const journal = recordJournal(ns);
    await hub.apply(chart(ns, 1, ...hooks));
    await member1.loses(extra);
    await hub.apply(withSpec(app, { resources: [{ kind: "ConfigMap", name: "typo" }] }));
    await statusSays(app, ["RemovalHeld"]);
    await keeps(journal, "-extra");
    await approve(app);
    await member1.loses(deployment(ns));
    expect(started(journal)).toEqual(["+pre-delete"]);

    await place(withSpec(app, { onRemove: "Keep" }));
    const kept = recordJournal(ns);
    await hub.delete(app);
    await hub.loses(bindingOf(app));
    expect(kept()).toEqual([]);
  });

  test("that fail keep the objects, until the release is placed again without them", async ({ ns }) => {
    const backup = slowHook(ns, "backup", "pre-delete");
    const app = await place(chartPlacement(ns), chart(ns, 1, backup));
    const uids = await member1.uids(deployment(ns));
    await hub.delete(app);
    await finish(backup, "Failed");
    await hub.seesCondition(bindingOf(app), "Applied", { reason: "HookFailed" });
    await hub.loses(app);
    await place(app, chart(ns, 1));
    await member1.loses(backup);
    expect(await member1.uids(deployment(ns))).toEqual(uids);
    await hub.delete(app);
    await member1.loses(deployment(ns));
  });
});
