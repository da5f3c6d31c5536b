import { LABEL } from "@fleetward/shared/api/names";
import { describe, expect } from "vitest";
import { hub, member1, member2, members } from "./harness/fleet.ts";
import { openNamespace } from "./harness/namespaces.ts";
import {
  appliedBindingOf,
  bindingOf,
  clusterPlacement,
  configMap,
  deployment,
  memberCluster,
  object,
  placement,
  secret,
  selecting,
  service,
  serviceAccount,
  widgetCrd,
  withMetadata,
} from "./harness/objects.ts";
import { barrier, place, ready, seesEvent } from "./harness/steps.ts";
import { test } from "./harness/test.ts";

describe.concurrent("a placement", () => {
  test("runs an application on every member, and reports it Ready", async ({ ns }) => {
    const objects = [
      configMap(ns),
      secret(ns, "login", { password: "hunter2" }),
      serviceAccount(ns, "web"),
      service(ns),
      deployment(ns),
    ];
    const app = await place(
      placement(ns, { resources: [{ kind: "*" }], clusters: { names: ["*"] } }),
      ...objects,
    );

    await hub.sees(app, { status: { observedGeneration: 1, objects: 5, members: 2, readyMembers: 2 } });
    for (const type of ["Scheduled", "Applied", "Healthy"]) await hub.seesCondition(app, type);
    for (const member of members) {
      for (const item of objects) {
        const live = await member.get(item);
        expect(live).toMatchObject(item);
        expect(live.metadata.labels).toEqual({ [LABEL.managed]: "true" });
      }
      await member.sees(appliedBindingOf(app), {
        spec: { placement: `${ns}/app` },
        status: { objects: 5, healthy: 5 },
      });
      const binding = await hub.get(bindingOf(app, member.name));
      expect(binding.metadata.labels).toMatchObject({
        [LABEL.placement]: "app",
        [LABEL.member]: member.name,
      });
      expect(JSON.stringify(binding)).not.toContain(btoa("hunter2"));
    }
    for (const { agent } of [hub, ...members]) expect(agent.process.log()).not.toContain(btoa("hunter2"));
  });

  test("selects objects by kind, by name and by label, and no others", async ({ ns }) => {
    const picked = [
      secret(ns, "by-kind"),
      configMap(ns, "by-name"),
      withMetadata(serviceAccount(ns, "by-label"), { labels: { app: "shop" } }),
    ];
    const passedOver = [configMap(ns, "other"), serviceAccount(ns, "other")];
    const resources = [
      { kind: "Secret" },
      { kind: "ConfigMap", name: "by-name" },
      { labelSelector: { matchLabels: { app: "shop" } } },
    ];
    await place(placement(ns, { resources }), ...picked, ...passedOver);
    for (const item of picked) expect(await member1.find(item)).toBeDefined();
    for (const item of passedOver) expect(await member1.find(item)).toBeUndefined();
    expect(await member2.find(picked[0]!)).toBeUndefined();
  });

  test("follows the labels of members", async ({ ns, onTestFinished }) => {
    const label = (name: string, value: string | null) =>
      hub.patch(memberCluster(name), { metadata: { labels: { [ns]: value } } });
    onTestFinished(async () => {
      await label("member-1", null);
    });
    await label("member-2", "yes");
    await place(
      placement(ns, { clusters: { labelSelector: { matchLabels: { [ns]: "yes" } } } }),
      configMap(ns),
    );
    await member2.sees(configMap(ns));
    expect(await member1.find(configMap(ns))).toBeUndefined();

    await label("member-1", "yes");
    await member1.sees(configMap(ns));
    await label("member-2", null);
    await member2.loses(configMap(ns));
  });

  test("delivers changes in place: new values, dropped fields and new objects", async ({ ns }) => {
    await place(placement(ns), configMap(ns, "settings", { kept: "1", dropped: "1" }));
    const uids = await member1.uids(configMap(ns));
    await hub.apply(configMap(ns, "settings", { kept: "2" }), configMap(ns, "later"));
    expect((await member1.sees(configMap(ns), { data: { kept: "2" } })).data).toEqual({ kept: "2" });
    await member1.sees(configMap(ns, "later"));
    expect(await member1.uids(configMap(ns))).toEqual(uids);
  });

  test("carries a custom resource", async ({ ns }) => {
    const crd = widgetCrd(`${ns}.example.com`);
    await Promise.all(
      [hub, member1].map((site) => site.apply(crd).then(() => site.seesCondition(crd, "Established"))),
    );
    const widget = object(`${ns}.example.com/v1`, "Widget", `${ns}/one`, { spec: { size: 3 } });
    await place(placement(ns, { resources: selecting(widget) }), widget);
    expect(await member1.get(widget)).toMatchObject(widget);
  });

  test("as a ClusterPlacement, carries cluster-wide and namespaced objects", async ({ ns }) => {
    const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get", "update"] }];
    const role = object("rbac.authorization.k8s.io/v1", "ClusterRole", ns, { rules });
    const resources = [...selecting(role), { kind: "ConfigMap", namespace: ns }];
    const app = await place(clusterPlacement(ns, { resources }), role, configMap(ns));
    expect(await member1.get(role)).toMatchObject(role);
    await hub.sees(bindingOf(app), { status: { objects: 2, applied: 2 } });
    await hub.delete(app);
    await member1.loses(role, configMap(ns));
  });

  test("is unhealthy while a Deployment is, and names it and the member", async ({ ns }) => {
    const app = placement(ns, { resources: [{ kind: "Deployment" }] });
    await hub.apply(deployment(ns, "web", "shop:broken"), app);
    await hub.seesCondition(app, "Applied");
    const message = expect.stringMatching(/(?=.*member-1).*web/);
    await hub.seesCondition(app, "Healthy", { status: "False", reason: "Unhealthy", message });
    await hub.seesCondition(app, "Ready", { status: "False" });

    await hub.apply(deployment(ns, "web", "shop:2"));
    await ready(app);
  });

  test("says when no member or no object matches", async ({ ns }) => {
    const nowhere = placement(ns, { clusters: { names: ["absent"] } }, "nowhere");
    const nothing = placement(ns, { resources: [{ kind: "ConfigMap", name: "absent" }] }, "nothing");
    await hub.apply(configMap(ns), nowhere, nothing);
    await hub.seesCondition(nowhere, "Ready", { status: "False", reason: "NoMembers" });
    await hub.seesCondition(nothing, "Ready", { status: "False", reason: "NoObjects" });
  });

  test("refuses to take over an object that a member already has", async ({ ns }) => {
    const local = configMap(ns, "settings", { owner: "local" });
    await member1.apply(openNamespace(ns), local);
    const before = await member1.get(local);
    const app = placement(ns, { clusters: { names: ["member-?"] } });
    await hub.apply(configMap(ns), configMap(ns, "other"), app);

    await hub.seesCondition(app, "Applied", { status: "False", reason: "AlreadyExists" });
    await hub.sees(app, {
      status: { problems: [{ member: "member-1", object: `ConfigMap ${ns}/settings` }] },
    });
    await seesEvent(app, { type: "Warning", reason: "AlreadyExists" });
    await member1.sees(configMap(ns, "other"));
    await member2.sees(configMap(ns));

    await hub.delete(app);
    await hub.loses(bindingOf(app));
    await barrier(ns);
    expect(await member1.get(local)).toEqual(before);
  });
});

describe.concurrent("drift on a member", () => {
  test("is repaired after an edit", async ({ ns }) => {
    await place(placement(ns), configMap(ns));
    await member1.exempt.patch(configMap(ns), { data: { value: "edited" } });
    await member1.sees(configMap(ns), { data: { value: "1" } });
  });

  test("is repaired after a deletion", async ({ ns }) => {
    await place(placement(ns), configMap(ns));
    expect(await member1.exempt.delete(configMap(ns))).toBe(true);
    await member1.sees(configMap(ns), { data: { value: "1" } });
  });

  test("is repaired after the managed label is removed", async ({ ns }) => {
    await place(placement(ns), configMap(ns));
    await member1.exempt.patch(configMap(ns), { metadata: { labels: null } });
    await member1.sees(configMap(ns), { metadata: { labels: { [LABEL.managed]: "true" } } });
  });
});
