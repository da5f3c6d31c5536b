import { ANNOTATION } from "@fleetward/shared/api/names";
import { ownUsername } from "@fleetward/shared/kube/cluster-facts";
import { expect } from "vitest";
import { Troupe } from "../harness/acting-member.ts";
import { hub, member1, member2 } from "../harness/fleet.ts";
import { configMap, placement, withMetadata } from "../harness/objects.ts";
import { override } from "../harness/overriding.ts";
import { approve, naming } from "../harness/reports.ts";
import {
  annotate,
  awaitsApproval,
  completes,
  letThrough,
  pinOf,
  rollsTo,
  rolloutCommand,
  staged,
  valueOn,
  version,
} from "../harness/rollouts.ts";
import { place, ready } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { eventually } from "../harness/waiting.ts";

const GATED = { rest: { approval: true } };
const setOn = (ns, member, value) =>
  override(ns, [{ clusters: { names: [member] }, merge: { data: { value } } }]);
const states = ({ stages }) => stages.map(({ state }) => state);

async function restart(meanwhile?: () => Promise<unknown>) {
  await hub.agent.stop();
  await meanwhile?.();
  await hub.agent.start();
}

test("a change for later members does not soak in the canary, nor does its undo, whenever the hub restarts", async ({
  ns,
}) => {
  const app = await place(staged(ns), version(ns, 1));
  await hub.apply(staged(ns, { canary: { soak: "1h" }, ...GATED }));
  await restart(() => hub.apply(setOn(ns, "member-2", "2")));
  expect(states(await awaitsApproval(app, 2))).toEqual(["Unchanged", "WaitingForApproval"]);
  expect(await valueOn(member2, ns)).toBe("1");
  await approve(app);
  await ready(app);
  expect(await hub.cli("status", ...naming(app))).toContain("unchanged stages: canary");

  await restart();
  await rolloutCommand("undo", app);
  expect(states(await awaitsApproval(app, 1))).toEqual(["Unchanged", "WaitingForApproval"]);
  await approve(app);
  await completes(app, 1);
  const user = await ownUsername(hub.client);
  const { stdout } = await rolloutCommand("history", app);
  for (const revision of [1, 2])
    expect(stdout).toMatch(new RegExp(`^${revision} +rest +approved +\\S+Z +${user}$`, "m"));
});

test("an edit that cuts a soak short does not let the first change past it", async ({ ns }) => {
  const app = await place(staged(ns), version(ns, 1));
  await hub.apply(staged(ns, { canary: { soak: "1h" } }), version(ns, 2));
  await rollsTo(app, { phase: "Soaking", revision: 2 });
  await hub.apply(setOn(ns, "member-2", "3"));
  await rollsTo(app, { phase: "Soaking", revision: 3, stage: "canary" });
  expect(await valueOn(member2, ns)).toBe("1");
});

test("a member that joins an unchanged stage gets what was approved for it, and the rest once that is", async ({
  ns,
}) => {
  await using troupe = new Troupe(ns);
  const app = staged(ns, GATED, { clusters: { names: ["member-?", `${ns}-*`] } });
  await hub.apply(version(ns, 1), app);
  await letThrough(app, 1);
  await completes(app, 1);
  const approved = await pinOf(app, member2);
  await hub.apply(setOn(ns, "member-2", "1"), version(ns, 2));
  expect(states(await completes(app, 2))).toEqual(["Complete", "Unchanged"]);
  await ready(app);

  await restart();
  const late = await troupe.add("late");
  await awaitsApproval(app, 2);
  expect(await pinOf(app, late)).toBe(approved);
  await approve(app);
  await completes(app, 2);
  expect(await pinOf(app, late)).toBe(await pinOf(app, member1));
});

test("an override that later exposes an unchanged stage to a change needs its approval", async ({ ns }) => {
  const app = await place(staged(ns), version(ns, 1));
  await hub.apply(staged(ns, GATED), setOn(ns, "member-2", "1"), version(ns, 2));
  await completes(app, 2);
  await hub.delete(setOn(ns, "member-2", "1"));
  await awaitsApproval(app, 3);
  expect(await valueOn(member2, ns)).toBe("1");
});

test("a change to an object that is withheld from a stage needs its approval before it is sent there", async ({
  ns,
}) => {
  const omitting = (omit) => override(ns, [{ clusters: { names: ["member-2"] }, omit }]);
  const app = await place(staged(ns), version(ns, 1));
  const approved = await pinOf(app, member2);
  await hub.apply(staged(ns, GATED), omitting(true));
  await awaitsApproval(app, 2);
  await restart(() => Promise.all([hub.delete(omitting(true)), hub.apply(version(ns, 2))]));
  await awaitsApproval(app, 3);
  await hub.apply(omitting(false));
  await awaitsApproval(app, 4);
  expect([await pinOf(app, member2), await valueOn(member2, ns)]).toEqual([approved, "1"]);
  await letThrough(app, 4);
  await member2.sees(configMap(ns), version(ns, 2));
});

test("a stage's approval without a user, as the release stored it, counts", async ({ ns }) => {
  const app = staged(ns, GATED);
  await hub.apply(version(ns, 1), app);
  const { approval } = await awaitsApproval(app, 1);
  await restart(() => annotate(app, { [ANNOTATION.approvedStage]: approval }));
  await completes(app, 1);
  expect((await rolloutCommand("history", app)).stdout).toMatch(/rest +approved .* an unrecorded user/);
});

test("status says who approved a removal, even one approved while the hub was away", async ({ ns }) => {
  const labelled = (app) => withMetadata(configMap(ns), { labels: { app } });
  const resources = [{ kind: "ConfigMap", labelSelector: { matchLabels: { app: "shop" } } }];
  const app = await place(placement(ns, { resources, clusters: { names: ["member-1"] } }), labelled("shop"));
  await hub.apply(labelled("typo"));
  await eventually(() => approve(app, "--dry-run"));
  await restart(() => approve(app));
  await member1.loses(configMap(ns));
  await eventually(async () =>
    expect(JSON.stringify((await hub.get(app)).metadata.annotations ?? {})).not.toContain("approved"),
  );
  await restart();
  const line = `${await ownUsername(hub.client)} approved removing 1 object, such as ConfigMap ${ns}/settings, from member-1`;
  expect((await hub.cli("status", ...naming(app))).split(line)).toHaveLength(2);
});
