import { Catalog } from "@fleetward/shared/kube/discovery";
import { kindKey, objectKey } from "@fleetward/shared/kube/object-key";
import { nameKey } from "@fleetward/shared/kube/resource";
import { expect, test } from "vitest";
import { Selection } from "./selection.ts";
import { toSource } from "./source.ts";

const served = (apiVersion, kind, namespaced = true) => ({
  apiVersion,
  kind,
  namespaced,
  plural: kind,
  verbs: ["list", "watch"],
});
const RBAC = "rbac.authorization.k8s.io/v1";
const catalog = new Catalog(
  [
    ...["ConfigMap", "Secret", "ServiceAccount"].map((kind) => served("v1", kind)),
    served("apps/v1", "Deployment"),
    served(RBAC, "Role"),
    served(RBAC, "ClusterRole", false),
  ],
  [],
);

const object = (apiVersion, kind, name, rest = {}) => ({
  apiVersion,
  kind,
  ...rest,
  metadata: { name, namespace: "shop", ...rest.metadata },
});
const web = (podSpec) =>
  object("apps/v1", "Deployment", "web", { spec: { template: { spec: { containers: [], ...podSpec } } } });
const envelope = (...objects) =>
  object("v1", "ConfigMap", "box", {
    metadata: { labels: { "fleetward.dev/envelope": "true" } },
    data: { all: objects.map((one) => JSON.stringify(one)).join("\n---\n") },
  });
const BOX = "/ConfigMap/shop/box";

/** A selection over objects that the test hands it. */
async function select(resources, objects) {
  const stored = new Map(objects.map((one) => [objectKey(one), toSource(one, () => true)]));
  const view = (resource) => {
    const sources = () => [...stored.values()].filter((one) => kindKey(one) === kindKey(resource));
    const get = (key) => sources().find(({ metadata }) => nameKey(metadata) === key);
    return {
      resource,
      synced: true,
      sources,
      get,
      load: async () => undefined,
      dropUnwanted: () => undefined,
    };
  };
  const placement = { metadata: { name: "p", namespace: "shop", generation: 1 }, spec: { resources } };
  const ignore = () => undefined;
  const host = {
    hubNamespace: "hub",
    tenantKinds: [],
    sources: { subscribe: view, unsubscribe: ignore },
    catalog: () => catalog,
    reevaluate: ignore,
    changed: ignore,
  };
  const selection = new Selection(placement, host);
  const settle = async () => {
    while (!selection.evaluated) await selection.evaluate(placement);
  };
  await settle();
  const change = (one, after) => {
    const before = stored.get(objectKey(one));
    if (after) stored.set(objectKey(one), after);
    else stored.delete(objectKey(one));
    selection.changed({ before, after, deleted: after ? undefined : one });
    return settle();
  };
  return {
    selection,
    keys: () => [...selection.manifests.keys()].sort(),
    reasons: () => selection.problems().map(({ reason }) => reason),
    put: (one) =>
      change(
        one,
        toSource(one, () => true),
      ),
    remove: (one) => change(one, undefined),
  };
}

test("dependencies follow references, through a service account too, and leave with them", async () => {
  const account = object("v1", "ServiceAccount", "runner", { imagePullSecrets: [{ name: "pull" }] });
  const { selection, keys, put } = await select(
    [{ kind: "Deployment" }],
    [
      web({ serviceAccountName: "runner" }),
      account,
      object("v1", "Secret", "pull"),
      object("v1", "Secret", "other"),
    ],
  );
  expect(keys()).toEqual(["/Secret/shop/pull", "/ServiceAccount/shop/runner", "apps/Deployment/shop/web"]);
  await put(web({}));
  expect(keys()).toEqual(["apps/Deployment/shop/web"]);
  expect(selection.whyAbsent("/Secret/shop/pull", "dependency")).toBe("unneeded");
});

test("an envelope that stops being readable keeps its contents, and orders nothing", async () => {
  const inner = object("v1", "Secret", "inner", {
    metadata: { namespace: undefined },
    stringData: { a: "b" },
  });
  const { selection, keys, reasons, put, remove } = await select([{ kind: "ConfigMap" }], [envelope(inner)]);
  expect(JSON.parse(selection.manifests.get("/Secret/shop/inner").json).data).toEqual({ a: btoa("b") });
  await put({ ...envelope(), data: { all: "{" } });
  expect([keys(), reasons()]).toEqual([["/Secret/shop/inner"], ["InvalidEnvelope"]]);
  expect(selection.whyAbsent("/Secret/shop/earlier", BOX)).toBe("undecided");
  await remove(envelope());
  expect([keys(), reasons(), selection.whyAbsent("/Secret/shop/inner", BOX)]).toEqual([[], [], "dropped"]);
});

test("an envelope that stops matching is no order", async () => {
  const resources = [
    { kind: "ConfigMap", labelSelector: { matchLabels: { "fleetward.dev/envelope": "true" } } },
  ];
  const { selection, put } = await select(resources, [envelope(object("v1", "Secret", "inner"))]);
  await put(object("v1", "ConfigMap", "box"));
  expect(selection.whyAbsent("/Secret/shop/inner", BOX)).toBe("unmatched");
});

test.each([
  [
    "another namespace",
    [{ kind: "ConfigMap" }],
    envelope(object("v1", "Secret", "s", { metadata: { namespace: "bank" } })),
    ["NotAllowed"],
  ],
  [
    "a cluster-wide kind",
    [{ kind: "ConfigMap" }],
    envelope(object(RBAC, "ClusterRole", "r")),
    ["NotAllowed"],
  ],
  ["a Role that it names", [{ kind: "Role" }], object(RBAC, "Role", "r"), ["NotAllowed"]],
  ["a Role under a wildcard", [{ kind: "*" }], object(RBAC, "Role", "r"), []],
])("a tenant does not deliver %s", async (_name, resources, source, expected) => {
  const { keys, reasons } = await select(resources, [source]);
  expect([keys(), reasons()]).toEqual([[], expected]);
});
