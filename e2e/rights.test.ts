import { gzipSync } from "node:zlib";
import { openInventory } from "@fleetward/cli/inventory/client";
import { compareInputs } from "@fleetward/cli/status/read";
import { approvalBy } from "@fleetward/shared/api/approvals";
import { HUB_NAMESPACE, MEMBER_NAMESPACE } from "@fleetward/shared/api/names";
import { PLACEMENTS } from "@fleetward/shared/api/placement";
import { packManifests } from "@fleetward/shared/envelope/pack";
import { ownUsername } from "@fleetward/shared/kube/cluster-facts";
import { describe, expect } from "vitest";
import { Api } from "./harness/api.ts";
import { fleetward, hub, member1 } from "./harness/fleet.ts";
import {
  bindingOf,
  clusterPlacement,
  clusterRoleBinding,
  configMap,
  deployment,
  envelopeOf,
  memberCluster,
  namespace,
  object,
  placement,
  secret,
  service,
  widgetCrd,
  withMetadata,
} from "./harness/objects.ts";
import { fleetRule, impose } from "./harness/overriding.ts";
import { statusSays } from "./harness/reports.ts";
import { ScriptedMember } from "./harness/scripted-member.ts";
import { place, ready } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { bind, lacks, userWith } from "./harness/users.ts";
import { eventually } from "./harness/waiting.ts";

const WRITE = "get,list,create,update,patch,delete";
const DRY = { dryRun: true };
const ADMIN_RIGHT = "create clusterplacements.fleetward.dev";

const pack = (ns, objects, scope?) =>
  packManifests(
    { name: "app", namespace: ns },
    objects.map((item) => ({ object: item, where: () => "" })),
    scope,
  );
const listing = (kinds, envelope) =>
  withMetadata(envelope, { annotations: { "fleetward.dev/kinds": kinds } });
const override = (id, target, entry = { images: [{ tag: "2" }] }) =>
  object("fleetward.dev/v1", id.includes("/") ? "Override" : "ClusterOverride", id, {
    spec: { placement: target, entries: [entry] },
  });

describe.concurrent("a writer of ConfigMaps", () => {
  test("changes the ConfigMaps that a placement selects, and gets nothing else from an envelope", async ({
    ns,
  }) => {
    const user = await userWith(ns, `${WRITE} configmaps`);
    const app = clusterPlacement(ns, { resources: [{ kind: "ConfigMap", namespace: ns }] });
    await user.apply(configMap(ns), envelopeOf(ns, "own", configMap(ns, "inner")));
    await place(app);
    await member1.uids(configMap(ns), configMap(ns, "inner"));

    const admin = clusterRoleBinding("cluster-admin", ns, "me");
    const gzipped = { ...envelopeOf(ns, "e"), binaryData: { a: gzipSync("").toString("base64") } };
    await lacks(`create *.* in namespace ${ns}`, user.apply(envelopeOf(ns, "e", admin)));
    await lacks("create *.*", user.apply(gzipped));
    await lacks("create deployments.apps", user.apply(envelopeOf(ns, "e", deployment(ns))));
    await lacks("create policies.example.com", user.apply(listing("ConfigMap, Policy.example.com", gzipped)));
    await lacks("create secrets", user.apply(pack(ns, [secret(ns, "s")]).at(-1)));
    await lacks(ADMIN_RIGHT, user.apply(...pack(ns, [admin])));

    await user.apply(
      listing("ConfigMap", envelopeOf(ns, "e", admin, deployment(ns), configMap("default", ns))),
    );
    await statusSays(
      app,
      ["NotAllowed", "ClusterRoleBinding", "fleetward.dev/cluster-wide"],
      ["NotAllowed", "ConfigMap default/", "fleetward.dev/cluster-wide"],
      ["NotAllowed", "Deployment", "add Deployment.apps"],
    );
    for (const item of [admin, deployment(ns), configMap("default", ns)])
      expect(await member1.find(item)).toBeUndefined();
  });

  test("writes and rewrites an envelope of nearly a megabyte", async ({ ns }) => {
    const user = await userWith(ns, `${WRITE} configmaps`);
    for (const letter of "ab")
      await user.apply(envelopeOf(ns, "e", configMap(ns, "large", { value: letter.repeat(1_040_000) })));
  });

  test("cannot turn a ConfigMap into an envelope of other kinds", async ({ ns }) => {
    const user = await userWith(ns, `${WRITE} configmaps`);
    const envelope = envelopeOf(ns, "e", service(ns));
    await user.apply(withMetadata(envelope, { labels: {} }));
    await lacks("create services", user.patch(envelope, { metadata: { labels: envelope.metadata.labels } }));
  });

  test.for([
    ["cluster", ADMIN_RIGHT],
    ["namespace", "create deployments.apps"],
  ])("cannot edit, unlabel or delete another's pack of scope %s", async ([scope, right], { ns }) => {
    const user = await userWith(ns, `${WRITE},deletecollection configmaps,secrets`);
    const parts = pack(ns, [deployment(ns), secret(ns, "s")], scope);
    await hub.apply(...parts);
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "none", uid: "none" }];
    for (const part of parts) {
      await lacks(right, user.patch(part, { data: { more: "eA==" } }));
      await lacks(right, user.patch(part, { metadata: { labels: null, annotations: null } }));
      await lacks(right, user.patch(part, { metadata: { ownerReferences } }));
      await lacks(right, user.delete(part));
      await user.patch(part, {});
    }
  });
});

describe.concurrent("a writer of Placements", () => {
  const blind = (ns) =>
    userWith(ns, `${WRITE} placements.fleetward.dev,configmaps,deployments.apps,endpoints`);

  test("needs to read each kind that an entry can send", async ({ ns }) => {
    const user = await blind(ns);
    const write = (spec, ...resources) => user.create(placement(ns, { ...spec, resources }), DRY);
    const alone = { dependencies: false };
    await write(
      alone,
      { kind: "Deployment" },
      { kind: "ConfigMap" },
      { apiVersion: "v1", kind: "Endpoints" },
    );
    for (const [right, spec, entry] of [
      [`list secrets in namespace ${ns}`, alone, { kind: "Secret", name: "private" }],
      ["list *.*", alone, { kind: "*" }],
      ["list *.*", alone, { name: "private" }],
      ["list *.apps", alone, { apiVersion: "apps/v1", labelSelector: { matchLabels: { a: "b" } } }],
      ["list ingresses.networking.k8s.io", alone, { kind: "Ingress" }],
      ["list gateways.example.com", alone, { apiVersion: "example.com/v1", kind: "Gateway" }],
      ["list laters.*", alone, { kind: "Later" }],
      ["list secrets", {}, { kind: "Deployment" }],
      ["list secrets", {}, { kind: "ConfigMap" }],
    ])
      await lacks(right, write(spec, { kind: "Endpoints" }, entry));
  });

  test("is checked for 500 entries, and for no more than 20 kinds", async ({ ns }) => {
    const user = await userWith(ns, `${WRITE} placements.fleetward.dev`, "list *.example.com", "edit");
    const entries = (count, make) => ({ resources: Array.from({ length: count }, (_, i) => make(i)) });
    const custom = (i) => ({ apiVersion: "example.com/v1", kind: `Kind${i}` });
    await user.create(
      placement(
        ns,
        entries(500, (i) => ({ kind: "Deployment", name: `d${i}` })),
      ),
      DRY,
    );
    await user.create(
      placement(
        ns,
        entries(500, (i) => custom(i % 20)),
      ),
      DRY,
    );
    await lacks("list *.* to name more than 20", user.create(placement(ns, entries(21, custom)), DRY));
  });

  test("is checked for a kind that is installed later", async ({ ns, onTestFinished }) => {
    const crd = widgetCrd(`${ns}.example`);
    crd.spec.names.kind = `Odd${ns.slice(4)}`;
    const user = await userWith(ns, `${WRITE} placements.fleetward.dev,widgets.${ns}.example`);
    const write = () => user.create(placement(ns, { resources: [{ kind: crd.spec.names.kind }] }), DRY);
    await lacks("list odd", write());
    await hub.apply(crd);
    onTestFinished(async () => {
      await hub.delete(crd);
    });
    await eventually(write);
  });

  test("cannot redirect, narrow or undo one that sends what they may not read", async ({ ns }) => {
    const user = await blind(ns);
    const app = placement(ns, { resources: [{ kind: "Secret" }] });
    await hub.apply(app);
    const narrower = { resources: [{ kind: "ConfigMap" }], dependencies: false };
    await lacks("list secrets", user.patch(app, { spec: { clusters: { names: ["*"] } } }));
    await lacks("list secrets", user.patch(app, { spec: narrower }));
    await user.patch(app, { metadata: { labels: { team: "shop" } } });
    await hub.patch(app, { spec: narrower });
    await bind(user, ns, "fleetward-approver");
    const approval = approvalBy(await ownUsername(user.client), "Withheld", "1@a");
    for (const annotations of [
      { "fleetward.dev/undo": "1@a" },
      approval,
      { "fleetward.dev/override-record": "1@a" },
    ])
      await eventually(() => lacks("list secrets", user.patch(app, { metadata: { annotations } })));
  });

  test("cannot open a member's namespace with apply.existing, nor take an opened one elsewhere", async ({
    ns,
  }) => {
    const user = await userWith(ns, "* *.*");
    for (const existing of ["Share", "AdoptIfSame", "Adopt"])
      await lacks(ADMIN_RIGHT, user.create(placement(ns, { apply: { existing } }), DRY));
    const app = placement(ns, { apply: { existing: "Share" } });
    await hub.apply(app);
    await user.patch(app, { spec: { resources: [{ kind: "Secret" }] } });
    await lacks(ADMIN_RIGHT, user.patch(app, { spec: { clusters: { names: ["*"] } } }));
    await lacks(ADMIN_RIGHT, user.patch(app, { spec: { apply: { existing: "Adopt" } } }));
    await user.patch(app, { spec: { apply: null } });
  });
});

describe.concurrent("a writer of Overrides", () => {
  test("needs to update the placement, also to move or delete one", async ({ ns }) => {
    const user = await userWith(ns, `${WRITE} overrides.fleetward.dev`);
    const right = `update placements.fleetward.dev app in namespace ${ns}`;
    const others = override(`${ns}/others`, "app");
    await hub.apply(others);
    await lacks(right, user.apply(override(`${ns}/mine`, "app")));
    await lacks("update placements", user.patch(others, { spec: { placement: "elsewhere" } }));
    await lacks(right, user.delete(others));
  });

  test("needs to read Secrets to omit, merge or patch", async ({ ns }) => {
    const user = await userWith(ns, `${WRITE} overrides.fleetward.dev,placements.fleetward.dev`);
    const write = (entry) => user.create(override(`${ns}/mine`, "app", entry), DRY);
    await write({ replicas: 2 });
    await lacks("list secrets", write({ target: { kind: "Job" }, merge: { spec: {} } }));
    await lacks("list secrets", write({ omit: false }));
    await lacks(
      "list secrets",
      write({ target: { name: "a" }, patches: [{ op: "test", path: "/data", value: {} }] }),
    );
  });

  test("needs the same for a ClusterOverride", async ({ ns }) => {
    const user = await userWith("", `${WRITE} clusteroverrides.fleetward.dev`);
    await lacks("update clusterplacements.fleetward.dev app:", user.create(override(ns, "app"), DRY));
    await lacks(
      `update placements.fleetward.dev app in namespace ${ns}`,
      user.create(override(ns, `${ns}/app`), DRY),
    );
  });
});

describe.concurrent("a ClusterOverride that selects placements", () => {
  const RULES = `${WRITE} clusteroverrides.fleetward.dev`;
  const MIRROR = { images: [{ registry: "mirror.example.com" }] };
  const byLabel = (key) => ({ labelSelector: { matchLabels: { [key]: "yes" } } });

  test("takes the right to update every placement, to write, narrow or delete", async ({
    ns,
    onTestFinished,
  }) => {
    const rule = await impose(fleetRule(ns, { names: [`${ns}/*`] }, [MIRROR]), onTestFinished);
    const user = await userWith("", RULES, "update clusterplacements.fleetward.dev");
    await bind(user, ns, "fleetward-tenant");
    const right = "update placements.fleetward.dev in the whole cluster";
    await eventually(() => user.create(override(`${ns}-one`, `${ns}/app`), DRY));
    await lacks(right, user.create(fleetRule(`${ns}-all`, {}, [MIRROR]), DRY));
    await lacks(right, user.patch(rule, { spec: { placements: null, placement: `${ns}/app` } }));
    await lacks(right, user.delete(rule));

    const other = await userWith("", RULES, "update placements.fleetward.dev");
    await lacks("update clusterplacements.fleetward.dev in the whole cluster", other.delete(rule));
  });

  test("takes the right to read everywhere what it may send", async ({ ns }) => {
    const user = await userWith("", RULES, "update placements.fleetward.dev,clusterplacements.fleetward.dev");
    await bind(user, ns, "fleetward-tenant");
    const write = (entry) => user.create(fleetRule(ns, { names: [`${ns}/*`] }, [entry]), DRY);
    await write(MIRROR);
    await lacks("list secrets:", write({ omit: false }));
    await lacks("list secrets:", write({ merge: { spec: {} } }));
  });

  test("is not joined or left, if it chooses Secrets, by a labeller who may not read them", async ({
    ns,
    onTestFinished,
  }) => {
    const [hiding, mirroring] = [`${ns}-hide`, `${ns}-mirror`];
    const app = withMetadata(placement(ns), { labels: { [hiding]: "yes" } });
    await hub.apply(app);
    await impose(fleetRule(mirroring, byLabel(mirroring), [MIRROR]), onTestFinished);
    await impose(
      fleetRule(hiding, byLabel(hiding), [{ target: { kind: "Secret" }, omit: true }]),
      onTestFinished,
    );
    const [labeller, tenant] = [
      await userWith(ns, `${WRITE} placements.fleetward.dev`),
      await userWith(ns, "fleetward-tenant"),
    ];
    const label = (user, labels) =>
      user.client.patch(PLACEMENTS, app.metadata, { metadata: { labels } }, { manager: "e2e-edit", ...DRY });
    await eventually(() => lacks("list secrets to change this label", label(labeller, { [hiding]: null })));
    await label(labeller, { [mirroring]: "yes", other: "yes" });
    await label(tenant, { [hiding]: null });
    await hub.patch(app, { metadata: { labels: null } });
    await lacks("list secrets to change this label", label(labeller, { [hiding]: "yes" }));
  });

  test("changes a tenant's objects, who cannot read it and still learns that an edit is pending", async ({
    ns,
    onTestFinished,
  }) => {
    const pulling = { spec: { template: { spec: { imagePullSecrets: [{ name: "pull" }] } } } };
    const entries = [MIRROR, { target: { kind: "Deployment" }, merge: pulling }];
    const rule = await impose(fleetRule(ns, { names: [`${ns}/*`] }, entries), onTestFinished);
    const tenant = await userWith(ns, "edit", "fleetward-tenant");
    const app = placement(ns, { resources: [{ kind: "Deployment" }, { kind: "ConfigMap" }] });
    await tenant.apply(secret(ns, "pull"), configMap(ns), deployment(ns), app);
    const asTenant = (...args) => fleetward([...args, "app", "-n", ns, `--kubeconfig=${tenant.kubeconfig}`]);
    expect(await asTenant("status", "--wait")).toMatchObject({ status: 0 });
    expect(JSON.stringify(await member1.get(deployment(ns)))).toContain("mirror.example.com/library/shop:1");
    await member1.sees(secret(ns, "pull"));
    await hub.sees(rule, { status: { placements: 1 } });
    await expect(tenant.get(rule)).rejects.toMatchObject({ status: 403 });

    const described = await hub.get(app);
    await tenant.apply(configMap(ns, "settings", { value: "2" }));
    const outdated = await compareInputs(tenant.client, [described]);
    expect([...outdated.values()]).toEqual([expect.stringMatching(/latest change to ConfigMap$/)]);
  });
});

describe.concurrent("the chart's roles", () => {
  test("let a tenant place, pack, override and follow all of a namespace, and no more", async ({ ns }) => {
    const user = await userWith(ns, "edit", "fleetward-tenant");
    const app = placement(ns, { resources: [{ kind: "*" }] });
    const packed = pack(ns, [deployment(ns), secret(ns, "login")]);
    await user.apply(...packed, envelopeOf(ns, "e", service(ns)), override(`${ns}/tag`, "app"), app);
    const waited = await fleetward(["status", "app", "-n", ns, "--wait", `--kubeconfig=${user.kubeconfig}`]);
    expect(waited).toMatchObject({ status: 0 });
    await member1.uids(service(ns), secret(ns, "login"));
    expect(JSON.stringify(await member1.get(deployment(ns)))).toContain("shop:2");

    const forged = { ...bindingOf(app, "other"), spec: (await user.get(bindingOf(app))).spec };
    for (const item of [forged, placement("default"), clusterPlacement(ns, app.spec)])
      await expect(user.create(item, DRY)).rejects.toMatchObject({ status: 403 });
    for (const item of packed.toReversed()) await user.delete(item);
  });

  test("give a tenant no view of the members' objects, which takes the inventory's role", async ({ ns }) => {
    const finder = await userWith("", "fleetward-inventory-finder");
    const search = () => fleetward(["search", "pods", "-n", ns, `--kubeconfig=${finder.kubeconfig}`]);
    await bind(finder, ns, "fleetward-tenant");
    await eventually(async () => expect((await search()).stderr).toMatch(/cannot get .*pods/));
    await bind(finder, ns, "fleetward-inventory-objects");
    // The hub remembers its refusal for some seconds, and running the command all that time would keep a core busy.
    const inventory = await openInventory(finder.client, {});
    await eventually(() => inventory.search({ kind: "pods", namespace: ns }));
    await eventually(async () => expect(await search()).toMatchObject({ status: 0 }));
  });

  test("let a viewer follow a placement, and neither change it nor read a Secret", async ({ ns }) => {
    const user = await userWith(ns, "fleetward-tenant-viewer");
    const app = await place(placement(ns, { resources: [{ kind: "Secret" }] }), secret(ns, "login"));
    const shown = await fleetward(["status", "app", "-n", ns, `--kubeconfig=${user.kubeconfig}`]);
    expect(shown).toMatchObject({ status: 0, stdout: expect.stringContaining("member-1") });
    await expect(user.patch(app, { spec: { dependencies: false } })).rejects.toMatchObject({ status: 403 });
    await expect(user.get(secret(ns, "login"))).rejects.toMatchObject({ status: 403 });
  });
});

test.concurrent("a writer of ClusterPlacements has anything placed, but sends only hub objects that they read", async ({
  ns,
}) => {
  const user = await userWith("", `${WRITE} clusterplacements.fleetward.dev`);
  await bind(user, ns, "edit");
  const binding = clusterRoleBinding("view", ns, "reader");
  await eventually(() => user.apply(...pack(ns, [binding])));
  const from = (where) =>
    clusterPlacement(ns, { resources: [{ kind: "ConfigMap", namespace: where }], dependencies: false });
  await lacks("list configmaps in namespace default", user.apply(from("default")));
  await lacks("list configmaps in all namespaces", user.apply(from(`${ns}*`)));
  await user.apply(from(ns));
  await ready(from(ns));
  await member1.get(binding);
});

test.concurrent("a labeller of MemberClusters decides which placements pick a member", async ({
  ns,
  onTestFinished,
}) => {
  const user = await userWith("", "patch memberclusters.fleetward.dev");
  const label = (value) => user.patch(memberCluster("member-1"), { metadata: { labels: { [ns]: value } } });
  await hub.apply(
    configMap(ns),
    placement(ns, { clusters: { labelSelector: { matchLabels: { [ns]: "yes" } } } }),
  );
  await label("yes");
  onTestFinished(async () => {
    await label(null);
  });
  await member1.sees(configMap(ns));
});

test.concurrent("an editor of the hub agent's namespace holds the CA's key, and admits members", async () => {
  const user = await userWith(HUB_NAMESPACE, "edit");
  expect((await user.get(secret(HUB_NAMESPACE, "fleetward-hub-identity"))).data).toHaveProperty(["ca.key"]);
  const flags = ["--name", user.name, "--label", "chosen=yes", `--kubeconfig=${user.kubeconfig}`];
  const { stdout } = await fleetward(["token", "create", ...flags]);
  await using member = await ScriptedMember.join(stdout.trim(), user.name);
  await hub.sees(memberCluster(member.name), { metadata: { labels: { chosen: "yes" } } });
});

test.concurrent("an editor of a member agent's namespace holds its key, and can act as the agent", async ({
  ns,
}) => {
  const user = new Api(ns, await member1.accountKubeconfig("default", ns));
  await bind(user, MEMBER_NAMESPACE, "edit", member1);
  await user.sees(secret(MEMBER_NAMESPACE, "fleetward-member-identity"));
  const path = `/api/v1/namespaces/${MEMBER_NAMESPACE}/serviceaccounts/fleetward-member/token`;
  expect(await user.client.request({ method: "POST", path, body: "{}" })).toHaveProperty("status.token");
});

test("the guards on rights do not hold up the deletion of a namespace", async ({ ns }) => {
  const doomed = `${ns}-doomed`;
  await hub.apply(
    namespace(doomed),
    ...pack(doomed, [secret(doomed, "s")], "cluster"),
    override(`${doomed}/o`, "app"),
  );
  await hub.delete(namespace(doomed));
  await hub.loses(namespace(doomed));
});
