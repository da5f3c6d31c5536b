import { randomBytes } from "node:crypto";
import { packManifests } from "@fleetward/shared/envelope/pack";
import { objectKey } from "@fleetward/shared/kube/object-key";
import { describe, expect, test } from "vitest";
import { BOX, envelope, object, RBAC, select, web } from "./test-selection.ts";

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

test("an envelope that stops being readable keeps its contents, and removes nothing", async () => {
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
  expect([keys(), reasons(), selection.whyAbsent("/Secret/shop/inner", BOX)]).toEqual([[], [], "discarded"]);
});

test("an envelope that stops matching is not taken for deleted", async () => {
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

test.each([
  ["test", false],
  ["test-success", false],
  ["pre-delete,post-rollback", true],
  ["pre-delete, post-install", true],
])("a Helm hook for %s is placed: %s", async (hook, placed) => {
  const hooked = (name) =>
    object("v1", "ConfigMap", name, { metadata: { annotations: { "helm.sh/hook": hook } } });
  const { selection, keys } = await select([{ kind: "ConfigMap" }], [hooked("a"), envelope(hooked("b"))]);
  expect(keys()).toEqual(placed ? ["/ConfigMap/shop/a", "/ConfigMap/shop/b"] : []);
  if (!placed) expect(selection.whyAbsent("/ConfigMap/shop/b", BOX)).toBe("ineligible");
});

test("without the templates label, a workload makes its Placement wait, and nothing is removed", async () => {
  const [settings, login] = [object("v1", "ConfigMap", "settings"), object("v1", "Secret", "login")];
  const { selection, keys, reasons, put, label } = await select(
    [{ kind: "ConfigMap" }, { kind: "Deployment" }],
    [settings, login, envelope(object("apps/v1", "Deployment", "packed"))],
    { labelled: false },
  );
  expect([keys().length, reasons()]).toEqual([2, []]);
  await put(web({ imagePullSecrets: [{ name: "login" }] }));
  expect([keys(), reasons()]).toEqual([[], ["TemplatesUndecided"]]);
  expect(selection.whyAbsent(objectKey(settings), undefined)).toBe("undecided");
  const intended = [...selection.intended.keys()].sort();
  label();
  expect([keys().length, reasons()]).toEqual([4, []]);
  expect(intended).toEqual(keys());
});

describe("whoever selects it", () => {
  const ALL = [{ kind: "ConfigMap", namespace: "shop" }];
  const ADMIN = { namespace: "" };
  const role = object(RBAC, "ClusterRole", "r", { metadata: { namespace: undefined } });
  const ROLE = "rbac.authorization.k8s.io/ClusterRole//r";
  const marked = (source, { labels, annotations }) => ({
    ...source,
    metadata: {
      ...source.metadata,
      labels: { ...source.metadata.labels, ...labels },
      annotations: { ...source.metadata.annotations, ...annotations },
    },
  });
  const listing = (kinds, source) => marked(source, { annotations: { "fleetward.dev/kinds": kinds } });
  const pack = (objects, scope, name = "app") =>
    packManifests(
      { name, namespace: "shop" },
      objects.map((one) => ({ object: one, where: () => "" })),
      scope,
    );
  const mounting = web({ volumes: [{ secret: { secretName: "private" } }] });
  const hidden = object("v1", "Secret", "private");

  test.each([
    ["a cluster-wide kind", envelope(role)],
    ["a cluster-wide kind that it lists", listing("ClusterRole.rbac.authorization.k8s.io", envelope(role))],
    ["a Role", envelope(object(RBAC, "Role", "r"))],
    ["another namespace", envelope(object("v1", "Secret", "s", { metadata: { namespace: "bank" } }))],
    ["a kind that it does not list, nor what that needs", listing("ConfigMap", envelope(mounting))],
    [
      "a kind that its text hides",
      { ...envelope(), data: { all: JSON.stringify(mounting).replace('"kind"', '"k\\u0069nd"') } },
    ],
    ["a namesake of an ordinary kind", envelope(object("example.com/v1", "Service", "s"))],
  ])("an unmarked envelope does not deliver %s", async (_name, source) => {
    const { keys, reasons } = await select(ALL, [source, hidden], ADMIN);
    expect([keys(), reasons()]).toEqual([[], ["NotAllowed"]]);
  });

  test("what a refused workload needs stays with it", async () => {
    const { selection, put } = await select(ALL, [envelope(mounting), hidden], ADMIN);
    await put(listing("ConfigMap", envelope(mounting)));
    expect(selection.whyAbsent(objectKey(hidden), "dependency")).toBe("undecided");
  });

  test("the mark lets an envelope carry anything, and losing it deletes nothing", async () => {
    const trusted = marked(envelope(role), { labels: { "fleetward.dev/cluster-wide": "true" } });
    const { selection, keys, put } = await select(ALL, [trusted], ADMIN);
    expect(keys()).toEqual([ROLE]);
    await put(envelope(role));
    expect([keys(), selection.whyAbsent(ROLE, BOX)]).toEqual([[], "undecided"]);
  });

  test("an envelope from before the guard keeps its reach until it is edited", async () => {
    const restored = marked(envelope(role), { labels: { "velero.io/restore-name": "r" } });
    const { keys, put } = await select(ALL, [restored], { ...ADMIN, earlier: [envelope(role)] });
    expect(keys()).toEqual([ROLE]);
    await put(envelope({ ...role, rules: [] }));
    expect(keys()).toEqual([]);
  });

  test("a new Placement does not get the Secrets of a pack from before the guard", async () => {
    const earlier = pack([hidden]);
    const { keys } = await select([{ kind: "ConfigMap" }], earlier, { dependencies: false, earlier });
    expect(keys()).toEqual([]);
  });

  test("a copy of an envelope from before the guard that lists its kinds is held to them", async () => {
    const { keys } = await select(ALL, [listing("", envelope(role))], {
      ...ADMIN,
      earlier: [envelope(role)],
    });
    expect(keys()).toEqual([]);
  });

  test("an envelope does not take the place of a dependency", async () => {
    const sources = [mounting, hidden, envelope({ ...hidden, data: { a: "eA==" } })];
    const { selection, reasons } = await select([{ kind: "Deployment" }, { kind: "ConfigMap" }], sources);
    expect([selection.manifests.get("/Secret/shop/private").origin, reasons()]).toEqual([
      "dependency",
      ["Conflict"],
    ]);
  });

  test("no one else's Secret stands in for a part of a pack", async () => {
    const [part, secretPart, head] = pack([role, hidden]);
    const [forged] = pack([object("v1", "Secret", "forged")], "namespace");
    const digest = { "fleetward.dev/pack-digest": head.metadata.annotations["fleetward.dev/pack-digest"] };
    const { keys, reasons, put } = await select(ALL, [part, secretPart, head], ADMIN);
    await put(marked(forged, { annotations: digest }));
    expect([keys(), reasons()]).toEqual([["/Secret/shop/private", ROLE], ["PackIncomplete"]]);
  });

  test("the empty Secret of a pack is neither sent nor taken for a pack without its head", async () => {
    const { keys, reasons } = await select([{ kind: "Secret" }], pack([web({})]));
    expect([keys(), reasons()]).toEqual([[], []]);
  });

  test("a pack loses its last Secret only once it is whole, in any order of applying and pruning", async () => {
    const bulky = { ...hidden, data: { a: randomBytes(200_000).toString("base64") } };
    const [before, after] = [pack([web({}), bulky]), pack([web({})])];
    const [part, blank, head] = after;
    const leftover = before.at(-2);
    const orders = (rest) =>
      rest.length === 0
        ? [[]]
        : rest.flatMap((one, i) => orders(rest.toSpliced(i, 1)).map((tail) => [one, ...tail]));
    for (const order of orders([...after, leftover])) {
      const { keys, reasons, put, remove } = await select([{ kind: "ConfigMap", name: "app" }], before);
      for (const [index, one] of order.entries()) {
        await (one === leftover ? remove(one) : put(one));
        const isWhole = [part, head].every((needed) => order.indexOf(needed) <= index);
        expect([keys(), reasons()]).toEqual(
          isWhole
            ? [["apps/Deployment/shop/web"], []]
            : [["/Secret/shop/private", "apps/Deployment/shop/web"], ["PackIncomplete"]],
        );
      }
    }
    expect(blank.metadata.name).toBe("app.secret-1");
  });

  test("neither a hub object nor another envelope takes the place of what an admin packed", async () => {
    const settings = (by) => object("v1", "ConfigMap", "settings", { data: { by } });
    const sources = [
      ...pack([role, settings("admin")], undefined, "z"),
      settings("x"),
      envelope(settings("y")),
    ];
    const { selection } = await select(ALL, sources, ADMIN);
    expect(JSON.parse(selection.manifests.get("/ConfigMap/shop/settings").json).data).toEqual({
      by: "admin",
    });
  });

  test("nothing joins a pack by taking its label", async () => {
    const labels = { "fleetward.dev/pack": "app" };
    const others = [web({}), envelope(hidden), ...pack([hidden], undefined, "other")];
    const sources = [...pack([role]), ...others.map((one) => marked(one, { labels }))];
    const { keys } = await select([{ labelSelector: { matchLabels: labels } }], sources, ADMIN);
    expect(keys()).toEqual([ROLE]);
  });

  test.each(["private", "app.secret-1", "other.secret-1"])(
    "a head that names the Secret %s as its part does not get it sent",
    async (name) => {
      const head = marked(pack([web({})]).at(-1), {
        annotations: { "fleetward.dev/pack-parts": `Secret/${name}` },
      });
      const secrets = [hidden, object("v1", "Secret", "app.secret-1"), pack([hidden], undefined, "other")[0]];
      const { keys, reasons } = await select(ALL, [head, ...secrets], ADMIN);
      expect([keys(), reasons()]).toEqual([[], ["PackIncomplete"]]);
    },
  );

  test.each([
    [{}, [], true],
    [{ dependencies: false }, [], false],
    [{ dependencies: false }, [{ kind: "Secret", name: "app.*" }], true],
    [{ dependencies: false, ...ADMIN }, [], true],
    [{ dependencies: false, asBefore: true }, [], true],
  ])("with %j and the entries %j, sending a pack's Secrets is %s", async (spec, more, sent) => {
    const { keys } = await select([{ kind: "ConfigMap" }, ...more], pack([web({}), hidden]), spec);
    expect(keys()).toEqual([...(sent ? ["/Secret/shop/private"] : []), "apps/Deployment/shop/web"]);
  });
});
