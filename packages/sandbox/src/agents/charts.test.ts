import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadAll } from "js-yaml";
import { run } from "../processes/run.ts";
import { ensureTools } from "../tools/install.ts";
import { chartFolder } from "../tools/locations.ts";
import { ensureHelm, HELM_VERSIONS } from "../tools/other-versions.ts";
import { KUBERNETES_VERSION } from "../tools/pins.ts";
import { deploymentSchema } from "./container.ts";

const { helm } = await ensureTools();
const ROUTE = { enabled: true, host: "hub.example", parentRefs: [{ name: "edge", namespace: "gateways" }] };

async function agentArgs(chart: "hub" | "member", values: object, kubernetes = KUBERNETES_VERSION) {
  const args = ["template", chartFolder(chart), `--kube-version=${kubernetes}`, "--values=-"];
  const objects = loadAll(await run(helm, args, { input: JSON.stringify(values) }));
  const deployment = deploymentSchema.parse(objects.find((object) => object?.kind === "Deployment"));
  return deployment.spec.template.spec.containers[0].args;
}

test.each([
  ["member", { token: "t" }, "name is required"],
  ["member", { name: "Eu_1", token: "t" }, "/name"],
  ["member", { name: "eu" }, "a join token is required"],
  ["member", { name: "eu", token: "t", existingSecret: "s" }, "give only one"],
  ["member", { name: "eu", token: "t", image: { repository: "" } }, "image.repository is required"],
  ["member", { name: "eu", token: "t", extraCAs: "ca.pem" }, "--set-file extraCAs=FILE"],
  ["member", { name: "eu", token: "t", hub: { caBundle: "ca.pem" } }, "--set-file hub.caBundle=FILE"],
  ["hub", { image: { repository: null } }, "image.repository is required"],
  ["hub", { ingress: { enabled: true } }, "ingress.host is required"],
  ["hub", { ingress: { enabled: true, host: "192.0.2.1" } }, "ingress.host is an IP address"],
  ["hub", { tlsRoute: { ...ROUTE, host: "" } }, "tlsRoute.host is required"],
  ["hub", { tlsRoute: { ...ROUTE, parentRefs: [] } }, "tlsRoute.parentRefs is required"],
  ["hub", { tlsRoute: { ...ROUTE, parentRefs: [{ name: "a", section: "b" }] } }, "/tlsRoute/parentRefs/0"],
  ["hub", { service: { nodePort: 30443 } }, "set service.type to NodePort"],
  ["hub", { service: { externalTrafficPolicy: "Local" } }, "set service.type to NodePort"],
  ["hub", { addresses: ["hub.example"] }, "/addresses/0"],
  ["hub", { adresses: [] }, "adresses"],
  ["hub", { logLevel: "loud" }, "/logLevel"],
] as const)("the %s chart refuses %j", async (chart, values, message) => {
  await expect(agentArgs(chart, values)).rejects.toThrow(message);
});

test("the charts take a vendor's 1.30 and refuse 1.29", async () => {
  expect(await agentArgs("hub", {}, "1.30.4-eks-a737599")).toContain("run");
  await expect(agentArgs("hub", {}, "1.29.9")).rejects.toThrow("kubeVersion");
});

test("the token reaches the member as a Secret's name, never as an argument", async () => {
  const given = await agentArgs("member", { name: "eu", token: "hush" });
  expect(given).toContain("--token-secret=fleetward-member-token");
  expect(given.join()).not.toContain("hush");
  expect(await agentArgs("member", { name: "eu", existingSecret: "mine" })).toContain("--token-secret=mine");
});

test("an empty list of exemptions is passed on, so that the agent does not use its defaults", async () => {
  const args = await agentArgs("hub", { guard: { exempt: { users: [], groups: ["a: b"] } } });
  expect(args.filter((arg) => arg.startsWith("--exempt"))).toEqual(["--exempt-user=", "--exempt-group=a: b"]);
});

const PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
const POD = {
  imagePullSecrets: [{ name: "pull" }],
  nodeSelector: { pool: "system" },
  tolerations: [{ operator: "Exists" }],
  priorityClassName: "high",
};
const DIGEST = `sha256:${"a".repeat(64)}`;
const COMMON = {
  ...POD,
  image: { digest: DIGEST },
  podLabels: { a: "1" },
  serviceMonitor: { enabled: true },
};
const EVERYTHING = {
  hub: {
    ...COMMON,
    ingress: { enabled: true, host: "hub.example" },
    tlsRoute: ROUTE,
    tls: { secretName: "own" },
    prometheusRule: { enabled: true, alertLabels: { team: "fleet" } },
    grafanaDashboard: { enabled: true },
    metrics: { readers: [{ podSelector: {} }] },
  },
  member: { ...COMMON, name: "eu", token: "t", proxy: { httpsProxy: "http://proxy:3128" }, extraCAs: PEM },
};

/** What a chart learns from a tool that installs it. */
const SERVED = ["--api-versions=batch/v1/Job"];

async function render(chart: "hub" | "member", values: object, program = helm, flags = SERVED) {
  const args = ["template", chartFolder(chart), `--kube-version=${KUBERNETES_VERSION}`, "--values=-"];
  const text = await run(program, [...args, ...flags], { input: JSON.stringify(values) });
  return loadAll(text).flatMap((document) => document ?? []);
}

const helms = await Promise.all(HELM_VERSIONS.map(ensureHelm));

describe.each(["hub", "member"] as const)("the %s chart", (chart) => {
  test("passes a strict lint, and renders the same on every run of Helm 3 and 4", async () => {
    const first = await render(chart, EVERYTHING[chart]);
    for (const program of helms) {
      const input = JSON.stringify(EVERYTHING[chart]);
      await run(program, ["lint", "--strict", chartFolder(chart), "--values=-"], { input });
      expect(await render(chart, EVERYTHING[chart], program)).toEqual(first);
    }
  });

  test("asks nothing of the cluster, the clock or chance", () => {
    const folder = join(chartFolder(chart), "templates");
    const text = readdirSync(folder).map((file) => readFileSync(join(folder, file), "utf8"));
    expect(text.join()).not.toMatch(/\{\{[^}]*\b(lookup|now|uuidv4|rand[A-Z]\w+|gen[A-Z]\w+|Revision)\b/);
  });

  test("gives every pod the image and the scheduling values", async () => {
    const pods = (await render(chart, EVERYTHING[chart])).flatMap((object) => object.spec?.template ?? []);
    expect(pods).toHaveLength(chart === "hub" ? 1 : 3);
    for (const pod of pods) {
      const containers = [{ image: `fleetward@${DIGEST}` }];
      expect(pod).toMatchObject({ metadata: { labels: { a: "1" } }, spec: { ...POD, containers } });
    }
  });
});

test("tokens carry an Ingress's host, and pin no CA if it ends TLS", async () => {
  const ingress = { enabled: true, host: "hub.example" };
  expect(await agentArgs("hub", { ingress })).toEqual(
    expect.arrayContaining(["--address=hub.example:443", "--system-trust"]),
  );
  expect(await agentArgs("hub", { ingress: { ...ingress, passthrough: true } })).not.toContain(
    "--system-trust",
  );
});

test("a passthrough Ingress tells each controller so, and has no path or tls entry, which OpenShift would refuse", async () => {
  const ingress = { enabled: true, host: "hub.example", port: 8443, className: "edge", passthrough: true };
  const { metadata, spec } = (await render("hub", { ingress })).find(({ kind }) => kind === "Ingress");
  expect(metadata.annotations).toMatchObject({
    "nginx.ingress.kubernetes.io/ssl-passthrough": "true",
    "haproxy.org/ssl-passthrough": "true",
    "haproxy-ingress.github.io/ssl-passthrough": "true",
    "route.openshift.io/termination": "passthrough",
  });
  expect(spec.ingressClassName).toBe("edge");
  expect(spec.tls).toBeUndefined();
  expect(spec.rules[0].http.paths).toEqual([
    { pathType: "ImplementationSpecific", backend: expect.anything() },
  ]);
  expect(await agentArgs("hub", { ingress })).toContain("--address=hub.example:8443");
});

test.each([
  [[], "v1"],
  [["v1/Gateway", "v1alpha2/TLSRoute"], "v1alpha2"],
  [["v1alpha2/TLSRoute", "v1alpha3/TLSRoute"], "v1alpha3"],
  [["v1alpha2/TLSRoute", "v1/TLSRoute"], "v1"],
])("on a cluster that serves %j, the TLSRoute is %s", async (served, version) => {
  const flags = served.map((kind) => `--api-versions=gateway.networking.k8s.io/${kind}`);
  const objects = await render("hub", { tlsRoute: ROUTE, service: { port: 9443 } }, helm, flags);
  expect(objects.find(({ kind }) => kind === "TLSRoute")).toMatchObject({
    apiVersion: `gateway.networking.k8s.io/${version}`,
    spec: {
      parentRefs: ROUTE.parentRefs,
      hostnames: ["hub.example"],
      rules: [{ backendRefs: [{ name: "fleetward-hub", port: 9443 }] }],
    },
  });
});

test("tokens carry a TLSRoute's host and port, and pin the hub's CA", async () => {
  const args = await agentArgs("hub", { tlsRoute: { ...ROUTE, port: 6443 } });
  expect(args).toContain("--address=hub.example:6443");
  expect(args).not.toContain("--system-trust");
});

test("with leaveOnUninstall off, the member chart has no hook", async () => {
  const objects = await render("member", { name: "eu", token: "t", leaveOnUninstall: false });
  expect(objects.filter(({ metadata }) => metadata.annotations?.["helm.sh/hook"])).toEqual([]);
});

test("plain helm template gives no hook, which kubectl would apply over the guard", async () => {
  for (const program of helms) {
    const objects = await render("member", { name: "eu", token: "t" }, program, []);
    expect(objects.filter(({ metadata }) => metadata.annotations?.["helm.sh/hook"])).toEqual([]);
  }
});

test("the agent's Deployment does not select the hook's ReplicaSet, which it would scale to zero", async () => {
  const objects = await render("member", { name: "eu", token: "t" });
  const [agent, hook] = ["Deployment", "ReplicaSet"].map((kind) =>
    objects.find((each) => each.kind === kind),
  );
  expect(hook.metadata.labels).not.toMatchObject(agent.spec.selector.matchLabels);
});

async function agentContainer(chart: "hub" | "member", values: object) {
  const objects = await render(chart, values);
  return objects.find(({ kind }) => kind === "Deployment").spec.template.spec.containers[0];
}

test.each([
  ["the chart's", [], "glibc.malloc.arena_max=1:glibc.malloc.mmap_threshold=131072"],
  [
    "only the user's",
    [{ name: "GLIBC_TUNABLES", value: "glibc.malloc.arena_max=4" }],
    "glibc.malloc.arena_max=4",
  ],
])("a member agent gets %s settings for the C library", async (_whose, env, value) => {
  const container = await agentContainer("member", { name: "eu", token: "t", env });
  expect(container.env.filter(({ name }) => name === "GLIBC_TUNABLES")).toEqual([
    { name: "GLIBC_TUNABLES", value },
  ]);
});

test.each([
  ["hub", {}, { cpu: "100m", memory: "256Mi" }],
  ["member", { name: "eu", token: "t" }, { cpu: "50m", memory: "128Mi" }],
] as const)(
  "the %s agent has the sizing table's requests, and no limits",
  async (chart, values, requests) => {
    expect((await agentContainer(chart, values)).resources).toEqual({ requests });
  },
);
