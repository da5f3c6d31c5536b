import { inventoryCredential } from "@fleetward/cli/inventory/credential";
import { GatewayReader } from "@fleetward/cli/inventory/gateway";
import { fleetwardProgram } from "@fleetward/sandbox/tools/locations";
import { MEMBER_NAMESPACE } from "@fleetward/shared/api/names";
import { memberRoot } from "@fleetward/shared/streams/names";
import { afterAll, beforeAll, describe, expect } from "vitest";
import { fleetKubectl, type FleetKubectl } from "./harness/fleet-kubeconfig.ts";
import { fleetward, hub, member1, member2 } from "./harness/fleet.ts";
import { configMap, deployment, namespace, object, placement, secret, service } from "./harness/objects.ts";
import { podOf, writeLog } from "./harness/pod-logs.ts";
import { Running } from "./harness/running.ts";
import { ScriptedMember } from "./harness/scripted-member.ts";
import { secondHubAgent } from "./harness/second-hub-agent.ts";
import { place, restoreFleet } from "./harness/steps.ts";
import { test, uniqueName } from "./harness/test.ts";
import { bind, userWith, type User } from "./harness/users.ts";
import { eventually } from "./harness/waiting.ts";

const RBAC = "rbac.authorization.k8s.io";
const PASSWORD = "correct-horse-battery";
const shop = uniqueName();
const web = deployment(shop, "web", "shop:1", {
  containers: [{ name: "main", image: "shop:1", env: [{ name: "PASSWORD", value: PASSWORD }] }],
});
const KINDS = ["Deployment", "Service", "Secret"].map((kind) => ({ kind }));
const app = placement(shop, { resources: KINDS, clusters: { names: ["member-?"] } });
let admin: FleetKubectl;

/** Only `start` runs the kubeconfig's plugin, which costs more than the rest of a command. */
async function lookAt(member: string, user?: User, ...flags: string[]): Promise<FleetKubectl> {
  const printed = await fleetKubectl([`--member=${member}`, "-n", shop, ...flags], { as: user?.kubeconfig });
  const token = async () => `--token=${(await inventoryCredential((user ?? hub).client)).token}`;
  return { ...printed, kubectl: async (...args) => printed.kubectl(await token(), ...args) };
}

async function says({ kubectl }: FleetKubectl, ...args: string[]) {
  const { status, stdout, stderr } = await kubectl(...args);
  expect(status, stderr).toBe(0);
  return stdout;
}

async function refusal({ kubectl }: FleetKubectl, ...args: string[]) {
  const { status, stdout, stderr } = await kubectl(...args);
  expect(status, stdout).toBe(1);
  return stderr;
}

async function userOfShop(...roles: string[]) {
  const user = await userWith(shop, ...roles);
  await bind(user, "", "fleetward-inventory-finder");
  return user;
}

function audited(log: string) {
  return log.split("\n").flatMap((line) => (line.includes('"audit":true') ? JSON.parse(line) : []));
}

async function openStreams() {
  const metrics = await (await fetch(`${hub.agent.healthUrl}/metrics`)).text();
  return Number(/^fleetward_streams_open (\d+)/m.exec(metrics)?.[1]);
}

beforeAll(async () => {
  await hub.apply({
    ...namespace(shop),
    metadata: { name: shop, labels: { "fleetward.dev/templates": "true" } },
  });
  await place(app, web, service(shop), secret(shop, "login", { password: PASSWORD }));
  // It has the placed Deployment's label, and is no part of the placement.
  const spec = { containers: [{ name: "main", image: "stranger:1" }] };
  await eventually(() =>
    member1.apply(
      object("v1", "Pod", `${shop}/stranger`, {
        metadata: { namespace: shop, name: "stranger", labels: { app: "web" } },
        spec,
      }),
    ),
  );
  admin = await lookAt("member-1");
});

afterAll(async () => {
  await restoreFleet();
  await hub.delete(app);
});

describe.concurrent("stock kubectl", () => {
  test.for([
    ["pods", /PASSWORD: +\[redacted\]/],
    ["deployment/web", /NewReplicaSet: +web-[^]*ScalingReplicaSet/],
    ["service/web", /Selector:/],
    ["nodes", /Non-terminated Pods/],
  ] as const)("describes %s", async ([what, shown]) => {
    await eventually(async () => expect(await says(admin, "describe", what)).toMatch(shown));
  });

  test("lists events, and pages through a list", async () => {
    await eventually(async () => expect(await says(admin, "events")).toContain("ScalingReplicaSet"));
    const direct = await member1.cluster.kubectl([
      "get",
      "clusterroles",
      "-l",
      "kubernetes.io/bootstrapping",
      "-o",
      "name",
    ]);
    expect(
      await says(
        admin,
        "get",
        "clusterroles",
        "-l",
        "kubernetes.io/bootstrapping",
        "--chunk-size=25",
        "-o",
        "name",
      ),
    ).toBe(direct);
  });

  test("watches a table", async () => {
    await member1.apply(configMap(shop, "first"));
    await using watch = admin.start("get", "configmaps", "--watch");
    await watch.prints(/NAME +DATA +AGE\n(.*\n)*first +1/);
    await member1.apply(configMap(shop, "second", { a: "1", b: "2" }));
    await watch.prints(/second +2/);
  });

  test("is given no Secret, and no variable's value", async () => {
    expect(await refusal(admin, "get", "secret", "login", "-o", "yaml")).toContain("never served");
    expect(await refusal(admin, "get", "secrets", "-A", "--watch")).toContain("never served");
    const all = await says(admin, "get", "deploy,rs,pods", "-o", "yaml");
    expect(all).toContain("name: PASSWORD");
    expect(all).not.toContain(PASSWORD);
  });

  test.for([
    [["delete", "service", "web"], "does not serve a DELETE"],
    [["get", "--raw", "/api/v1/nodes/simulated-1/proxy/pods"], "does not serve nodes/proxy"],
    [["get", "pods", "--as=someone"], "does not impersonate"],
    [["exec", "stranger", "--", "true"], "set access.exec in its chart"],
    [["port-forward", "stranger", ":80"], "set access.portForward in its chart"],
  ] as const)("is refused %j, even as an admin", async ([args, message]) => {
    await podOf(member1, shop, "web", "stranger:1");
    expect(await refusal(admin, ...args)).toContain(message);
  });
});

describe.concurrent("the hub's RBAC", () => {
  test("gives a tenant nothing, though a tenant may list and watch every kind", async () => {
    const tenant = await lookAt("member-1", await userOfShop("fleetward-tenant", "admin"));
    expect(await refusal(tenant, "get", "pods")).toContain(
      'cannot get resource "pods" in API group "members.fleetward.dev"',
    );
  });

  test("leaves a reader of the inventory what they had", async () => {
    const reader = await lookAt("member-1", await userWith("", "fleetward-inventory-reader"));
    await eventually(async () =>
      expect(await says(reader, "get", "deploy")).toMatch(/^CLUSTER.*\nmember-1 +web/),
    );
    expect(await refusal(reader, "logs", "stranger")).toContain("fleetward-member-viewer");
  });

  test("gives a viewer of one namespace its logs, and no exec, which is logged on both sides", async () => {
    const [hubLog, memberLog] = [hub.recordLog(), member1.recordLog()];
    const user = await userOfShop("fleetward-member-viewer");
    const viewer = await lookAt("member-1", user);
    expect(await says(viewer, "logs", "stranger")).toBe("Simulated: started stranger:1\n");
    expect(await refusal(viewer, "get", "pods", "-n", "kube-system")).toContain("cannot list");
    expect(await refusal(viewer, "exec", "stranger", "--", "true")).toContain(
      'cannot create resource "pods/exec"',
    );
    const use = { user: `system:serviceaccount:default:${user.name}`, namespace: shop, object: "stranger" };
    expect(audited(memberLog())).toContainEqual(expect.objectContaining({ ...use, operation: "log" }));
    for (const operation of ["log", "exec"])
      expect(audited(hubLog())).toContainEqual(
        expect.objectContaining({ ...use, member: "member-1", operation }),
      );
    const logs = await fleetward([
      "logs",
      "app",
      "-n",
      shop,
      "--no-follow",
      `--kubeconfig=${user.kubeconfig}`,
    ]);
    expect(logs).toMatchObject({ status: 0, stdout: expect.stringContaining("[member-2/web-") });
  });

  test("decides by member, and ends a stream when the right goes", async () => {
    const name = uniqueName();
    const rules = [
      {
        apiGroups: ["members.fleetward.dev"],
        resources: ["pods", "pods/log"],
        resourceNames: ["member-2"],
        verbs: ["get", "list"],
      },
    ];
    const role = object(`${RBAC}/v1`, "ClusterRole", name, { rules });
    await hub.apply(role);
    const user = await userOfShop(name);
    expect(await refusal(await lookAt("member-1", user), "logs", "stranger")).toContain(
      "on member-1; ask an admin",
    );
    const pod = await podOf(member2, shop);
    await using logs = (await lookAt("member-2", user)).start("logs", "-f", pod.metadata.name);
    await logs.prints("started shop:1");
    await writeLog(member2, pod, "while allowed");
    await logs.prints("while allowed");
    await hub.delete(role);
    await logs.ends();
  });
});

test("a member with an older agent is named as the cause", async () => {
  await using old = await ScriptedMember.join((await hub.cli("token", "create", "--name=e2e-*")).trim());
  await old.connect();
  const asked = new GatewayReader(hub.client, {}).get(
    `${memberRoot(old.name)}/api/v1/namespaces/a/pods/b/log`,
  );
  await expect(asked).rejects.toThrow(`the agent of ${old.name} is too old`);
});

test("a log is followed through a replica that does not lead", async () => {
  await using follower = await secondHubAgent();
  const pod = await podOf(member1, shop);
  await using logs = (await lookAt("member-1", undefined, `--address=${follower.address}`)).start(
    "logs",
    "-f",
    pod.metadata.name,
  );
  await logs.prints("started shop:1");
  await writeLog(member1, pod, "through the follower");
  await logs.prints("through the follower");
});

test("readers who stop reading hold up no delivery and no other reader, and give their places back", async ({
  ns,
}) => {
  await place(
    placement(ns, { resources: [{ kind: "Deployment" }, { kind: "ConfigMap" }] }),
    deployment(ns, "web", "chatty:1"),
    configMap(ns),
  );
  const path = `${memberRoot("member-1")}/api/v1/namespaces/${ns}/pods/${(await podOf(member1, ns, "web", "chatty:1")).metadata.name}/log?follow=true`;
  const [gateway, stop] = [new GatewayReader(hub.client, {}), new AbortController()];
  try {
    for (let n = 0; n < 3; n++) await gateway.stream(path, stop.signal);
    let read = 0;
    for await (const text of await gateway.stream(path, stop.signal))
      if ((read += text.length) > 4 << 20) break;
    await hub.apply(configMap(ns, "settings", { value: "2" }));
    await member1.sees(configMap(ns), { data: { value: "2" } });
    await eventually(async () => expect(await openStreams()).toBe(3));
  } finally {
    stop.abort();
  }
  await eventually(async () => expect(await openStreams()).toBe(0));
});

test("`fleetward logs` follows new pods, and goes on while a member is away, which ends its streams", async () => {
  await using logs = new Running(fleetwardProgram(), [
    "logs",
    "app",
    "-n",
    shop,
    `--kubeconfig=${hub.cluster.kubeconfig}`,
  ]);
  const [one, two] = [await podOf(member1, shop), await podOf(member2, shop)];
  await logs.prints(`[member-1/${one.metadata.name}/main] Simulated: started shop:1`);
  await logs.prints(`[member-2/${two.metadata.name}/main] Simulated: started shop:1`);
  await using watch = admin.start("get", "pods", "--watch");
  await watch.prints("stranger");

  await member1.agent.stop();
  await watch.ends();
  await logs.prints("member-1: member-1 is not connected");
  const { stdout, stderr } = await admin.kubectl("get", "deploy");
  expect([stdout, stderr]).toEqual([
    expect.stringContaining("member-1(stale)"),
    expect.stringContaining("Warning: from the inventory, since member-1 is not connected"),
  ]);
  const once = await hub.tryCli("logs", "app", "-n", shop, "--no-follow");
  expect(once).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("[member-2/"),
    stderr: expect.stringContaining("1 member of 2"),
  });
  await writeLog(member1, one, "while away");
  await writeLog(member2, two, "\u001B[31mstill here");
  await logs.prints("/main] still here");

  await member1.agent.start();
  await logs.prints("/main] while away");
  await hub.apply(deployment(shop, "web", "shop:crash"));
  for (const { name } of [member1, member2])
    await logs.prints(new RegExp(`\\[${name}/web-\\S+/main\\] Simulated: exiting`));
  const lines = logs.output.split("\n").filter((line) => line.startsWith("["));
  expect(lines).toEqual([...new Set(lines)]);
  expect(logs.output).not.toContain("stranger");
});

test("the member's chart has the last word, and never opens the agent's own namespace", async () => {
  const spec = { containers: [{ name: "main", image: "agent:1" }] };
  const neighbour = object("v1", "Pod", `${MEMBER_NAMESPACE}/${uniqueName()}`, { spec });
  try {
    await member1.apply(neighbour);
    await member1.sees(neighbour, { status: { phase: "Running" } });
    await member1.agent.install({ access: { logs: false, events: false, exec: true } });
    await member1.restartAgent();
    await eventually(async () =>
      expect(await refusal(admin, "logs", "stranger")).toContain("set access.logs"),
    );
    expect(await refusal(admin, "events")).toContain("set access.events");
    expect(await refusal(admin, "exec", "stranger", "--", "true")).toContain(
      "a simulated node runs no containers",
    );
    expect(
      await refusal(admin, "exec", "-n", MEMBER_NAMESPACE, neighbour.metadata.name, "--", "true"),
    ).toContain("never allowed");
  } finally {
    await member1.delete(neighbour);
    await member1.agent.install({ access: { logs: true, events: true, exec: false } });
    await member1.restartAgent();
  }
});
