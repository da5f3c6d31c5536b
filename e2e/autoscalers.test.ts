import { ANNOTATION } from "@fleetward/shared/api/names";
import { numberAt, recordAt } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { afterAll, describe, expect } from "vitest";
import { sealed, withSpec } from "./harness/applying.ts";
import { hub, member1, member2 } from "./harness/fleet.ts";
import { deployment, object, placement, widgetCrd, withMetadata } from "./harness/objects.ts";
import { only } from "./harness/overriding.ts";
import { barrier, place, ready, restoreFleet } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

const BOTH = { names: ["member-?"] };

function web(ns: string, replicas: number, image = "shop:1") {
  return withSpec(deployment(ns, "web", image), { replicas });
}

function autoscaler({ apiVersion, kind, metadata }: KubeObject, minReplicas: number, maxReplicas: number) {
  const scaleTargetRef = { apiVersion, kind, name: metadata.name };
  return object("autoscaling/v2", "HorizontalPodAutoscaler", `${metadata.namespace}/scaler`, {
    spec: { scaleTargetRef, minReplicas, maxReplicas },
  });
}

function scale(workload: KubeObject, replicas: number, manager = "some-scaler") {
  return member1.patchSubresource(workload, "scale", { spec: { replicas } }, manager);
}

/** Sends a new image, and gives the replicas that the member has with it. */
async function replicasAfterEdit(ns: string, count: number, image: string, ...beside: KubeObject[]) {
  await hub.apply(sealed(ns, web(ns, count, image), ...beside));
  const live = await member1.sees(deployment(ns), {
    spec: { template: { spec: { containers: [{ image }] } } },
  });
  return numberAt(live, "spec", "replicas");
}

afterAll(restoreFleet);

describe.concurrent("beside an autoscaler", () => {
  test("bounds are divided, and a share goes to 0 and back", async ({ ns }) => {
    const scaler = autoscaler(web(ns, 4), 4, 10);
    const weighted = (weights?: object[]) =>
      placement(ns, { clusters: BOTH, replicas: { mode: "Weighted", weights } });
    const half = { spec: { minReplicas: 2, maxReplicas: 5 } };
    await place(weighted(), sealed(ns, web(ns, 4), scaler));
    for (const site of [member1, member2]) expect(await site.get(scaler)).toMatchObject(half);
    const flags = ["app", `--namespace=${ns}`];
    expect(await hub.cli("render", ...flags, "--member=member-2")).toContain("maxReplicas: 5\n");
    expect(await hub.cli("explain", ...flags)).toContain("autoscaled from 2 to 5");

    await scale(web(ns, 4), 5);
    await hub.apply(weighted([{ clusters: only(member2), weight: 1 }]));
    await member1.sees(web(ns, 4), { spec: { replicas: 0 } });
    expect(await member2.get(scaler)).toMatchObject(scaler);
    await place(weighted());
    await member1.sees(web(ns, 4), { spec: { replicas: 2 } });
    await member2.sees(scaler, half);
  });

  test("its 0 stays until the count rises, and the count returns when it is deleted", async ({ ns }) => {
    const scaler = autoscaler(web(ns, 2), 1, 8);
    const app = await place(placement(ns), sealed(ns, web(ns, 2), scaler));
    await scale(web(ns, 2), 0);
    expect(await replicasAfterEdit(ns, 2, "shop:2", scaler)).toBe(0);
    await ready(app);
    expect(await replicasAfterEdit(ns, 3, "shop:3", scaler)).toBe(3);

    await scale(web(ns, 2), 0);
    await hub.apply(sealed(ns, web(ns, 3, "shop:3")));
    await member1.sees(web(ns, 2), { spec: { replicas: 3 } });
  });

  test("a member's own ScaledObject keeps its 0 without an HPA", async ({ ns, onTestFinished }) => {
    const crd = withSpec(withMetadata(widgetCrd("keda.sh"), { name: "scaledobjects.keda.sh" }), {
      names: { kind: "ScaledObject", plural: "scaledobjects" },
    });
    const scaler = object("keda.sh/v1", "ScaledObject", `${ns}/scaler`, {
      spec: { scaleTargetRef: { name: "web" } },
    });
    onTestFinished(async () => {
      await member1.delete(crd);
    });
    await member1.apply(crd);
    await place(placement(ns), sealed(ns, web(ns, 2)));
    await eventually(() => member1.apply(scaler));
    await member1.sees(web(ns, 2), {
      metadata: { annotations: { [ANNOTATION.autoscaled]: "/spec/replicas=2 targeted" } },
    });
    await scale(web(ns, 2), 0);
    expect(await replicasAfterEdit(ns, 3, "shop:2")).toBe(0);
    await member1.delete(scaler);
    await member1.sees(web(ns, 2), { spec: { replicas: 3 } });
  });

  test("a custom kind keeps what was scaled at its own path", async ({ ns, onTestFinished }) => {
    const crd = widgetCrd(`${ns}.example`);
    const paths = { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" };
    Object.assign(recordAt(crd, "spec", "versions", "0")!, { subresources: { scale: paths } });
    const pool = (spec: object) => object(`${ns}.example/v1`, "Widget", `${ns}/pool`, { spec });
    const app = placement(ns);
    onTestFinished(async () => {
      await hub.delete(app);
      await member1.loses(pool({}));
      await member1.delete(crd);
    });
    await member1.apply(crd);
    await place(app, sealed(ns, pool({ size: 2, colour: "red" })));
    await scale(pool({}), 6);
    await hub.apply(sealed(ns, pool({ size: 2, colour: "blue" })));
    const live = await member1.sees(pool({}), { spec: { colour: "blue" } });
    expect(live.spec).toMatchObject({ size: 6 });
    await scale(pool({}), 0);
    await hub.apply(sealed(ns, pool({ size: 2, colour: "green" })));
    const idle = await member1.sees(pool({}), { spec: { colour: "green" } });
    expect(idle.spec).toMatchObject({ size: 0 });
  });

  test("a lower maximum loses no claim of a StatefulSet", async ({ ns }) => {
    const storage = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    const db = withSpec(
      { ...deployment(ns, "db"), kind: "StatefulSet" },
      {
        replicas: 2,
        podManagementPolicy: "Parallel",
        persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" },
        volumeClaimTemplates: [{ metadata: { name: "data" }, spec: storage }],
      },
    );
    const claim = object("v1", "PersistentVolumeClaim", `${ns}/data-db-1`);
    await hub.apply(sealed(ns, db, autoscaler(db, 1, 4)), placement(ns));
    await member1.sees(claim);
    await member1.sees(autoscaler(db, 1, 4));
    await hub.apply(sealed(ns, db, autoscaler(db, 1, 1)));
    await member1.sees(autoscaler(db, 1, 1), { spec: { maxReplicas: 1 } });
    const { annotations, ownerReferences } = (await member1.get(claim)).metadata;
    expect(annotations).toHaveProperty([ANNOTATION.keptFrom]);
    expect(ownerReferences).toContainEqual(expect.objectContaining({ name: "kube-system" }));
  });
});

test("what a controller scales outlasts edits and a restart, but not a new count", async ({ ns }) => {
  await place(placement(ns), sealed(ns, web(ns, 2)));
  await scale(web(ns, 2), 5);
  expect(await replicasAfterEdit(ns, 2, "shop:2")).toBe(5);
  await member1.restartAgent();
  await barrier(ns);
  expect(await replicasAfterEdit(ns, 2, "shop:3")).toBe(5);
  expect(await replicasAfterEdit(ns, 3, "shop:4")).toBe(3);

  for (const replicas of [6, 0]) {
    await scale(web(ns, 3), replicas, "kubectl");
    await member1.sees(web(ns, 3), { spec: { replicas: 3 } });
  }
});
