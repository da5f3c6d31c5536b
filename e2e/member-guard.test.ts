import { ANNOTATION, LABEL } from "@fleetward/shared/api/names";
import { collectionPath, CONFIG_MAPS, PODS } from "@fleetward/shared/kube/resource";
import { describe, expect } from "vitest";
import { Api } from "./harness/api.ts";
import { member1, member2 } from "./harness/fleet.ts";
import { configMap, deployment, MEMBER_GUARD, placement, withMetadata } from "./harness/objects.ts";
import { barrier, DENIED, place } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

async function operatorIn(ns: string, name = "operator") {
  const operator = new Api(name, await member1.accountKubeconfig(ns, name, "cluster-admin"));
  await operator.sees(configMap("default", "kube-root-ca.crt"));
  return operator;
}

describe.concurrent("on a placed object, the member's guard", () => {
  test("denies a cluster admin every change, and names the placement to edit", async ({ ns }) => {
    const settings = configMap(ns);
    await place(placement(ns), settings);
    const before = await member1.get(settings);
    const attempts = [
      () => member1.patch(settings, { data: { value: "2" } }),
      () => member1.patch(settings, { data: { added: "1" } }),
      () => member1.patch(settings, { metadata: { labels: { [LABEL.managed]: null } } }),
      () => member1.patch(settings, { metadata: { annotations: { [ANNOTATION.object]: null } } }),
      () => member1.apply(configMap(ns, "settings", { value: "2" })),
      () => member1.delete(settings),
      () => member1.client.request({ method: "DELETE", path: collectionPath(CONFIG_MAPS, ns) }),
    ];
    for (const attempt of attempts) {
      const message = expect.stringContaining(`${ns}/app`);
      await expect(attempt(), String(attempt)).rejects.toMatchObject({
        ...DENIED,
        reason: "Forbidden",
        message,
      });
    }
    expect(await member1.get(settings)).toEqual(before);
  });

  test("denies a cluster admin the creation of one", async ({ ns }) => {
    await place(placement(ns), configMap(ns));
    const { labels, annotations = {} } = (await member1.get(configMap(ns))).metadata;
    const own = annotations[ANNOTATION.object]?.replace(/settings$/, "forged") ?? "";
    const forged = withMetadata(configMap(ns, "forged"), {
      labels,
      annotations: { ...annotations, [ANNOTATION.object]: own },
    });
    await expect(member1.create(forged)).rejects.toMatchObject(DENIED);
  });

  test("lets a service account add fields, which then stay", async ({ ns }) => {
    const settings = configMap(ns);
    await place(placement(ns), settings);
    const operator = await operatorIn(ns);
    const added = {
      metadata: { finalizers: ["example.com/hold"], annotations: { seen: "yes" } },
      data: { caBundle: "x" },
    };
    await operator.patch(settings, added);
    await barrier(ns);
    expect(await member1.get(settings)).toMatchObject(added);
    await operator.patch(settings, { metadata: { finalizers: null } });
  });

  test("denies a service account what Fleetward owns, and deletion", async ({ ns }) => {
    const settings = configMap(ns);
    await place(placement(ns), settings);
    const operator = await operatorIn(ns);
    const attempts = [
      () => operator.patch(settings, { data: { value: "2" } }),
      () => operator.patch(settings, { data: { value: null } }),
      () => operator.patch(settings, { metadata: { labels: { [LABEL.managed]: null } } }),
      () => operator.patch(settings, { metadata: { managedFields: [{}] } }),
      () => operator.apply(configMap(ns, "settings", { value: "2" })),
      () =>
        operator.client.apply(CONFIG_MAPS, configMap(ns, "settings", { value: "2" }), { manager: "other" }),
      () => operator.delete(settings),
    ];
    for (const attempt of attempts) await expect(attempt(), String(attempt)).rejects.toMatchObject(DENIED);
  });

  test("lets /status and /scale pass", async ({ ns }) => {
    const web = deployment(ns);
    await place(placement(ns, { resources: [{ kind: "Deployment" }] }), web);
    const status = { status: { collisionCount: 1 } };
    expect(await member1.patchSubresource(web, "status", status)).toMatchObject(status);
    const scale = { spec: { replicas: 2 } };
    expect(await member1.patchSubresource(web, "scale", scale)).toMatchObject(scale);
    await expect(member1.patch(web, { spec: { replicas: 3 } })).rejects.toMatchObject(DENIED);
  });

  test("exempts system:masters and the service accounts of kube-system", async ({ ns }) => {
    await place(placement(ns), configMap(ns));
    for (const api of [member1.exempt, await operatorIn("kube-system", ns)]) {
      const edit = { data: { value: api.name } };
      expect(await api.patch(configMap(ns), edit)).toMatchObject(edit);
    }
  });

  test("does not mistake a child that inherited the marks for its parent", async ({ ns }) => {
    await place(placement(ns), configMap(ns));
    const { labels, annotations } = (await member1.get(configMap(ns))).metadata;
    const child = withMetadata(configMap(ns, "child"), { labels, annotations });
    for (const api of [member1, await operatorIn(ns)]) {
      await api.create(child);
      await api.patch(child, { data: { value: "edited" } });
      await barrier(ns);
      expect((await api.get(child)).data).toEqual({ value: "edited" });
      expect(await api.delete(child)).toBe(true);
    }
  });

  test("lets an admin delete the Pods of a Deployment", async ({ ns }) => {
    await place(placement(ns, { resources: [{ kind: "Deployment" }] }), deployment(ns));
    const [pod] = await member1.client.list(PODS, { namespace: ns });
    expect(await member1.delete(pod!)).toBe(true);
  });
});

test("the member's guard comes back when it is deleted or edited", async ({ ns }) => {
  await place(placement(ns, { clusters: { names: ["member-2"] } }), configMap(ns));
  const [policy, binding] = MEMBER_GUARD;
  const specs = { policy: (await member2.get(policy)).spec, binding: (await member2.get(binding)).spec };
  const restored = () =>
    eventually(async () => {
      expect({
        policy: (await member2.get(policy)).spec,
        binding: (await member2.get(binding)).spec,
      }).toEqual(specs);
    });

  for (const part of MEMBER_GUARD) expect(await member2.delete(part)).toBe(true);
  await restored();
  await member2.patch(policy, { spec: { matchConditions: [{ name: "never", expression: "false" }] } });
  await member2.patch(binding, { spec: { validationActions: ["Audit"] } });
  await restored();
  await eventually(() =>
    expect(member2.patch(configMap(ns), { data: { value: "2" } })).rejects.toMatchObject(DENIED),
  );
});
