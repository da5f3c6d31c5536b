import { request } from "node:http";
import { duplexPair, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { ApiError } from "@fleetward/shared/kube/api-error";
import { Catalog } from "@fleetward/shared/kube/discovery";
import { replyTo } from "@fleetward/shared/streams/http";
import { testRuntime } from "@fleetward/shared/testing/virtual-clock";
import { expect, onTestFinished, test } from "vitest";
import { permits } from "../inventory/consent.ts";
import { consentWithin } from "./consent.ts";
import { serveStreams } from "./server.ts";

const kind = (apiVersion, name, plural, more = {}) => ({
  apiVersion,
  kind: name,
  plural,
  namespaced: true,
  verbs: ["get", "list"],
  subresources: [],
  aliases: [],
  ...more,
});
const catalog = new Catalog(
  [
    kind("v1", "Pod", "pods"),
    kind("v1", "Secret", "secrets"),
    kind("v1", "Event", "events"),
    kind("events.k8s.io/v1", "Event", "events"),
    kind("v1", "Node", "nodes", { namespaced: false }),
    kind("apps/v1", "ReplicaSet", "replicasets"),
    kind("apps/v1", "Deployment", "deployments"),
    kind("example.com/v1", "Console", "consoles", { verbs: ["get"] }),
  ],
  [],
);
const PODS = "/api/v1/namespaces/shop/pods";
const UPGRADE = { connection: "Upgrade", upgrade: "SPDY/3.1" };
const ALL = { logs: true, events: true, exec: true, portForward: true };

/** Plays the hub for one request. `served` has the API server's answer for each path. */
async function ask(path, { headers = {}, access = {}, consent = {}, served = {} } = {}) {
  const runtime = testRuntime();
  onTestFinished(runtime.stop);
  const [hub, member] = duplexPair();
  const sent = [];
  const kube = {
    async request(call) {
      sent.push(call);
      if (!served[call.path]) throw new ApiError(404, { message: "not found" });
      return structuredClone(served[call.path]);
    },
  };
  async function send(_method, url, passed) {
    sent.push({ url, headers: passed });
    const body = Readable.from([Buffer.from(served[url.split("?")[0]] ?? "")], { objectMode: false });
    return { response: Object.assign(body, { statusCode: 200, headers: {} }) };
  }
  serveStreams({
    ...runtime,
    kube,
    api: { send },
    catalog: { current: catalog },
    agentNamespace: "agent",
    access: { ...ALL, ...access },
    consent: { enabled: true, allow: ["*"], deny: [], envValues: false, ...consent },
    placed: () => new Map([["apps/Deployment/shop/web", {}]]),
    dial: async () => member.on("error", () => undefined),
  })("id");
  const { response } = await replyTo(request({ path, headers, createConnection: () => hub }));
  return { status: response.statusCode, body: await text(response), sent };
}

test.for([
  ["/api/v1/namespaces/shop/secrets/login", {}, "never served"],
  ["/api/v1/nodes/one/proxy/pods", {}, "does not serve nodes/proxy"],
  ["/api/v1/namespaces/shop/nodes", {}, "in no namespace"],
  ["/apis/example.com/v1/namespaces/shop/consoles/one", {}, "that can be listed"],
  [`${PODS}/web/log`, { access: { logs: false } }, "access.logs"],
  ["/api/v1/events", { access: { events: false } }, "access.events"],
  ["/apis/events.k8s.io/v1/events", { access: { events: false } }, "access.events"],
  [`${PODS}/web/exec`, { headers: UPGRADE, access: { exec: false } }, "access.exec"],
  [`${PODS}/web/portforward`, { headers: UPGRADE, access: { portForward: false } }, "access.portForward"],
  ["/api/v1/namespaces/agent/pods/any/exec", { headers: UPGRADE }, "never allowed"],
  ["/api/v1/namespaces/agent/pods/any/portforward", { headers: UPGRADE }, "never allowed"],
  ["/apis", { consent: { enabled: false } }, "withholds everything"],
  [PODS, { consent: { deny: ["pods"] } }, "withholds its pods"],
  [`${PODS}/web/log`, { consent: { enabled: false } }, "withholds its pods"],
] as const)(
  "whatever the hub says, %s with %j never reaches the API server",
  async ([path, options, message]) => {
    expect(await ask(path, options)).toMatchObject({ body: expect.stringContaining(message), sent: [] });
  },
);

test("none of the hub's headers is passed on", async () => {
  const headers = { authorization: "Bearer theirs", "impersonate-user": "admin", accept: "application/yaml" };
  expect((await ask(`${PODS}/web/log`, { headers })).sent).toEqual([
    { url: `${PODS}/web/log?`, headers: {} },
  ]);
});

const pod = {
  metadata: {
    name: "web",
    namespace: "shop",
    annotations: { "kubectl.kubernetes.io/last-applied-configuration": "hunter22" },
  },
  spec: {
    containers: [{ name: "main", args: ["--password=hunter22"], env: [{ name: "KEY", value: "hunter22" }] }],
  },
};
const table = {
  apiVersion: "meta.k8s.io/v1",
  kind: "Table",
  columnDefinitions: [{ name: "Name" }],
  rows: [{ cells: ["web", "hunter22"], object: pod }],
};
const event = (object) => `${JSON.stringify({ type: "ADDED", object })}\n`;

test.for([
  ["an object", `${PODS}/web`, pod],
  ["a list", PODS, { items: [pod] }],
  ["a table", PODS, table],
  ["a table of whole objects", `${PODS}?includeObject=Object`, table],
  ["a watch", `${PODS}?watch=true`, event(pod)],
  ["a watch of a table", `${PODS}?watch=true`, event(table)],
] as const)("%s loses its variables' values, unless the chart shares them", async ([, path, answer]) => {
  const served = { [path.split("?")[0]]: answer };
  const { status, body } = await ask(path, { served });
  expect([status, JSON.stringify(JSON.parse(body))]).toEqual([200, expect.stringContaining("[redacted]")]);
  expect(body).not.toContain("hunter22");
  expect((await ask(path, { served, consent: { envValues: true } })).body).toContain("hunter22");
});

test("a placement's pods and events are found by their owners, which may form a circle", async () => {
  const ownedBy = (name, ownerKind, owner) => ({
    metadata: {
      name,
      namespace: "shop",
      ownerReferences: [{ apiVersion: "apps/v1", kind: ownerKind, name: owner }],
    },
  });
  const about = (name) => ({
    metadata: { name: `about-${name}`, namespace: "shop" },
    involvedObject: { apiVersion: "v1", kind: "Pod", name },
  });
  const pods = [
    ownedBy("ours", "ReplicaSet", "web-1"),
    ownedBy("theirs", "ReplicaSet", "loop"),
    ownedBy("orphan", "ReplicaSet", "gone"),
  ];
  const served = {
    [PODS]: { items: pods },
    ...Object.fromEntries(pods.map((one) => [`${PODS}/${one.metadata.name}`, one])),
    "/api/v1/namespaces/shop/events": { items: [about("ours"), about("theirs")] },
    "/apis/apps/v1/namespaces/shop/replicasets/web-1": ownedBy("web-1", "Deployment", "web"),
    "/apis/apps/v1/namespaces/shop/replicasets/loop": ownedBy("loop", "ReplicaSet", "loop"),
  };
  const names = async (path) =>
    JSON.parse((await ask(`${path}?placement=shop/app`, { served })).body).items.map(
      ({ metadata }) => metadata.name,
    );
  expect(await names(PODS)).toEqual(["ours"]);
  expect(await names("/api/v1/namespaces/shop/events")).toEqual(["about-ours"]);
});

test.for([true, false])("with access.events %s, so it is for the inventory's events", (events) => {
  const consent = consentWithin(
    { ...ALL, events },
    { enabled: true, allow: ["*"], deny: ["pods"], envValues: false },
  );
  const shared = ["", "events.k8s.io", "example.com"].map((group) => permits(consent, group, "events"));
  expect([...shared, permits(consent, "", "pods")]).toEqual([events, events, true, false]);
});
