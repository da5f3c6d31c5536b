import { LABEL } from "@fleetward/shared/api/names";
import { EVENTS } from "@fleetward/shared/kube/resource";
import { afterAll, expect } from "vitest";
import { boundTo, Troupe } from "./harness/acting-member.ts";
import { hub, member1 } from "./harness/fleet.ts";
import {
  configMap,
  deployment,
  namespace,
  object,
  placement,
  resourceOf,
  secret,
  withMetadata,
} from "./harness/objects.ts";
import { statusSays } from "./harness/reports.ts";
import { DENIED, place, ready, restoreFleet, SETTLING_MS } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { userWith } from "./harness/users.ts";
import { eventually, throughout } from "./harness/waiting.ts";

afterAll(restoreFleet);

const ALL = { resources: [{ kind: "*" }] };

test("controllers make nothing in a templates namespace, and all of it on a member", async ({ ns }) => {
  const { selector, template } = deployment(ns, "db").spec;
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const set = object("apps/v1", "StatefulSet", `${ns}/db`, {
    spec: { selector, template, volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }] },
  });
  const jobTemplate = { spec: { template: { spec: { ...template.spec, restartPolicy: "Never" } } } };
  const cron = object("batch/v1", "CronJob", `${ns}/tick`, {
    spec: { schedule: "@every 2s", concurrencyPolicy: "Forbid", jobTemplate },
  });
  await hub.apply(deployment(ns), set, cron, placement(ns, ALL));
  const made = (site) =>
    Promise.all(
      ["batch/v1 Job", "apps/v1 ReplicaSet", "apps/v1 ControllerRevision", "v1 PersistentVolumeClaim"].map(
        async (type) => {
          const resource = resourceOf(object(...type.split(" "), `${ns}/any`));
          return (await site.client.list(resource, { namespace: ns })).length > 0;
        },
      ),
    );
  await eventually(async () => expect(await made(member1)).toEqual([true, true, true, true]));
  await eventually(async () => {
    const denied = (await hub.client.list(EVENTS, { namespace: ns })).filter(({ message }) =>
      message.includes(LABEL.templates),
    );
    expect(denied.map(({ involvedObject }) => involvedObject.kind)).toEqual(
      expect.arrayContaining(["CronJob", "Deployment"]),
    );
  });
  expect(await made(hub)).toEqual([false, false, false, false]);
  await hub.delete(cron);
});

test("an operator makes no child in a templates namespace, but for a Secret", async ({ ns }) => {
  const operator = await userWith(ns, "edit");
  const { uid } = (await hub.create(configMap(ns))).metadata;
  const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "settings", uid, controller: true }];
  const child = (item) => operator.create(withMetadata(item, { ownerReferences }), { dryRun: true });
  await expect(child(configMap(ns, "child"))).rejects.toMatchObject(DENIED);
  expect(await child(secret(ns, "child"))).toMatchObject({ kind: "Secret" });
});

test("a new Placement of workloads waits for the label, and one that runs needs it no more", async ({
  ns: labelled,
  onTestFinished,
}) => {
  const ns = `${labelled}-plain`;
  const label = (value) => hub.patch(namespace(ns), { metadata: { labels: { [LABEL.templates]: value } } });
  const app = placement(ns, ALL);
  onTestFinished(async () => {
    await hub.delete(app);
  });
  await hub.apply(namespace(ns));
  await place(app, configMap(ns));
  await hub.apply(deployment(ns));
  const waits = () =>
    statusSays(app, ["TemplatesUndecided", `kubectl label namespace ${ns} ${LABEL.templates}=true`]);
  await waits();
  await hub.restartAgent();
  await restoreFleet();
  await waits();
  expect(await member1.find(deployment(ns))).toBeUndefined();
  const uids = await member1.uids(configMap(ns));

  await label("false");
  await member1.sees(deployment(ns));
  await ready(app);

  await label(null);
  await hub.restartAgent();
  await hub.apply(deployment(ns, "second"));
  await member1.sees(deployment(ns, "second"));
  expect(await member1.uids(configMap(ns))).toEqual(uids);
});

test("a Placement that waits for the label keeps what it takes over, where that runs", async ({
  ns: labelled,
  onTestFinished,
}) => {
  const ns = `${labelled}-plain`;
  const label = (value) => hub.patch(namespace(ns), { metadata: { labels: { [LABEL.templates]: value } } });
  await using troupe = new Troupe(labelled);
  const home = await troupe.add("a");
  const named = (name) => placement(ns, { ...ALL, clusters: { ...troupe.clusters, count: 1 } }, name);
  const [old, next] = [named("old"), named("next")];
  onTestFinished(async () => {
    await Promise.all([old, next].map((app) => hub.delete(app)));
  });
  await hub.apply(namespace(ns));
  await label("true");
  await place(old, deployment(ns));
  await label(null);
  await troupe.addAll("b", "c", "d");

  await hub.apply(next);
  await statusSays(next, ["TemplatesUndecided"]);
  await eventually(async () => expect(await boundTo(next)).toEqual([home.name]));
  await hub.delete(old);
  await throughout(SETTLING_MS, () => expect(home.orders).not.toContain("withdraw"));
  await label("true");
  await hub.loses(old);
  await ready(next);
  await eventually(() => expect(home.orders).toEqual(["put", "put", "withdraw"]));
});
