import { ANNOTATION, LABEL } from "@fleetward/shared/api/names";
import type { JsonRecord } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { describe, expect } from "vitest";
import { fleetward, hub, member1, member2, type Site } from "../harness/fleet.ts";
import {
  clusterPlacement,
  configMap,
  deployment,
  namespace,
  placement,
  secret,
  withMetadata,
} from "../harness/objects.ts";
import {
  clusterOverride,
  fleetRule,
  impose,
  lists,
  onBoth,
  only,
  override,
  withPod,
} from "../harness/overriding.ts";
import { naming } from "../harness/reports.ts";
import {
  awaitsApproval,
  completes,
  letThrough,
  rolloutCommand,
  staged,
  version,
} from "../harness/rollouts.ts";
import { atRest, barrier, place, ready, restoreFleet } from "../harness/steps.ts";
import { test } from "../harness/test.ts";

const MIRROR = { images: [{ registry: "mirror.example.com" }] };
const MIRRORED = "mirror.example.com/library/shop:1";
const LAPSED = { status: "False", reason: "OmissionLapsed" };
const MISSING = { status: "False", reason: "OverrideMissing" };
const GOLD = { labelSelector: { matchLabels: { tier: "gold" } } };
const HIDE = { clusters: only(member1), target: { kind: "Secret", name: "key" }, omit: true };

const within = (ns: string): JsonRecord => ({ names: [`${ns}/*`] });
const gold = (app: KubeObject): KubeObject => withMetadata(app, { labels: { tier: "gold" } });
const relabel = (app: KubeObject, tier: string | null) => hub.patch(app, { metadata: { labels: { tier } } });
const runs = (site: Site, web: KubeObject, image: string) =>
  site.sees(web, withPod({ containers: [{ image }] }));

/** Gives a function that counts a member's writes, from now on, to paths with this text. */
function countWrites(site: Site, path: string): () => number {
  const writes = site.recordWrites();
  return () => writes().filter(({ uri, dryRun }) => !dryRun && uri.includes(path)).length;
}

test("an empty selector covers placements of both kinds, and a later one from its first write", async ({
  ns,
}) => {
  const [early, late] = [deployment(ns, "early"), deployment(`${ns}-b`, "late")];
  await place(onBoth(ns, early), early);
  const rule = await impose(fleetRule(ns, {}, [MIRROR]));
  await runs(member1, early, MIRRORED);
  await hub.apply(withMetadata(namespace(`${ns}-b`), { labels: { [LABEL.templates]: "true" } }));
  await place(clusterPlacement(ns, { resources: [{ kind: "Deployment", namespace: `${ns}-b` }] }), late);
  expect((await runs(member1, late, MIRRORED)).metadata.generation).toBe(1);
  await hub.seesCondition(rule, "Ready", { status: "True", message: "rendered for 2 placements" });
  await hub.delete(rule);
  await Promise.all([runs(member1, early, "shop:1"), runs(member1, late, "shop:1")]);
});

test("a placement joins and leaves by its labels", async ({ ns }) => {
  const rule = await impose(fleetRule(ns, GOLD, [MIRROR]));
  const web = deployment(ns);
  const app = await place(onBoth(ns, web), web);
  await runs(member1, web, "shop:1");
  await hub.seesCondition(rule, "Ready");
  await hub.seesCondition(rule, "Matched", { status: "False", reason: "MatchesNothing" });
  await relabel(app, "gold");
  await runs(member1, web, MIRRORED);
  await hub.seesCondition(rule, "Matched");
  await relabel(app, null);
  await runs(member1, web, "shop:1");
  await hub.sees(rule, { status: { placements: 0 } });
});

test("no override that names the placement undoes the rule", async ({ ns }) => {
  const [web, key] = [deployment(ns), secret(ns, "key")];
  const image = "/spec/template/spec/containers/0/image";
  const undoing = [
    {
      target: { kind: "Deployment" },
      patches: [{ op: "replace", path: image, value: "other.example.com/shop:2" }],
    },
    { ...HIDE, omit: false },
  ];
  await impose(fleetRule(`a-${ns}`, within(ns), [MIRROR, HIDE]));
  await impose(clusterOverride(`z-${ns}`, `${ns}/app`, undoing));
  await place(onBoth(ns, web, key), web, key, override(ns, undoing, "zzz"));
  await runs(member1, web, "mirror.example.com/shop:2");
  expect(await member1.find(key)).toBeUndefined();
});

test("the rule does not pass for a tenant's awaited Override of the same name", async ({ ns }) => {
  await impose(fleetRule(ns, within(ns), [MIRROR]));
  const app = placement(ns, { overrides: [ns] });
  await hub.apply(configMap(ns), app);
  await hub.seesCondition(app, "Ready", MISSING);
  await hub.apply(override(ns, [{ labels: { own: "yes" } }], ns));
  await ready(app);
});

describe("what the rule omits stays off its member", () => {
  test.for<[string, (ns: string, app: KubeObject) => Promise<unknown>]>([
    ["the placement is relabelled", (_ns, app) => relabel(app, "silver")],
    ["the selector is mistyped", (ns) => hub.apply(fleetRule(ns, { names: ["typo"] }, [HIDE]))],
    [
      "the target's namespace is mistyped",
      (ns) => hub.apply(fleetRule(ns, GOLD, [{ ...HIDE, target: { ...HIDE.target, namespace: "typo" } }])),
    ],
    ["the rule is deleted", (ns) => hub.delete(fleetRule(ns, {}, []))],
    [
      "the placement is relabelled while the hub agent is down",
      async (_ns, app) => {
        await hub.agent.stop("SIGKILL");
        await relabel(app, null);
        await restoreFleet();
      },
    ],
  ])("when %s, until it is approved", async ([, slip], { ns }) => {
    const [key, leaks] = [secret(ns, "key"), countWrites(member1, `/${ns}/secrets/key`)];
    await impose(fleetRule(ns, GOLD, [HIDE]));
    const overruled = override(ns, [{ ...HIDE, omit: false }]);
    const app = await place(gold(onBoth(ns, key, configMap(ns))), key, configMap(ns), overruled);
    await member2.sees(key);
    await slip(ns, app);
    await hub.seesCondition(app, "Ready", LAPSED);
    await hub.apply(version(ns, 2));
    await member1.sees(version(ns, 2), { data: { value: "2" } });
    expect(leaks()).toBe(0);
    await hub.cli("approve", ...naming(app), "--yes");
    await member1.sees(key);
    expect(leaks()).toBeGreaterThan(0);
  });

  test("when its placement is restored before it", async ({ ns }) => {
    const key = secret(ns, "key");
    const rule = await impose(fleetRule(ns, within(ns), [HIDE]));
    const app = await place(onBoth(ns, key, configMap(ns)), key, configMap(ns));
    const { annotations } = (await hub.get(app)).metadata;
    await hub.delete(app);
    await Promise.all([hub.loses(app), member1.loses(configMap(ns))]);
    await hub.delete(rule);
    await barrier(ns);
    await hub.apply(withMetadata(app, { annotations }));
    await hub.sees(app, { status: { withheld: { lostOverrides: [ns] } } });
    expect(await member1.find(configMap(ns))).toBeUndefined();
    await hub.apply(rule);
    await ready(app);
    expect(await member1.find(key)).toBeUndefined();
  });
});

test("a tenant's placement shows nothing of the entries about other namespaces", async ({ ns }) => {
  const foreign = { target: { namespace: "payroll", name: "salaries" }, omit: true };
  const rule = await impose(fleetRule(ns, within(ns), [foreign, HIDE]));
  const app = await place(onBoth(ns, secret(ns, "key"), configMap(ns)), secret(ns, "key"), configMap(ns));
  const live = await hub.get(app);
  expect(live.metadata.annotations?.[ANNOTATION.overrideRecord]).toContain("key");
  expect(JSON.stringify(live)).not.toMatch(/payroll|salaries/);
  await lists(rule, "warnings", { entry: 0, message: expect.stringContaining("its target") });
});

test("under a rollout the rule goes through the stages, and an undo does not bring back what it omits", async ({
  ns,
}) => {
  const [web, debug] = [deployment(ns), configMap(ns, "debug")];
  const app = staged(ns, { rest: { approval: true } });
  await hub.apply(web, version(ns, 1), debug, app);
  await letThrough(app, 1);
  await completes(app, 1);
  const entries = [MIRROR, { target: { name: "debug" }, omit: true }];
  const foreign = (replicas: number) => ({ target: { namespace: "other" }, replicas });
  await impose(fleetRule(ns, within(ns), [...entries, foreign(1)]));
  await awaitsApproval(app, 2);
  await Promise.all([runs(member1, web, MIRRORED), runs(member2, web, "shop:1")]);
  await hub.restartAgent();
  await letThrough(app, 2);
  await runs(member2, web, MIRRORED);
  await member1.loses(debug);

  await hub.apply(fleetRule(ns, { ...within(ns), exclude: ["other"] }, [...entries, foreign(2)]));
  await atRest();
  await completes(app, 2);

  await rolloutCommand("undo", app);
  await runs(member1, web, "shop:1");
  await barrier(ns);
  expect(await member1.find(debug)).toBeUndefined();
});

test("a failure in one placement is named in the rule's status, and holds up no other", async ({ ns }) => {
  const patches = [{ op: "replace", path: "/data/value", value: "ruled" }];
  const rule = await impose(fleetRule(ns, within(ns), [{ patches }]));
  const [good, bad] = ["good", "bad"].map((name) =>
    placement(ns, { resources: [{ kind: "ConfigMap", name }] }, name),
  );
  await hub.apply(configMap(ns, "bad", { other: "1" }), bad);
  await place(good, configMap(ns, "good"));
  await member1.sees(configMap(ns, "good"), { data: { value: "ruled" } });
  await lists(rule, "problems", { placement: `${ns}/bad`, member: "member-1", entry: 0 });
  await hub.seesCondition(bad, "Ready", {
    status: "False",
    message: expect.stringContaining(`ClusterOverride ${ns}`),
  });
  await hub.delete(bad);
  await hub.seesCondition(rule, "Ready", { status: "True", message: "rendered for 1 placement" });
});

test("render, diff and status follow the selector", async ({ ns }) => {
  const web = deployment(ns);
  const app = await place(gold(onBoth(ns, web)), web);
  const diff = async (proposed: KubeObject) =>
    (
      await fleetward(["diff", "-f", "-", `--kubeconfig=${hub.cluster.kubeconfig}`], {
        input: JSON.stringify(proposed),
      })
    ).stdout;
  expect(await diff(fleetRule(ns, { names: ["other"] }, [MIRROR]))).toBe("");
  expect(await diff(fleetRule(ns, GOLD, [MIRROR]))).toMatch(/^\+.*mirror\.example\.com/m);
  await impose(fleetRule(ns, GOLD, [MIRROR]));
  await hub.cli("status", ...naming(app), "--wait");
  expect(await member1.get(web)).toMatchObject(withPod({ containers: [{ image: MIRRORED }] }));
  expect(await hub.cli("render", ...naming(app), "--member=member-1")).toContain(MIRRORED);
  expect(await diff(fleetRule(ns, { names: ["other"] }, [MIRROR]))).toMatch(/^-.*mirror\.example\.com/m);
  expect(await diff(withMetadata(app, { labels: { tier: "silver" } }))).toMatch(/^-.*mirror\.example\.com/m);
});

test("under a rule for 200 placements, an edit in one writes to no other, nor to the rule", async ({
  ns,
}) => {
  const names = Array.from({ length: 200 }, (_, i) => `app-${i}`);
  const apps = names.map((name) => placement(ns, { resources: [{ kind: "ConfigMap", name }] }, name));
  await hub.apply(...names.map((name) => configMap(ns, name)), ...apps);
  const rule = await impose(fleetRule(ns, within(ns), [{ labels: { ruled: "yes" } }]));
  await hub.seesCondition(rule, "Ready", { status: "True", message: "rendered for 200 placements" });
  await member1.sees(configMap(ns, "app-199"), { metadata: { labels: { ruled: "yes" } } });
  await atRest();
  const writes = hub.recordWrites();
  await hub.apply(configMap(ns, "app-7", { value: "2" }));
  await member1.sees(configMap(ns, "app-7"), { data: { value: "2" } });
  await atRest();
  const written = writes().map(({ uri }) => uri);
  expect(written).not.toEqual([]);
  expect(written.filter((uri) => !/\/app-7[./?]/.test(uri))).toEqual([]);
});
