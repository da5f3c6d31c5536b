import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { connectKube } from "@fleetward/shared/connection/connect";
import { openInventory } from "@fleetward/cli/inventory/client";
import { inventoryCredential } from "@fleetward/cli/inventory/credential";
import { Access } from "@fleetward/hub-agent/inventory/api/access";
import { findHubInfo } from "@fleetward/shared/api/hub-info";
import { INVENTORY_READER } from "@fleetward/shared/api/inventory-reading";
import { HUB_NAMESPACE, MEMBER_NAMESPACE } from "@fleetward/shared/api/names";
import { secretValue } from "@fleetward/shared/kube/resource";
import { decodeToken } from "@fleetward/shared/link/join-token";
import { signAssertion } from "@fleetward/shared/link/member-key";
import { createAuthority, issueCertificate } from "@fleetward/shared/pki/certificates";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { afterAll, beforeAll, describe, expect } from "vitest";
import { fleetKubectl, type FleetKubectl } from "./harness/fleet-kubeconfig.ts";
import { fleetward, hub, member1, member2, members, scratchFile } from "./harness/fleet.ts";
import { clientWith, kubeconfigWith, tokenIn } from "./harness/kubeconfigs.ts";
import { deployment, namespace, object, secret, service } from "./harness/objects.ts";
import { startIssuer } from "./harness/oidc.ts";
import { startReplica } from "./harness/replica.ts";
import { test, uniqueName } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

const ns = uniqueName();
const web = deployment(ns, "web", `${ns}/shop:1`);
const till = deployment(ns, "till", `${ns}/till:2`);
const RBAC = "rbac.authorization.k8s.io";
const WEB = `/apis/apps/v1/namespaces/${ns}/deployments`;
let fleet: FleetKubectl;

/** The first cells of each line. */
function cells(output: string, count: number) {
  return output
    .trimEnd()
    .split("\n")
    .map((line) => line.split(/\s+/).slice(0, count).join(" "));
}

async function get(...args: string[]) {
  const { status, stdout, stderr } = await fleet.kubectl("get", ...args);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

/** One request to the gateway, with this token and no other. */
async function ask(token: string | undefined, path: string) {
  const { clusters } = JSON.parse(fleet.config);
  using client = clientWith(hub, {
    cluster: { "certificate-authority": undefined, ...clusters[0].cluster },
    user: { token },
  });
  return await client.request({ method: "GET", path, attempts: 1 });
}

async function tokenOf(client = hub.client) {
  return (await inventoryCredential(client)).token;
}

function binding(id: string, role: string, subject: object) {
  return object(`${RBAC}/v1`, id.includes("/") ? "RoleBinding" : "ClusterRoleBinding", id, {
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: role },
    subjects: [subject],
  });
}

function fileOf(text: string) {
  const file = scratchFile("credential");
  writeFileSync(file, text);
  return file;
}

beforeAll(async () => {
  await Promise.all([
    hub.apply(namespace(ns)),
    member1.apply(namespace(ns), web, service(ns)),
    member2.apply(namespace(ns), web, till),
  ]);
  const inventory = await openInventory(hub.client, {});
  const found = async (kind: string) =>
    (await inventory.search({ kind, namespace: ns })).rows.map((row) => `${row.stale} ${row.cells[0]}`);
  await eventually(async () => {
    for (const kind of ["deploy", "po"]) expect(await found(kind)).toEqual(Array(3).fill("false 1/1"));
    expect(await found("svc")).toHaveLength(1);
  });
  fleet = await fleetKubectl(["-o", "json"]);
});

afterAll(async () => {
  await Promise.all(members.flatMap((site) => [web, till, service(ns)].map((made) => site.delete(made))));
});

describe.concurrent("kubectl, with the printed kubeconfig", () => {
  test("lists the fleet's Pods in chunks, with a CLUSTER column and no stored token", async () => {
    const lines = (await get("pods", "-A", "-o", "wide", "--chunk-size=2")).split("\n");
    expect(lines[0]).toMatch(/^NAMESPACE +CLUSTER +NAME +READY +STATUS +RESTARTS +AGE +IP +NODE +IMAGES$/);
    expect(lines.filter((line) => line.startsWith(ns))).toEqual([
      expect.stringMatching(/ member-1 +web-\S+ +1\/1 +Running +0 .*shop:1$/),
      expect.stringMatching(/ member-2 +till-.*till:2$/),
      expect.stringMatching(/ member-2 +web-/),
    ]);
    expect(fleet.config).not.toContain(tokenIn(hub.cluster.kubeconfig));
  });

  test("selects by label and field, and says whose each object is", async () => {
    const selectors = ["-l", "app in (web,x),!gone", "--field-selector", "status.phase=Running"];
    const { items } = JSON.parse(await get("po", "-n", ns, ...selectors, "-o", "json", "--chunk-size=0"));
    expect(items).toMatchObject(
      members.map(({ name }) => ({
        kind: "Pod",
        metadata: { annotations: { "fleetward.dev/member": name } },
      })),
    );
  });

  test("gets all, and knows the kinds as read-only", async () => {
    expect(await get("all", "-n", ns, "-o", "name")).toMatch(
      /pod\/web-.*service\/web.*deployment.apps\/till/s,
    );
    const { stdout } = await fleet.kubectl("api-resources", "-o", "wide");
    expect(stdout).toMatch(/deployments +deploy +apps\/v1 +true +Deployment +get,list/);
  });

  test("gets by name, unless several members have that name", async () => {
    expect(await get("deploy", "till", "-n", ns, "-o", "yaml")).toContain("fleetward.dev/member: member-2");
    const { stderr } = await fleet.kubectl("get", "deploy", "web", "-n", ns);
    expect(stderr).toMatch(/Conflict.*several members \(member-1, member-2\)/);
    await expect(ask(await tokenOf(), `${WEB}/none`)).rejects.toMatchObject({ status: 404 });
  });

  test("reads one member, at the address that earlier kubeconfigs have", async () => {
    const server = `--server=https://${hub.agent.address}/v1/inventory/members/member-1`;
    expect(cells((await fleet.kubectl(server, "-n", ns, "get", "deploy", "web")).stdout, 3)).toEqual([
      "CLUSTER NAME READY",
      "member-1 web 1/1",
    ]);
  });

  test.for([
    ["delete", "deploy", "till"],
    ["get", "deploy", "--watch"],
    ["logs", "deploy/till"],
    ["exec", "deploy/till", "--", "true"],
  ])("is told that %s %s %s is not served", async (args) => {
    const { status, stderr } = await fleet.kubectl("-n", ns, ...args);
    expect([status, stderr]).toEqual([1, expect.stringContaining("inventory is read-only")]);
  });
});

describe.concurrent("search", () => {
  test("finds an image in every namespace", async () => {
    const output = await hub.cli("search", "Deployment.apps", "-A", "--image", `${ns}/shop`);
    expect(cells(output, 3)).toEqual(["CLUSTER NAMESPACE NAME", `member-1 ${ns} web`, `member-2 ${ns} web`]);
    expect(output).toContain(`${ns}/shop:1`);
  });

  test("narrows by member, name, label and field", async () => {
    const flags = [
      "--member=member-2",
      "--name=eb-",
      "-l",
      "app notin (x)",
      "--field-selector=spec.nodeName!=",
    ];
    expect(await hub.cli("search", "po", "-n", ns, ...flags, "-o", "name")).toMatch(
      new RegExp(`^member-2/${ns}/web-\\S+\n$`),
    );
  });

  test("goes on where a limit stopped it", async () => {
    const first = JSON.parse(await hub.cli("search", "deploy", "-n", ns, "--limit=2", "-o", "json"));
    expect(first.items).toMatchObject([{ metadata: { name: "web" } }, { metadata: { name: "till" } }]);
    const rest = await hub.cli("search", "deploy", "-n", ns, `--continue=${first.metadata.continue}`);
    expect(cells(rest, 2)).toEqual(["CLUSTER NAME", "member-2 web"]);
  });

  test.for([
    [{ kind: "gizmos" }, /no member shares a kind named "gizmos"/],
    [{ labelSelector: "a in (b" }, /label selector/],
    [{ fieldSelector: "a" }, /field selector/],
    [{ members: ["nobody"] }, /no member "nobody"/],
    [{ continue: "nonsense" }, /continue/],
  ] as const)("explains what is wrong with %j", async ([request, message]) => {
    const inventory = await openInventory(hub.client, {});
    await expect(inventory.search({ kind: "pods", ...request } as never)).rejects.toThrow(message);
  });

  test("sends no token to a server with another CA", async ({ onTestFinished }) => {
    const authority = await createAuthority("another hub", 3_600_000, Date.now());
    const shown: unknown[] = [];
    const server = createServer(authority, ({ headers }, response) => {
      shown.push(headers.authorization);
      response.end(authority.cert);
    });
    onTestFinished(() => void server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    await expect(openInventory(hub.client, { address })).rejects.toThrow(/another CA/);
    expect(shown).toEqual([undefined]);
  });
});

describe.concurrent("the hub's RBAC", () => {
  test("refuses a user with no right to the inventory", async () => {
    const kubeconfig = await hub.accountKubeconfig(ns, "stranger");
    const { token } = await inventoryCredential(hub.client, `${ns}/stranger`);
    await expect(ask(token, WEB)).rejects.toMatchObject({ status: 403, reason: "Forbidden" });
    const { status, stderr } = await fleetward(["search", "pods", `--kubeconfig=${kubeconfig}`]);
    expect([status, stderr]).toEqual([
      1,
      expect.stringContaining(`ask for the ClusterRole ${INVENTORY_READER}`),
    ]);
  });

  test("keeps a user within their namespace", async ({ onTestFinished }) => {
    const client = connectKube({
      kubeconfig: await hub.accountKubeconfig(ns, "tenant", "fleetward-inventory-finder"),
    });
    onTestFinished(() => client.close());
    const tenant = { kind: "ServiceAccount", namespace: ns, name: "tenant" };
    await hub.apply(binding(`${ns}/tenant`, "fleetward-inventory-objects", tenant));
    const inventory = await eventually(() => openInventory(client, {}));
    await eventually(async () =>
      expect((await inventory.search({ kind: "po", namespace: ns })).rows).toHaveLength(3),
    );
    for (const request of [
      { kind: "po" },
      { kind: "po", namespace: "default" },
      { kind: "nodes", namespace: ns },
    ])
      await expect(inventory.search(request)).rejects.toThrow(/cannot list/);
    await expect(inventoryCredential(client, `${ns}/default`)).rejects.toThrow(/may not create a token/);
    await expect(ask(await tokenOf(client), `/api/v1/namespaces/${ns}/nodes`)).rejects.toMatchObject({
      status: 404,
    });
  });

  test("gives nothing for a member's key, a join token, a token of the API server or none", async ({
    onTestFinished,
  }) => {
    const identity = await member1.get(secret(MEMBER_NAMESPACE, "fleetward-member-identity"));
    const jwt = await signAssertion(
      secretValue(identity, "key")!,
      "member-1",
      (await findHubInfo(hub.client)).hubId,
      Date.now(),
    );
    const joinToken = (await hub.cli("token", "create", "--name=eu-1")).trim();
    onTestFinished(async () => {
      await hub.cli("token", "revoke", decodeToken(joinToken).id);
    });
    for (const token of [jwt, joinToken, tokenIn(hub.cluster.kubeconfig), undefined])
      for (const path of [WEB, "/apis", "/members/member-1/api/v1/pods"])
        await expect(ask(token, path)).rejects.toMatchObject({ status: 401, reason: "Unauthorized" });
  });

  test("admits a user of a client certificate, with the rights of their group and no more", async ({
    onTestFinished,
  }) => {
    const lifetimeMs = 3_600_000;
    const authority = await createAuthority("clients", lifetimeMs, Date.now());
    const { cert, key } = await issueCertificate(
      authority,
      {
        commonName: ns,
        organizations: [ns],
        lifetimeMs,
      },
      Date.now(),
    );
    const group = { apiGroup: RBAC, kind: "Group", name: ns };
    const grant = binding(`${ns}-certificate`, "fleetward-inventory-finder", group);
    await hub.apply(grant, binding(`${ns}/certificate`, "fleetward-inventory-objects", group));
    onTestFinished(async () => {
      await hub.delete(grant);
    });
    await using replica = await startReplica(hub, [`--client-ca-file=${fileOf(authority.cert)}`]);
    const user = { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) };
    const reader = await fleetKubectl([], {
      as: kubeconfigWith(hub, { cluster: { server: replica.server }, user }),
    });
    expect((await reader.kubectl("get", "svc", "-n", ns, "-o", "name")).stdout).toBe("service/web\n");
    expect((await reader.kubectl("get", "svc", "-A")).stderr).toContain(`user "${ns}" cannot list`);
  });

  test("admits a user of OIDC with 200 groups, and tells one with far more what to do", async ({
    onTestFinished,
  }) => {
    const groups = Array.from({ length: 300 }, (_, i) => `${ns}-${i}-`.padEnd(40, "x"));
    const grant = binding(`${ns}-oidc`, INVENTORY_READER, {
      apiGroup: RBAC,
      kind: "Group",
      name: groups[199],
    });
    await hub.apply(grant);
    onTestFinished(async () => {
      await hub.delete(grant);
    });
    using issuer = await startIssuer();
    await using replica = await startReplica(hub, issuer.flags);
    const signedIn = (count: number) => ({
      cluster: { server: replica.server },
      user: { token: issuer.idToken("olga", groups.slice(0, count)) },
    });
    using crowded = clientWith(hub, signedIn(300));
    await eventually(() => expect(inventoryCredential(crowded)).rejects.toThrow(/groups.*--service-account/));
    const reader = await fleetKubectl([], { as: kubeconfigWith(hub, signedIn(200)) });
    expect((await reader.kubectl("get", "svc", "-n", ns, "-o", "name")).stdout).toBe("service/web\n");
  });

  test("is spared a run of bad tokens, while known readers and other addresses go on", async () => {
    const access = new Access({ kube: hub.client, clock: systemClock }, HUB_NAMESPACE);
    const good = `Bearer ${await tokenOf()}`;
    const badlySigned = () => good.replace(/[^.]+$/, uniqueName());
    const outcome = (header: string, from = "here") =>
      access.authenticate(header, from).then(
        () => 200,
        ({ code }) => code,
      );
    expect(await outcome(good)).toBe(200);
    await eventually(async () => {
      await Promise.all(Array.from({ length: 30 }, () => outcome(badlySigned())));
      expect(await outcome(badlySigned())).toBe(429);
    });
    expect([await outcome(good), await outcome(badlySigned(), "there")]).toEqual([200, 401]);
  });
});
