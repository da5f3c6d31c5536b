import { afterEach, expect } from "vitest";
import { FaultProxy } from "../harness/fault-proxy.ts";
import { hub, member1 } from "../harness/fleet.ts";
import { appliedBindingOf, bindingOf, deployment } from "../harness/objects.ts";
import { asHook, chartPlacement, job, recordJournal } from "../harness/ordering.ts";
import { chart, finish, running, slowHook } from "../harness/simulated/hooks.ts";
import { atRest, place, ready, restoreFleet } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { eventually } from "../harness/waiting.ts";

afterEach(restoreFleet);

const fleeting = (ns: string, name: string, events: string) =>
  asHook(events, job(ns, name, "task:1", { ttlSecondsAfterFinished: 0 }), { policy: "hook-succeeded" });
const withoutDeletions = (journal: string[]) => journal.filter((entry) => entry.startsWith("+"));

test("no hook runs again after a restart of either agent, or the loss of the record", async ({ ns }) => {
  const hooks = [
    fleeting(ns, "before", "pre-install,pre-upgrade"),
    fleeting(ns, "after", "post-install,post-upgrade"),
  ];
  const app = await place(chartPlacement(ns), chart(ns, 1, ...hooks));
  await atRest();
  const journal = recordJournal(ns);
  await member1.exempt.delete(appliedBindingOf(app));
  await member1.sees(appliedBindingOf(app), { spec: { releases: [{ step: "Done" }] } });
  for (const site of [member1, hub]) {
    await site.restartAgent();
    await restoreFleet();
    await ready(app);
  }
  await atRest();
  expect(journal()).toEqual([]);
});

test("a hook that ends while the agent is down is not run again, and a failure outlasts a restart", async ({
  ns,
}) => {
  const migrate = slowHook(ns, "migrate", "pre-upgrade", "hook-failed");
  const app = await place(chartPlacement(ns), chart(ns, 1, migrate));
  const journal = recordJournal(ns);
  await hub.apply(chart(ns, 2, migrate));
  await running(migrate);
  await member1.agent.stop("SIGKILL");
  await finish(migrate, "Failed");
  await restoreFleet();
  await member1.loses(migrate);
  await member1.restartAgent();
  await restoreFleet();
  await atRest();
  await hub.seesCondition(app, "Ready", { status: "False", reason: "HookFailed" });
  expect(journal()).toEqual(["+migrate", "-migrate"]);
});

test("a hook runs on through a restart of the hub, and the objects follow on the same link", async ({
  ns,
}) => {
  const migrate = slowHook(ns, "migrate", "pre-upgrade");
  const app = await place(chartPlacement(ns), chart(ns, 1, migrate));
  const journal = recordJournal(ns);
  await hub.apply(chart(ns, 2, migrate));
  await running(migrate);
  await hub.restartAgent();
  await restoreFleet();
  const log = member1.recordLog();
  await finish(migrate, "Complete");
  await ready(app);
  expect(journal()).toEqual(["+migrate", "+web"]);
  expect(log()).not.toContain("connected to the hub");
});

test.for(["hub", "member"])(
  "the delete hooks of an envelope go on after a restart of the %s",
  async (which, { ns }) => {
    const backup = slowHook(ns, "backup", "pre-delete");
    const envelope = chart(ns, 1, backup, fleeting(ns, "report", "post-delete"));
    await place(chartPlacement(ns), envelope);
    await atRest();
    const journal = recordJournal(ns);
    await hub.delete(envelope);
    await running(backup);
    await (which === "hub" ? hub : member1).restartAgent();
    await restoreFleet();
    await finish(backup, "Complete");
    await member1.loses(deployment(ns), backup);
    expect(journal().slice(0, 3)).toEqual(["+backup", "-web", "+report"]);
  },
);

test("a failed delete hook runs again after five minutes, from the stored copy", async ({ ns }) => {
  const backup = slowHook(ns, "backup", "pre-delete");
  const app = await place(chartPlacement(ns), chart(ns, 1, backup));
  await atRest();
  await member1.agent.stop("SIGKILL");
  await hub.delete(app);
  await hub.loses(app);
  await restoreFleet();
  await finish(backup, "Failed");
  await hub.seesCondition(bindingOf(app), "Applied", { reason: "HookFailed" });
  const journal = recordJournal(ns);
  await eventually(() => expect(journal()).toEqual(["-backup", "+backup"]), 330_000);
  await finish(backup, "Complete");
  await member1.loses(deployment(ns));
}, 600_000);

/** Runs `act`, and kills the agent as its `nth` write takes effect. Gives false if it was done before that. */
async function crashAt(
  nth: number,
  act: () => Promise<unknown>,
  isDone: () => Promise<unknown>,
): Promise<boolean> {
  using proxy = await FaultProxy.before(member1);
  await member1.restartAgent({ server: proxy.url });
  await restoreFleet();
  await atRest();
  let writes = 0;
  proxy.inject(({ method, url }) => {
    if (method !== "GET" && !url.includes("dryRun") && ++writes === nth)
      return { status: 0, carriedOut: true };
    return writes >= nth ? "hold" : undefined;
  });
  await act();
  await eventually(() => (writes >= nth ? undefined : isDone()));
  const hasCrashed = writes >= nth;
  await member1.agent.stop("SIGKILL");
  await member1.agent.start();
  await eventually(isDone);
  return hasCrashed;
}

test("each hook of an upgrade runs once and in order, at whichever write the agent crashes", async ({
  ns,
}) => {
  const hooks = [
    fleeting(ns, "a", "pre-upgrade"),
    asHook("pre-upgrade,post-upgrade", job(ns, "b")),
    fleeting(ns, "c", "post-upgrade"),
  ];
  const app = await place(chartPlacement(ns), chart(ns, 0, ...hooks));
  let nth = 0;
  for (let hasCrashed = true; hasCrashed;) {
    const journal = recordJournal(ns);
    const upgrade = () => hub.apply(chart(ns, nth, ...hooks));
    hasCrashed = await crashAt(++nth, upgrade, async () => expect(journal()).toContain("-c"));
    await ready(app);
    expect(withoutDeletions(journal()), `after write ${nth}`).toEqual(["+a", "+b", "+web", "+b", "+c"]);
  }
  expect(nth).toBeGreaterThan(10);
}, 3_600_000);

test("each delete hook runs once and in order, at whichever write the agent crashes", async ({ ns }) => {
  const contents = chart(ns, 1, fleeting(ns, "a", "pre-delete"), fleeting(ns, "b", "post-delete"));
  let nth = 0;
  for (let hasCrashed = true; hasCrashed;) {
    const app = await place(chartPlacement(ns), contents);
    const journal = recordJournal(ns);
    const isGone = async () => expect(await hub.find(bindingOf(app))).toBeUndefined();
    hasCrashed = await crashAt(++nth, () => hub.delete(app), isGone);
    expect(
      journal().filter((entry) => !["-a", "-b"].includes(entry)),
      `after write ${nth}`,
    ).toEqual(["+a", "-web", "+b"]);
    expect(await member1.find(deployment(ns))).toBeUndefined();
  }
  expect(nth).toBeGreaterThan(8);
}, 3_600_000);
