import { X509Certificate } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { API_VERSION, LABEL } from "@fleetward/shared/api/names";
import { readManifests } from "@fleetward/shared/manifests/read";
import { afterAll, beforeAll, describe, expect } from "vitest";
import { SHOP, startChartServers, type ChartServers } from "./harness/chart-servers.ts";
import { hub, member1, member2, members, scratchFile } from "./harness/fleet.ts";
import {
  clusterPlacement,
  configMap,
  deployment,
  object,
  placement,
  secret,
  widgetCrd,
  withMetadata,
} from "./harness/objects.ts";
import { only, override, clusterOverride, impose } from "./harness/overriding.ts";
import { naming, statusSays } from "./harness/reports.ts";
import { place, ready, restoreFleet } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { lacks, userWith } from "./harness/users.ts";
import { eventually } from "./harness/waiting.ts";

let servers: ChartServers;
let archive: string;

beforeAll(async () => {
  servers = await startChartServers();
  archive = await servers.publish(SHOP, "1.0.0");
  await servers.publish(SHOP, "2.0.0");
  await hub.agent.install({ charts: { repositories: [servers.oci, servers.repository] } });
  await hub.restartAgent();
  await restoreFleet();
});

afterAll(() => servers.close());

const BOTH = { names: ["member-?"] };
const fromRegistry = (version = "1.0.0") => ({ oci: `${servers.oci}/shop`, version });
const fromRepository = (version = "1.0.0") => ({ repository: servers.repository, name: "shop", version });
const wide = (one) => withMetadata(one, { labels: { [LABEL.clusterWide]: "true" } });
const keyOf = async (site, ns, name, key) => atob((await site.get(secret(ns, name))).data[key]);

function chart(ns, spec = {}) {
  return object(API_VERSION, "Chart", `${ns}/shop`, {
    spec: { source: fromRegistry(), credentials: "registry", ...spec },
  });
}

function everywhere(ns, spec = {}) {
  return clusterPlacement(ns, {
    resources: [{ kind: "Chart", namespace: ns }],
    clusters: BOTH,
    apply: { existing: "Adopt" },
    ...spec,
  });
}

/** Has Helm install the chart on a member, and gives what it installed. */
async function helmInstall(site, ns, values) {
  await site.cluster.helm(["install", "shop", archive, "-n", ns, "--create-namespace", "--values=-"], {
    input: JSON.stringify(values),
  });
  return site.cluster.helm(["get", "manifest", "shop", "-n", ns]);
}

/** An object as its member stores it, without its tools' marks and the text of what is generated. */
async function stored(site, ns, written) {
  const { metadata, status: _status, ...rest } = await site.get(withMetadata(written, { namespace: ns }));
  const data =
    written.kind === "Secret"
      ? Object.entries(rest.data).map(([key, text]) => [key, key.includes(".") || text.length])
      : rest.data;
  return JSON.parse(
    JSON.stringify({ ...rest, data, name: metadata.name })
      .replaceAll(ns, "NS")
      .replace(/"checksum":"\w+"/, '"checksum":""'),
  );
}

test("each member gets what helm install gives it", async ({ ns }) => {
  const [twin, values] = [`${ns}-helm`, { replicas: 2, limits: null }];
  await member2.apply(widgetCrd(`${ns}.example.com`), widgetCrd(`${twin}.example.com`));
  const own = { host: "{{cluster.name}}.example.com" };
  await impose(
    clusterOverride(ns, ns, [
      { values: own },
      { clusters: only(member2), values: { db: { enabled: false } } },
    ]),
  );
  const by = await place(everywhere(ns), servers.credentials(ns), wide(chart(ns, { values })));
  await member2.sees(configMap(ns, "shop"), { data: { hasWidgets: "true" } });
  await ready(by);
  for (const site of members) {
    const text = await helmInstall(site, twin, {
      ...values,
      host: `${site.name}.example.com`,
      db: { enabled: site === member1 },
    });
    const installed = readManifests(Buffer.from(text), "Helm");
    for (const one of installed) expect(await stored(site, ns, one)).toEqual(await stored(site, twin, one));
    const rendered = JSON.parse(
      await hub.cli("render", ...naming(by), "--member", site.name, "-o", "json"),
    ).items;
    const names = (objects) => objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`).sort();
    expect(names(rendered)).toEqual(
      names([...installed, object("v1", "CustomResourceDefinition", "baskets.shop.example.com")]),
    );
  }
  expect(await member2.find(secret(ns, "shop-db"))).toBeUndefined();
  expect(await member1.find(object("v1", "Pod", `${ns}/shop-test`))).toBeUndefined();
});

test("generated values outlast a restart, new values and an upgrade, and a moved tag changes nothing", async ({
  ns,
}) => {
  const moved = scratchFile("shop");
  cpSync(SHOP, moved, { recursive: true });
  await servers.publish(moved, "1.5.0");
  const at = (version, values = {}) => wide(chart(ns, { source: fromRepository(version), values }));
  const by = await place(everywhere(ns), servers.credentials(ns), at("1.5.0"));
  const generated = () =>
    Promise.all(
      [
        ["shop-db", "password"],
        ["shop-session", "key"],
        ["shop-tls", "ca.crt"],
      ].map(([name, key]) => keyOf(member1, ns, name, key)),
    );
  const [first, certificate] = [await generated(), await keyOf(member1, ns, "shop-tls", "tls.crt")];
  const { digest } = (await hub.get(at("1.5.0"))).status;

  writeFileSync(
    join(moved, "values.yaml"),
    readFileSync(join(moved, "values.yaml"), "utf8").replace("hello", "moved"),
  );
  await servers.publish(moved, "1.5.0");
  const [writes, asked] = [member1.recordWrites(), servers.requests.length];
  await hub.restartAgent();
  await restoreFleet();
  await ready(by);
  expect(writes().filter(({ uri }) => uri.includes(`/${ns}/`))).toEqual([]);
  expect(servers.requests).toHaveLength(asked);
  expect((await hub.get(at("1.5.0"))).status.digest).toBe(digest);

  await hub.apply(at("2.0.0"));
  await member1.sees(configMap(ns, "shop"), { data: { chart: "2.0.0" } });
  await member1.sees(secret(ns, "shop-cookie"));
  expect(await generated()).toEqual(first);
  expect(await keyOf(member1, ns, "shop-tls", "tls.crt")).toBe(certificate);
  expect(await keyOf(member1, ns, "shop-cookie", "key")).not.toBe(first[1]);

  const checksum = async () =>
    (await member1.get(deployment(ns, "shop"))).spec.template.metadata.annotations.checksum;
  const before = await checksum();
  await hub.apply(at("2.0.0", { host: "new.example.com" }));
  await eventually(async () => {
    expect(await keyOf(member1, ns, "shop-session", "url")).toBe(`redis://:${first[1]}@new.example.com`);
    expect(await checksum()).not.toBe(before);
    expect(new X509Certificate(await keyOf(member1, ns, "shop-tls", "tls.crt")).subject).toBe(
      "CN=new.example.com",
    );
  });
  expect(await generated()).toEqual(first);
  expect(
    new X509Certificate(await keyOf(member1, ns, "shop-tls", "tls.crt")).verify(
      new X509Certificate(first[2]).publicKey,
    ),
  ).toBe(true);
});

test("releases that Helm installed are taken over with their own passwords, and no pod restarts", async ({
  ns,
}) => {
  const manifests = await Promise.all(
    members.map(async (site) => [site.name, await helmInstall(site, ns, {})]),
  );
  const state = (site) =>
    Promise.all([
      site.get(deployment(ns, "shop")).then(({ metadata, spec }) => [metadata.uid, spec]),
      ...["db", "session", "tls"].map(async (name) => (await site.get(secret(ns, `shop-${name}`))).data),
    ]);
  const before = await Promise.all(members.map(state));
  const installed = wide(secret(ns, "shop-installed", Object.fromEntries(manifests)));
  await place(
    everywhere(ns),
    servers.credentials(ns),
    installed,
    wide(chart(ns, { installed: "shop-installed" })),
  );
  expect(await Promise.all(members.map(state))).toEqual(before);
  expect(before[0][1]).not.toEqual(before[1][1]);

  await member1.delete(secret(ns, "sh.helm.release.v1.shop.v1"));
  expect(await member1.cluster.helm(["list", "--short", "-n", ns])).toBe("");
  await hub.apply(wide(chart(ns, { source: fromRegistry("2.0.0"), installed: "shop-installed" })));
  await member1.sees(deployment(ns, "shop"), {
    spec: { template: { spec: { containers: [{ image: "shop:2.0.0" }] } } },
  });
  expect((await state(member1)).slice(1)).toEqual(before[0].slice(1));

  await hub.apply(wide(chart(ns, { installed: "shop-installed", values: { host: "new.example.com" } })));
  await eventually(async () => {
    const [leaf, ca] = await Promise.all(
      ["tls.crt", "ca.crt"].map(
        async (key) => new X509Certificate(await keyOf(member1, ns, "shop-tls", key)),
      ),
    );
    expect([leaf.subject, leaf.verify(ca.publicKey)]).toEqual(["CN=new.example.com", true]);
  });
  expect((await state(member1))[1]).toEqual(before[0][1]);
});

test("a chart's migration runs on each member before its upgrade, and a broken one holds only its member", async ({
  ns,
}) => {
  const at = (version, migrate) => wide(chart(ns, { source: fromRegistry(version), values: { migrate } }));
  const runs = (image) => ({ spec: { template: { spec: { containers: [{ image }] } } } });
  const migration = object("batch/v1", "Job", `${ns}/shop-migrate`);
  const own = clusterOverride(ns, ns, [{ clusters: only(member2), values: { migrate: "broken" } }]);
  await impose(own);
  const by = await place(everywhere(ns), servers.credentials(ns), at("1.0.0", "task:1"));
  for (const site of members) expect(await site.find(migration)).toBeUndefined();

  await hub.apply(at("2.0.0", "task:2"));
  await member1.sees(deployment(ns, "shop"), runs("shop:2.0.0"));
  expect(await member1.get(migration)).toMatchObject({ ...runs("task:2"), status: { succeeded: 1 } });
  await statusSays(by, ["Unhealthy", `Job ${ns}/shop-migrate`, "image"]);
  expect(await member2.get(deployment(ns, "shop"))).toMatchObject(runs("shop:1.0.0"));

  await hub.delete(own);
  await member2.sees(deployment(ns, "shop"), runs("shop:2.0.0"));
  expect(await member2.get(migration)).toMatchObject({ ...runs("task:2"), status: { succeeded: 1 } });
  await ready(by);
});

test("diff shows what a new version would change, without Secrets' data", async ({ ns }) => {
  await place(everywhere(ns), servers.credentials(ns), wide(chart(ns)));
  const file = scratchFile("chart.json");
  writeFileSync(file, JSON.stringify(wide(chart(ns, { source: fromRegistry("2.0.0") }))));
  const { status, stdout, stderr } = await hub.tryCli("diff", "-f", file);
  expect(status, stderr).toBe(1);
  expect(stdout).toMatch(/\+.*image: shop:2\.0\.0/);
  expect(stdout).toContain(`add Secret ${ns}/shop-cookie`);
  expect(stdout).not.toMatch(/shop-(db|session|tls)|redis/);
});

describe.concurrent("a Chart that cannot be used says why", () => {
  const says = async (ns, text, ...objects) => {
    await hub.apply(...objects, placement(ns, { resources: [{ kind: "Chart" }] }));
    const { status } = await hub.seesCondition(placement(ns), "Ready", {
      reason: "ChartFailed",
      message: expect.stringMatching(text),
    });
    return JSON.stringify(status);
  };

  test("for a wrong password", ({ ns }) =>
    says(ns, /status 401; check spec.credentials/, servers.credentials(ns, "wrong"), chart(ns)));

  test("for a version that is not there", ({ ns }) =>
    says(
      ns,
      /has no version 9 of shop/,
      servers.credentials(ns),
      chart(ns, { source: fromRepository("9") }),
    ));

  test("for a repository that is not listed, which is not asked", async ({ ns }) => {
    const source = { ...fromRepository(), repository: `${servers.repository}-${ns}` };
    await says(ns, /charts.repositories does not list/, servers.credentials(ns), chart(ns, { source }));
    expect(servers.requests.filter(({ path }) => path.includes(ns))).toEqual([]);
  });

  test("for a redirect out of the listed repository, which is not followed", async ({ ns }) => {
    servers.redirects.set(`/charts/${ns}/index.yaml`, `/elsewhere/${ns}/index.yaml?signature=s3cret`);
    const source = { ...fromRepository(), repository: `${servers.repository}/${ns}` };
    expect(
      await says(
        ns,
        /redirects to .*elsewhere.*does not list/,
        servers.credentials(ns),
        chart(ns, { source }),
      ),
    ).not.toContain("s3cret");
    expect(servers.requests.filter(({ path }) => path.startsWith("/elsewhere"))).toEqual([]);
  });

  test("for values that break its schema, without quoting a Secret", async ({ ns }) => {
    const valuesFrom = [{ kind: "Secret", name: "token", key: "token", path: "token" }];
    const status = await says(
      ns,
      /schema.*token.*\*\*\*/,
      servers.credentials(ns),
      secret(ns, "token", { token: "Hunter2!x" }),
      chart(ns, { valuesFrom }),
    );
    expect(status + hub.agent.process.log()).not.toContain("Hunter2");
  });
});

describe.concurrent("the guards", () => {
  const WRITE = "create,patch,delete";
  const listing = (one) => withMetadata(one, { annotations: { "fleetward.dev/kinds": "ConfigMap" } });

  test("hold a Chart's writer to the rights of an envelope's", async ({ ns }) => {
    const user = await userWith(ns, "edit", `${WRITE} charts.fleetward.dev`);
    await lacks("create *.*", user.apply(chart(ns)));
    await lacks("create clusterplacements", user.apply(wide(chart(ns))));
    await user.apply(listing(chart(ns)));
  });

  test("demand the right to read what a Chart names, of its writer and of whoever places or overrides it", async ({
    ns,
  }) => {
    const user = await userWith(
      ns,
      `${WRITE} configmaps`,
      `${WRITE},update,list charts.fleetward.dev,placements.fleetward.dev,overrides.fleetward.dev`,
    );
    await lacks("list secrets", user.apply(listing(chart(ns))));
    await lacks(
      "list secrets",
      user.apply(placement(ns, { resources: [{ kind: "Chart" }], dependencies: false })),
    );
    await lacks("list secrets", user.apply(override(ns, [{ values: { a: 1 } }])));
  });

  test("keep a cluster-wide Chart's values from a namespace's editor", async ({ ns }) => {
    const user = await userWith(ns, "edit");
    await hub.apply(wide(configMap(ns)));
    await lacks("create clusterplacements", user.patch(configMap(ns), { data: { value: "2" } }));
    await lacks("create clusterplacements", user.apply(wide(configMap(ns, "new"))));
  });

  test("let the role fleetward-tenant place a Chart", async ({ ns }) => {
    const user = await userWith(ns, "edit", "fleetward-tenant");
    await user.apply(
      listing(chart(ns)),
      placement(ns, { resources: [{ kind: "Chart" }] }),
      override(ns, [{ values: { a: 1 } }]),
    );
    await hub.seesCondition(placement(ns), "Ready", {
      message: expect.stringContaining("the Secret registry is missing"),
    });
  });
});
