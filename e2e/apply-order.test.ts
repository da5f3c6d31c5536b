import { numberAt } from "@fleetward/shared/data/json";
import { objectPath, type KubeObject } from "@fleetward/shared/kube/resource";
import { describe, expect } from "vitest";
import { anywhere, operatorIn, sealed, statusNames } from "./harness/applying.ts";
import { hub, member1 } from "./harness/fleet.ts";
import { openNamespace } from "./harness/namespaces.ts";
import {
  appliedBindingOf,
  bindingOf,
  clusterPlacement,
  configMap,
  deployment,
  namespace,
  object,
  placement,
  service,
  widgetCrd,
  resourceOf,
} from "./harness/objects.ts";
import { place, ready } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually, throughout } from "./harness/waiting.ts";

const ADMISSION = "admissionregistration.k8s.io/v1";

describe.concurrent("on a member", () => {
  test("Namespaces and CRDs come first and webhooks last, and they go in reverse", async ({ ns }) => {
    const inner = `${ns}-inner`;
    const webhook = object(ADMISSION, "ValidatingWebhookConfiguration", ns);
    const widget = object(`${ns}.example.com/v1`, "Widget", `${inner}/one`, { spec: {} });
    const stages = [
      [namespace(inner), widgetCrd(`${ns}.example.com`)],
      [configMap(inner)],
      [deployment(inner)],
      [webhook],
    ];
    const writes = member1.recordWrites();
    function expectInOrder(groups: KubeObject[][], verb: string) {
      const done = writes().filter((write) => write.verb === verb && !write.dryRun && write.code! < 300);
      const timeOf = (item: KubeObject) => {
        const path = objectPath(resourceOf(item), item.metadata);
        const write = done.find(({ uri }) => uri.split("?")[0] === path);
        expect(write, `${verb} ${path}`).toBeDefined();
        return `${write!.time} ${item.kind}`;
      };
      const times = groups.flatMap((group) => group.map(timeOf).sort());
      expect(times.toSorted()).toEqual(times);
    }

    const app = clusterPlacement(ns, { resources: anywhere(sealed(ns)), onRemove: "DeleteAll" });
    await place(app, sealed(ns, widget, ...stages.flat().reverse()));
    expectInOrder(stages, "patch");
    expectInOrder([stages[0]!, [widget], [webhook]], "patch");

    await hub.delete(app);
    await eventually(() => expectInOrder(stages.toReversed(), "delete"));
    expectInOrder([[webhook], [widget], stages[0]!], "delete");
  });

  test("an object that fails holds up neither its own stage nor a later one", async ({ ns }) => {
    const invalid = configMap(ns, "invalid", { "not a key": "1" });
    const app = placement(ns);
    await hub.apply(sealed(ns, invalid, configMap(ns), deployment(ns)), app);
    for (const item of [configMap(ns), deployment(ns)]) await member1.sees(item);
    await statusNames(app, invalid, "ApplyFailed", ["not a key"]);

    await hub.apply(sealed(ns, configMap(ns, "invalid"), configMap(ns), deployment(ns)));
    await ready(app);
  });

  test("a Service whose node port is taken is placed once the port is free", async ({ ns }) => {
    const local = service(ns, "local", { type: "NodePort" });
    await member1.apply(openNamespace(ns), local);
    const nodePort = numberAt(await member1.get(local), "spec", "ports", "0", "nodePort");
    const app = placement(ns);
    await hub.apply(
      sealed(ns, service(ns, "web", { type: "NodePort", ports: [{ port: 80, nodePort }] })),
      app,
    );
    await hub.seesCondition(app, "Applied", { message: expect.stringContaining("already allocated") });
    await member1.delete(local);
    await ready(app);
  });

  test("a finalizer that blocks a deletion is named, and holds up no other", async ({ ns }) => {
    const app = await place(placement(ns), configMap(ns), configMap(ns, "free"));
    const operator = await operatorIn(ns);
    await operator.patch(configMap(ns), { metadata: { finalizers: ["example.com/hold"] } });
    await hub.delete(app);
    await member1.loses(configMap(ns, "free"));
    await statusNames(app, configMap(ns), "DeletionBlocked", ["example.com/hold"]);

    await operator.patch(configMap(ns), { metadata: { finalizers: null } });
    await hub.loses(bindingOf(app), app);
    await member1.loses(configMap(ns), appliedBindingOf(app));
  });

  test("an admission policy that denies a deletion is named, and the deletion is retried", async ({ ns }) => {
    const app = await place(placement(ns), configMap(ns));
    const policy = object(ADMISSION, "ValidatingAdmissionPolicy", `${ns}-retain`, {
      spec: {
        matchConstraints: {
          namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": ns } },
          resourceRules: [
            { apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["DELETE"] },
          ],
        },
        validations: [{ expression: "false", message: "kept for the auditors" }],
      },
    });
    const binding = object(ADMISSION, "ValidatingAdmissionPolicyBinding", `${ns}-retain`, {
      spec: { policyName: policy.metadata.name, validationActions: ["Deny"] },
    });
    await member1.apply(policy, binding);
    const probe = configMap(ns, "probe");
    await eventually(async () => {
      await member1.apply(probe);
      await expect(member1.delete(probe)).rejects.toThrow("auditors");
    });

    await hub.delete(configMap(ns));
    await statusNames(app, configMap(ns), "DeletionBlocked", [`${ns}-retain`, "kept for the auditors"]);
    for (const part of [binding, policy]) await member1.delete(part);
    await member1.loses(configMap(ns));
  });

  test("three ConfigMaps of 900 KiB arrive, and the records of them stay small", async ({ ns }) => {
    const large = ["a", "b", "c"].map((name) => configMap(ns, name, { value: name.repeat(900 * 1024) }));
    const app = await place(placement(ns), ...large);
    for (const item of large) expect((await member1.get(item)).data).toEqual(item.data);
    for (const record of [await hub.get(bindingOf(app)), await member1.get(appliedBindingOf(app))])
      expect(JSON.stringify(record).length).toBeLessThan(16_384);
    for (const item of large) await hub.delete(item);
  });
});

test("500 failing objects make a small status that then stays as it is, and are not tried over and over", async ({
  ns,
}) => {
  const invalid = Array.from({ length: 500 }, (_, i) => configMap(ns, `item-${i}`, { "not a key": "1" }));
  const app = placement(ns);
  await hub.apply(sealed(ns, ...invalid, deployment(ns)), app);
  const counts = { applied: 1, healthy: 1 };
  await hub.sees(bindingOf(app), { status: { ...counts, failed: 500 } });
  await member1.sees(appliedBindingOf(app), { status: counts });
  await statusNames(app, invalid[0]!, "ApplyFailed", ["not a key"]);

  const read = () => Promise.all([hub.get(app), hub.get(bindingOf(app)), member1.get(appliedBindingOf(app))]);
  const records = await eventually(async () => {
    const writes = member1.recordWrites();
    const before = await read();
    await throughout(3000, async () => expect(await read()).toEqual(before));
    expect(writes().filter(({ uri }) => uri.includes(ns)).length, "requests for what cannot succeed").toBe(0);
    return before;
  });
  for (const { status } of records) expect(JSON.stringify(status).length).toBeLessThan(16_384);
  await hub.delete(app);
  await hub.loses(bindingOf(app));
});
