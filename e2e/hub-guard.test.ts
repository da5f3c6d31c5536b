import { HUB_NAMESPACE, LABEL } from "@fleetward/shared/api/names";
import { CRDS, objectPath, SECRETS } from "@fleetward/shared/kube/resource";
import { afterAll, describe, expect } from "vitest";
import { Api } from "./harness/api.ts";
import { hub, member1 } from "./harness/fleet.ts";
import {
  bindingOf,
  configMap,
  HUB_GUARDS,
  object,
  placement,
  resourceOf,
  withMetadata,
} from "./harness/objects.ts";
import { ScriptedMember } from "./harness/scripted-member.ts";
import { newToken } from "./harness/spare.ts";
import { DENIED, place, restoreFleet } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

afterAll(restoreFleet);

const liveGuards = () => Promise.all(HUB_GUARDS.map((part) => hub.get(part)));

describe.concurrent("the hub's guards", () => {
  test("deny an admin changes to what the agent generates", async ({ ns }) => {
    const binding = bindingOf(await place(placement(ns), configMap(ns)));
    await expect(hub.patch(binding, { spec: { withdraw: true } })).rejects.toMatchObject(DENIED);
    await expect(hub.patch(binding, { metadata: { finalizers: null } })).rejects.toMatchObject(DENIED);
    await expect(hub.delete(binding)).rejects.toMatchObject(DENIED);

    const secrets = await hub.client.list(SECRETS, {
      namespace: HUB_NAMESPACE,
      labelSelector: LABEL.generated,
    });
    expect(secrets.length).toBeGreaterThan(0);
    const edit = hub.client.patch(
      SECRETS,
      secrets[0]!.metadata,
      { data: { extra: "eA==" } },
      { dryRun: true },
    );
    await expect(edit).rejects.toMatchObject(DENIED);
  });

  test("let an admin write what the agent generates back unchanged", async ({ ns }) => {
    const binding = bindingOf(await place(placement(ns), configMap(ns)));
    const secrets = await hub.client.list(SECRETS, {
      namespace: HUB_NAMESPACE,
      labelSelector: LABEL.generated,
    });
    for (const item of [binding, ...secrets]) {
      await eventually(async () => {
        const live = await hub.get(item);
        const path = objectPath(resourceOf(live), live.metadata);
        const body = JSON.stringify(live);
        expect(
          await hub.client.request({ method: "PUT", path, contentType: "application/json", body }),
        ).toEqual(live);
      });
    }
  });

  test("let a backup tool create a binding", async ({ ns }) => {
    const app = await place(placement(ns), configMap(ns));
    const { spec, metadata } = await hub.get(bindingOf(app));
    const restored = withMetadata(bindingOf(app, "restored"), {
      labels: metadata.labels,
      finalizers: metadata.finalizers,
    });
    expect(await hub.create({ ...restored, spec }, { dryRun: true })).toMatchObject({ spec });
  });

  test("let an admin remove the finalizer of a binding that is being deleted", async ({ ns }) => {
    await using absent = await ScriptedMember.join(await newToken());
    const app = placement(ns, { clusters: { names: [absent.name] } });
    const binding = bindingOf(app, absent.name);
    await hub.apply(configMap(ns), app);
    await hub.sees(binding);
    await hub.delete(app);
    await hub.sees(binding, { metadata: { deletionTimestamp: expect.any(String) } });
    await hub.patch(binding, { metadata: { finalizers: null } });
    await hub.loses(binding, app);
  });

  test("deny Pods in a templates namespace, and nowhere else", async ({ ns }) => {
    const pod = (at: string) =>
      object("v1", "Pod", `${at}/web`, { spec: { containers: [{ name: "main", image: "shop:1" }] } });
    await hub.sees(object("v1", "ServiceAccount", `${ns}/default`));
    await expect(hub.create(pod(ns), { dryRun: true })).rejects.toMatchObject(DENIED);
    expect(await hub.create(pod("default"), { dryRun: true })).toMatchObject({ kind: "Pod" });
  });

  test("and its CRDs cannot be deleted with the agent's rights", async () => {
    const agent = new Api(
      "agent",
      await hub.cluster.serviceAccountKubeconfig(HUB_NAMESPACE, "fleetward-hub"),
    );
    const crds = await agent.client.list(CRDS, { labelSelector: LABEL.component });
    expect(crds).toHaveLength(7);
    for (const item of [...crds, ...HUB_GUARDS]) {
      // The wrong UID keeps a mistake in the chart from wrecking the fleet: the answer would then be 409.
      const refusal = { status: 403, message: expect.stringContaining("cannot delete resource") };
      await expect(agent.delete(item, { uid: "none" })).rejects.toMatchObject(refusal);
    }
  });
});

test("the hub's guards survive a stop and helm uninstall, and a restart does not rewrite them", async ({
  ns,
}) => {
  const binding = bindingOf(await place(placement(ns), configMap(ns)));
  const uids = await member1.uids(configMap(ns));
  const revisions = async () =>
    (await liveGuards()).map(({ metadata }) => [metadata.uid, metadata.generation]);
  const before = await revisions();

  await hub.agent.stop();
  expect(await revisions()).toEqual(before);
  await hub.agent.uninstall();
  try {
    expect(await revisions()).toEqual(before);
    await expect(hub.delete(binding)).rejects.toMatchObject(DENIED);
  } finally {
    await hub.agent.install();
  }

  const writes = hub.recordWrites();
  await restoreFleet();
  expect(await revisions()).toEqual(before);
  expect(writes().filter(({ uri }) => /admissionregistration|customresourcedefinitions/.test(uri))).toEqual(
    [],
  );
  expect(await member1.uids(configMap(ns))).toEqual(uids);
});

test("the hub's guards come back when they are deleted", async ({ ns }) => {
  const binding = bindingOf(await place(placement(ns), configMap(ns)));
  const specs = async () => (await liveGuards()).map(({ spec }) => spec);
  const before = await specs();
  for (const part of HUB_GUARDS) expect(await hub.delete(part)).toBe(true);
  await eventually(async () => expect(await specs()).toEqual(before));
  const edit = () => hub.patch(binding, { metadata: { labels: { edited: String(Date.now()) } } });
  await eventually(() => expect(edit()).rejects.toMatchObject(DENIED));
});
