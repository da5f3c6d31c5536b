import { numberAt } from "@fleetward/shared/data/json";
import { afterAll, describe, expect } from "vitest";
import { anywhere, operatorIn, recordWritesTo, sealed, withSpec } from "./harness/applying.ts";
import { hub, member1 } from "./harness/fleet.ts";
import {
  clusterPlacement,
  configMap,
  deployment,
  object,
  placement,
  selecting,
  serviceAccount,
  withMetadata,
} from "./harness/objects.ts";
import { barrier, DENIED, place, ready, restoreFleet } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually, throughout } from "./harness/waiting.ts";

function job(ns: string, name: string, spec: object = {}, image = "migrate:1") {
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "main", image }] } };
  return object("batch/v1", "Job", `${ns}/${name}`, { spec: { template, ...spec } });
}

function web(ns: string, image: string, replicas = 2) {
  return withSpec(deployment(ns, "web", image), { replicas });
}

/** The replicas that the member has as soon as it has this image. */
async function replicasWith(ns: string, image: string) {
  const live = await member1.sees(deployment(ns), {
    spec: { template: { spec: { containers: [{ image }] } } },
  });
  return numberAt(live, "spec", "replicas");
}

function autoscaler(ns: string, minReplicas: number) {
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
  return object("autoscaling/v2", "HorizontalPodAutoscaler", `${ns}/web`, {
    spec: { scaleTargetRef, minReplicas, maxReplicas: 8 },
  });
}

function countRuns(item: ReturnType<typeof job>) {
  const writes = recordWritesTo(item);
  return () => writes().filter(({ code }) => code === 201).length;
}

describe.concurrent("beside a member's own controllers", () => {
  test("an autoscaler keeps its replicas through a new image", async ({ ns }) => {
    await place(placement(ns, { resources: [{ kind: "Deployment" }] }), web(ns, "shop:1"));
    // Reaching its minimum is the one thing that an autoscaler does without metrics.
    await member1.apply(autoscaler(ns, 8));
    const scaled = await member1.sees(deployment(ns), { spec: { replicas: 8 } });
    // Created, marked as autoscaled, and scaled. A repair in between would have added to these.
    expect(scaled.metadata.generation).toBeLessThanOrEqual(3);
    await barrier(ns);

    await hub.apply(web(ns, "shop:2"));
    expect(await replicasWith(ns, "shop:2")).toBe(8);
    await ready(placement(ns));
    expect(await replicasWith(ns, "shop:2")).toBe(8);
  });

  test("with no autoscaler, scaling by hand is drift", async ({ ns }) => {
    await place(placement(ns, { resources: [{ kind: "Deployment" }] }), web(ns, "shop:1"));
    await member1.patchSubresource(deployment(ns), "scale", { spec: { replicas: 3 } });
    await member1.sees(deployment(ns), { spec: { replicas: 2 } });
  });

  test("a pull secret, a finalizer and a caBundle that an operator adds stay, and writes stop", async ({
    ns,
  }) => {
    const account = serviceAccount(ns, "runner");
    const hook = { name: "idle.example.com", admissionReviewVersions: ["v1"], sideEffects: "None" };
    // It has no rules, so it is never called.
    const webhook = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", ns, {
      webhooks: [{ ...hook, clientConfig: { service: { namespace: ns, name: "absent" } } }],
    });
    const app = await place(
      clusterPlacement(ns, { resources: anywhere(sealed(ns)) }),
      sealed(ns, account, webhook),
    );
    const operator = await operatorIn(ns);
    const added = {
      imagePullSecrets: [{ name: "registry" }],
      metadata: { finalizers: ["example.com/hold"] },
    };
    const caBundle = btoa("authority");
    await operator.patch(account, added);
    await operator.patch(webhook, [
      { op: "add", path: "/webhooks/0/clientConfig/caBundle", value: caBundle },
    ]);

    const labels = { release: "2" };
    await hub.apply(sealed(ns, withMetadata(account, { labels }), withMetadata(webhook, { labels })));
    for (const item of [account, webhook]) await member1.sees(item, { metadata: { labels } });
    await ready(app);
    const recorders = [account, webhook].map(recordWritesTo);
    await throughout(2000, () => expect(recorders.flatMap((writes) => writes())).toEqual([]));
    expect(await member1.get(account)).toMatchObject(added);
    expect(await member1.get(webhook)).toMatchObject({ webhooks: [{ clientConfig: { caBundle } }] });
    await operator.patch(account, { metadata: { finalizers: null } });
  });

  test("an ignored field starts as declared, and is then an operator's to change", async ({ ns }) => {
    const apply = { ignoreFields: [{ kind: "ConfigMap", path: "/data/tuned" }] };
    const settings = (value: string) => configMap(ns, "settings", { value, tuned: "hub" });
    await place(placement(ns, { apply }), settings("1"));
    expect((await member1.get(configMap(ns))).data).toEqual({ value: "1", tuned: "hub" });

    const operator = await operatorIn(ns);
    await operator.patch(configMap(ns), { data: { tuned: "local" } });
    await expect(operator.patch(configMap(ns), { data: { value: "local" } })).rejects.toMatchObject(DENIED);
    await hub.apply(settings("2"));
    await member1.sees(configMap(ns), { data: { value: "2", tuned: "local" } });

    await hub.apply(placement(ns));
    await member1.sees(configMap(ns), { data: { value: "2", tuned: "hub" } });
    await expect(operator.patch(configMap(ns), { data: { tuned: "local" } })).rejects.toMatchObject(DENIED);
  });

  test("ignoring a field of a live placement leaves its value alone", async ({ ns }) => {
    const resources = [{ kind: "Deployment" }];
    await place(placement(ns, { resources }), web(ns, "shop:1"));
    const apply = { ignoreFields: [{ kind: "Deployment", path: "/spec/replicas" }] };
    await place(placement(ns, { resources, apply }), web(ns, "shop:2", 3));
    // The two edits race, so either declared value may be the last that was applied. The default is neither.
    expect([2, 3]).toContain(await replicasWith(ns, "shop:2"));

    await member1.patchSubresource(deployment(ns), "scale", { spec: { replicas: 4 } });
    await hub.apply(web(ns, "shop:3"));
    await member1.sees(deployment(ns), web(ns, "shop:3", 4));
  });

  test("replicas stay when one edit adds an autoscaler and drops them from the manifest", async ({ ns }) => {
    await place(placement(ns), sealed(ns, web(ns, "shop:1", 3)));
    const unsized = withSpec(deployment(ns, "web", "shop:2"), { replicas: undefined });
    await hub.apply(sealed(ns, unsized, autoscaler(ns, 1)));
    expect(await replicasWith(ns, "shop:2")).toBe(3);
  });

  test("a Job that is deleted before it has finished comes back", async ({ ns }) => {
    const stuck = job(ns, "stuck", {}, "migrate:broken");
    await hub.apply(sealed(ns, stuck), placement(ns));
    const { uid } = (await member1.sees(stuck)).metadata;
    await member1.exempt.delete(stuck, { propagationPolicy: "Background" });
    await eventually(async () => expect(await member1.uids(stuck)).not.toEqual([uid]));
  });
});

describe("across a restart of the member's agent", () => {
  afterAll(restoreFleet);

  test("a Job runs once, even after its TTL has removed it, and again only when it is changed", async ({
    ns,
  }) => {
    const plain = job(ns, "plain");
    const brief = job(ns, "brief", { ttlSecondsAfterFinished: 0 });
    const counters = [plain, brief].map(countRuns);
    const runs = () => counters.map((count) => count());
    const app = await place(
      placement(ns, { resources: selecting(plain, sealed(ns)) }),
      plain,
      sealed(ns, brief),
    );
    await member1.seesCondition(plain, "Complete");
    await member1.loses(brief);
    await barrier(ns);
    expect(runs()).toEqual([1, 1]);

    await member1.restartAgent();
    await barrier(ns);
    await ready(app);
    await throughout(1500, () => expect(runs()).toEqual([1, 1]));

    await hub.apply(sealed(ns, job(ns, "brief", { ttlSecondsAfterFinished: 0 }, "migrate:2")));
    await eventually(() => expect(runs()).toEqual([1, 2]));
    await hub.delete(app);
    await member1.loses(plain, brief);
  });
});
