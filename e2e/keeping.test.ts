import { ANNOTATION, LABEL } from "@fleetward/shared/api/names";
import type { JsonRecord } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { afterAll, afterEach, describe, expect } from "vitest";
import type { Api } from "./harness/api.ts";
import { anywhere, sealed, statusNames, withSpec } from "./harness/applying.ts";
import { hub, member1, spare } from "./harness/fleet.ts";
import { openNamespace } from "./harness/namespaces.ts";
import {
  bindingOf,
  clusterPlacement,
  configMap,
  deployment,
  namespace,
  object,
  placement,
  widgetCrd,
  withMetadata,
} from "./harness/objects.ts";
import { joinSpare, resetSpare } from "./harness/spare.ts";
import { place, restoreFleet } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

const STORAGE = {
  storageClassName: "disk",
  accessModes: ["ReadWriteOnce"],
  resources: { requests: { storage: "1Gi" } },
};

function claim(ns: string, name: string) {
  return object("v1", "PersistentVolumeClaim", `${ns}/${name}`, { spec: STORAGE });
}

function database(ns: string, retention: JsonRecord, replicas = 1) {
  const spec = {
    replicas,
    serviceName: "db",
    podManagementPolicy: "Parallel",
    persistentVolumeClaimRetentionPolicy: retention,
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: STORAGE }],
  };
  return { ...withSpec(deployment(ns, "db"), spec), kind: "StatefulSet" };
}

async function own(member: Api, owner: KubeObject, item: KubeObject) {
  const { apiVersion, kind, metadata } = await member.get(owner);
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid!, controller: true }];
  await member.apply(withMetadata(item, { ownerReferences }));
}

async function withdraw(app: KubeObject) {
  await hub.delete(app);
  await hub.loses(app, bindingOf(app));
}

/** Waits until the garbage collector has dealt with an object's lost owners, and has left the object. */
function outlastsOwners(member: Api, item: KubeObject) {
  return eventually(async () => {
    const { ownerReferences, deletionTimestamp } = (await member.get(item)).metadata;
    expect(ownerReferences?.map(({ name }) => name)).toEqual(["kube-system"]);
    expect(deletionTimestamp).toBeUndefined();
  });
}

async function expectReleased(member: Api, ...items: KubeObject[]) {
  for (const item of items) {
    const { labels, deletionTimestamp } = (await member.get(item)).metadata;
    expect([labels?.[LABEL.managed], deletionTimestamp], item.kind).toEqual([undefined, undefined]);
  }
}

afterAll(restoreFleet);

describe.concurrent("a volume", () => {
  test("outlasts its StatefulSet's whenScaled and whenDeleted", async ({ ns }) => {
    const db = (replicas: number) => database(ns, { whenScaled: "Delete", whenDeleted: "Delete" }, replicas);
    const app = placement(ns);
    await hub.apply(sealed(ns, db(2)), app);
    await member1.sees(object("v1", "Pod", `${ns}/db-1`));
    await hub.apply(sealed(ns, db(1)));
    await member1.loses(object("v1", "Pod", `${ns}/db-1`));
    await outlastsOwners(member1, claim(ns, "data-db-1"));
    await withdraw(app);
    await member1.loses(db(1));
    await outlastsOwners(member1, claim(ns, "data-db-0"));
  });

  test("goes with its StatefulSet under DeleteAll, unless it asks to be kept", async ({ ns }) => {
    const app = placement(ns, { onRemove: "DeleteAll" });
    await hub.apply(sealed(ns, database(ns, { whenDeleted: "Delete" }, 2)), app);
    const [lost, kept] = [claim(ns, "data-db-0"), claim(ns, "data-db-1")];
    for (const item of [lost, kept])
      await member1.sees(item, { metadata: { ownerReferences: [{ name: "db" }] } });
    await member1.patch(kept, { metadata: { annotations: { [ANNOTATION.keep]: "true" } } });
    await withdraw(app);
    await member1.loses(lost);
    await outlastsOwners(member1, kept);
  });

  test("outlasts a distant owner, which Recreate leaves alone", async ({ ns }) => {
    const owner = (value: string) => ({ ...configMap(ns, "owner", { value }), immutable: true });
    const app = await place(placement(ns, { apply: { immutable: "Recreate" } }), sealed(ns, owner("1")));
    await own(member1, owner("1"), configMap(ns, "between"));
    await own(member1, configMap(ns, "between"), claim(ns, "data"));
    await hub.apply(sealed(ns, owner("2")));
    await statusNames(app, owner("2"), "Immutable", [`PersistentVolumeClaim ${ns}/data`]);
    await withdraw(app);
    await member1.loses(owner("1"), configMap(ns, "between"));
    await outlastsOwners(member1, claim(ns, "data"));
  });

  test("and a Namespace outlast a cluster-wide owner", async ({ ns }) => {
    const owner = object("rbac.authorization.k8s.io/v1", "ClusterRole", ns);
    const spec = {
      capacity: { storage: "1Gi" },
      accessModes: ["ReadWriteOnce"],
      hostPath: { path: "/data" },
    };
    const owned = [object("v1", "PersistentVolume", ns, { spec }), namespace(`${ns}-owned`)];
    const app = await place(clusterPlacement(ns, { resources: anywhere(sealed(ns)) }), sealed(ns, owner));
    for (const item of owned) await own(member1, owner, item);
    await withdraw(app);
    for (const item of owned) await outlastsOwners(member1, item);
    await member1.delete(owned[0]!);
  });
});

describe("across a restart of the member's agent", () => {
  test("a Namespace and a CRD stay for what was kept in them", async ({ ns }) => {
    const [inner, crd] = [`${ns}-inner`, widgetCrd(`${ns}.example.com`)];
    const widget = withMetadata(object(`${ns}.example.com/v1`, "Widget", `${ns}/one`, { spec: {} }), {
      annotations: { [ANNOTATION.keep]: "true" },
    });
    const packed = withMetadata(sealed(ns, database(inner, {}), widget), { name: "contents" });
    const containers = await place(
      clusterPlacement(ns, { resources: anywhere(sealed(ns)), onRemove: "DeleteAll" }),
      sealed(ns, namespace(inner), crd),
    );
    const contents = clusterPlacement(`${ns}-contents`, { resources: anywhere(packed) });
    await hub.apply(packed, contents);
    for (const item of [claim(inner, "data-db-0"), widget]) await member1.sees(item);
    await withdraw(contents);
    await member1.restartAgent();
    await withdraw(containers);
    await expectReleased(member1, namespace(inner), crd, claim(inner, "data-db-0"), widget);
  });

  test("an adopted object stays the member's through sharing and release, and a made one does not", async ({
    ns,
  }) => {
    const [found, made] = [configMap(ns, "found"), configMap(ns, "made")];
    await member1.apply(openNamespace(ns), found);
    const uids = await member1.uids(found);
    await withdraw(
      await place(placement(ns, { apply: { existing: "Adopt" }, onRemove: "Keep" }), found, made),
    );
    const app = await place(placement(ns, { onRemove: "DeleteAll" }));
    const sharer = await place(placement(ns, { onRemove: "DeleteAll" }, "sharer"));
    await withdraw(app);
    await member1.restartAgent();
    await withdraw(sharer);
    await member1.loses(made);
    await expectReleased(member1, found);
    expect(await member1.uids(found)).toEqual(uids);
  });
});

describe("leave --delete-workloads", () => {
  afterEach(resetSpare);

  test("keeps volumes and adopted objects, and deletes no Namespace or CRD past a finalizer", async ({
    ns,
  }) => {
    const [inner, home, crd] = [`${ns}-inner`, `${ns}-home`, widgetCrd(`${ns}.example.com`)];
    const widget = object(`${ns}.example.com/v1`, "Widget", `${inner}/one`, { spec: {} });
    const clusters = { names: ["spare"] };
    const data = withMetadata(sealed(ns, database(home, { whenDeleted: "Delete" })), { name: "data" });
    await joinSpare();
    await spare.apply(openNamespace(ns), configMap(ns, "found"));
    await place(
      clusterPlacement(ns, {
        resources: anywhere(sealed(ns)),
        clusters,
        onRemove: "DeleteAll",
        apply: { existing: "Adopt" },
      }),
      sealed(ns, namespace(inner), namespace(home), crd, widget, configMap(ns, "found")),
    );
    await hub.apply(data, clusterPlacement(`${ns}-data`, { resources: anywhere(data), clusters }));
    await spare.sees(claim(home, "data-db-0"), { metadata: { ownerReferences: [{ name: "db" }] } });
    await spare.exempt.patch(widget, { metadata: { finalizers: ["example.com/hold"] } });

    const leave = () => spare.tryCli("member", "leave", "--delete-workloads", "--yes");
    const first = await leave();
    expect(first.status).toBe(1);
    expect(first.stderr).toContain(`Widget ${inner}/one waits for the finalizer example.com/hold`);
    for (const item of [namespace(inner), crd])
      expect((await spare.get(item)).metadata.deletionTimestamp).toBeUndefined();

    await spare.patch(widget, { metadata: { finalizers: null } });
    expect(await leave()).toMatchObject({ status: 0 });
    await spare.loses(namespace(inner), crd, database(home, {}));
    await outlastsOwners(spare, claim(home, "data-db-0"));
    await expectReleased(spare, namespace(home), configMap(ns, "found"));
  }, 120_000);
});
