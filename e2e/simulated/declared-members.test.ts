import { LABEL } from "@fleetward/shared/api/names";
import { decodeToken } from "@fleetward/shared/link/join-token";
import { afterEach, expect } from "vitest";
import { hub, member1, member2, spare } from "../harness/fleet.ts";
import { bindingOf, configMap, declaration, memberCluster, placement } from "../harness/objects.ts";
import { override } from "../harness/overriding.ts";
import { naming } from "../harness/reports.ts";
import { completes, staged, version } from "../harness/rollouts.ts";
import { ScriptedMember } from "../harness/scripted-member.ts";
import { joinSpare, newToken, resetSpare } from "../harness/spare.ts";
import { barrier, place, ready } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { eventually } from "../harness/waiting.ts";

const SPEC = {
  variables: { domain: "example.net" },
  namespaces: ["e2e-*"],
  taints: [{ key: "example.com/gpu", effect: "NoSchedule" }],
};
const NOT_JOINED = { status: "False", reason: "NotJoined" };

afterEach(resetSpare);

async function declare(labels = {}, spec = {}) {
  await hub.apply(declaration("spare", labels, spec));
  return hub.seesCondition(memberCluster("spare"), "Joined", NOT_JOINED);
}

test("a placement waits for a declared member, which gets its objects with the declared variables as it joins", async ({
  ns,
}) => {
  const declared = await declare({ env: "prod" }, SPEC);
  expect(declared.status).toEqual({
    observedGeneration: 1,
    conditions: [expect.objectContaining(NOT_JOINED)],
  });
  const clusters = {
    labelSelector: { matchLabels: { env: "prod" } },
    tolerations: [{ key: "example.com/gpu" }],
  };
  const app = placement(ns, { clusters });
  await hub.apply(
    configMap(ns),
    override(ns, [{ merge: { data: { value: "{{cluster.vars.domain}}" } } }]),
    app,
  );
  await hub.seesCondition(app, "Ready", {
    ...NOT_JOINED,
    message: expect.stringContaining("spare is declared"),
  });
  expect(await hub.find(bindingOf(app, "spare"))).toBeUndefined();
  expect(await hub.cli("member", "list")).toMatch(/spare +NotJoined .*env=prod[^]*token create --name spare/);
  expect(await hub.cli("explain", ...naming(app))).toMatch(/spare +passed over .*has not joined/);
  expect((await hub.tryCli("member", "drain", "spare")).stderr).toContain("nothing to drain");

  await joinSpare(await newToken("--name=spare", "--label=rack=7", "--label=env=prod"));
  await spare.sees(configMap(ns), { data: { value: "example.net" } });
  await ready(app);
  await hub.sees(declared, {
    metadata: { uid: declared.metadata.uid, labels: { env: "prod", rack: "7" } },
    spec: SPEC,
  });

  const { publicKey } = (await hub.get(declared)).spec as { publicKey: string };
  await hub.apply(declaration("spare", { tier: "gold" }, SPEC));
  const synced = await hub.get(declared);
  expect(synced.spec).toMatchObject({ publicKey });
  expect(synced.metadata.labels).toEqual({ tier: "gold", rack: "7", [LABEL.generated]: "true" });
});

test("a placement is Ready on the members that have joined, and warns of the one that has not", async ({
  ns,
}) => {
  const app = await place(placement(ns, { clusters: { names: ["member-1", "spare"] } }), configMap(ns));
  await declare();
  await hub.sees(app, { status: { members: 1, warnings: [{ reason: "NotJoined" }] } });
  expect(await hub.cli("status", ...naming(app), "--wait")).toContain("spare is declared and has not joined");
});

test("a count never picks a declared member, and says when one would make up the number", async ({ ns }) => {
  await declare();
  const counted = (count: number) => placement(ns, { clusters: { names: ["member-?", "spare"], count } });
  const app = await place(counted(2), configMap(ns));
  for (const site of [member1, member2]) await site.sees(configMap(ns));
  await hub.apply(counted(3));
  await hub.seesCondition(app, "Ready", NOT_JOINED);
  await hub.apply(counted(4));
  await hub.seesCondition(app, "Ready", { reason: "Unschedulable" });
  expect(await hub.find(bindingOf(app, "spare"))).toBeUndefined();
});

test("a rollout does not wait at a stage of declared members", async ({ ns }) => {
  const app = staged(ns, { canary: { clusters: { names: ["spare"] } } }, { clusters: { names: ["*"] } });
  await place(app, version(ns, 1));
  await hub.apply(version(ns, 2));
  await hub.sees(app, { status: { rollout: { skip: expect.any(String) } } });
  await declare();
  await completes(app, 2);
  await ready(app);
});

test("declared members are not an outage that would pause failover", async ({ ns, onTestFinished }) => {
  const future = ["a", "b", "c", "d"].map((name) => declaration(`future-${name}`));
  onTestFinished(async () => {
    await Promise.all(future.map((one) => hub.delete(one)));
  });
  await hub.apply(...future);
  const app = await place(
    placement(ns, { clusters: { names: ["*"], count: 1 }, failover: { after: "30s" } }),
    configMap(ns),
  );
  const [first, second] = (await member1.find(configMap(ns))) ? [member1, member2] : [member2, member1];
  await first.agent.stop();
  onTestFinished(() => first.agent.start());
  await eventually(() => hub.get(bindingOf(app, second.name)), 120_000);
  await second.sees(configMap(ns));
});

test("only a token that names a declared member, or asks for declared ones, takes it", async () => {
  await declare({ env: "prod" });
  const made = await hub.tryCli("token", "create", "--name=sp*");
  expect(made.stderr).toContain("matches 1 declared member");
  await expect(ScriptedMember.join(made.stdout.trim(), "spare")).rejects.toThrow(/without --declared/);
  await expect(newToken("--name=spare", "--label=env=dev")).rejects.toThrow(/declared with env=prod/);

  const token = await newToken("--name=sp*", "--declared");
  expect(await hub.cli("token", "list")).toContain("sp* (declared)");
  await expect(ScriptedMember.join(token, "spy")).rejects.toThrow(/spy is not declared/);
  await using _member = await ScriptedMember.join(token, "spare");
  await hub.sees(memberCluster("spare"), { metadata: { labels: { env: "prod" } } });
});

test("of two clusters that race for a declared name, one gets it and the other spends no use", async () => {
  await declare();
  const token = await newToken("--name=spare", "--uses=2");
  const answers = await Promise.allSettled([1, 2].map(() => ScriptedMember.join(token, "spare")));
  expect(answers.filter(({ status }) => status === "rejected")).toMatchObject([
    { reason: { message: expect.stringContaining("taken by another cluster") } },
  ]);
  expect(await hub.cli("token", "list")).toMatch(new RegExp(`${decodeToken(token).id} .* 1/2`));
});

test.for([
  ["leave", () => spare.cli("member", "leave", "--yes")],
  ["removal", () => hub.cli("member", "remove", "spare")],
] as const)("a %s leaves the declaration as it was, and the objects running", async ([, end], { ns }) => {
  const declared = await declare({ env: "prod" }, { variables: SPEC.variables });
  await joinSpare(await newToken("--name=spare", "--label=example.com/rack=7"));
  const app = await place(placement(ns, { clusters: { names: ["spare"] } }), configMap(ns));
  await end();

  const after = await hub.seesCondition(declared, "Joined", NOT_JOINED);
  expect(after.metadata.labels).toEqual({ env: "prod" });
  expect(after.spec).toEqual({ variables: SPEC.variables, declaration: {} });
  expect(Object.keys(after.status!).sort()).toEqual(["conditions", "observedGeneration"]);
  await hub.loses(bindingOf(app, "spare"));
  await hub.seesCondition(app, "Ready", NOT_JOINED);
  await barrier(ns);
  expect(await spare.find(configMap(ns))).toBeDefined();

  await expect(ScriptedMember.join(await newToken(), "spare")).rejects.toThrow(/without --declared/);
  await ScriptedMember.join(await newToken("--name=spare"), "spare");
  expect(await hub.cli("member", "remove", "spare")).toContain("It stays declared");
  expect(await hub.cli("member", "remove", "spare")).toContain("Removed the declaration");
  expect(await hub.find(declared)).toBeUndefined();
});
