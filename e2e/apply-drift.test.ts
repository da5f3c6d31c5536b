import { setTimeout as sleep } from "node:timers/promises";
import { stringAt } from "@fleetward/shared/data/json";
import { CONFIG_MAPS, type KubeObject } from "@fleetward/shared/kube/resource";
import { afterAll, describe, expect } from "vitest";
import { recordWritesTo, sealed, statusNames, withSpec } from "./harness/applying.ts";
import { hub, member1 } from "./harness/fleet.ts";
import { bindingOf, configMap, deployment, object, placement, secret } from "./harness/objects.ts";
import { barrier, place, ready, restoreFleet } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually, throughout } from "./harness/waiting.ts";
import { mutateIn } from "./harness/webhook.ts";

const UNGUARDED = { guard: "Disabled" };

async function statusOf(app: KubeObject): Promise<string> {
  return JSON.stringify((await hub.get(bindingOf(app))).status);
}

/** Repeats a write until the placement reports it and `check` has passed, since the report ends with the fight. */
async function fight(
  app: KubeObject,
  write: () => Promise<unknown>,
  check: () => Promise<unknown>,
): Promise<void> {
  const over = new AbortController();
  async function keepWriting(): Promise<void> {
    for (; !over.signal.aborted; await sleep(200)) await write();
  }
  const reported = hub.seesCondition(app, "Ready", { reason: "Contested" }).then(check);
  await Promise.all([keepWriting(), reported.finally(() => over.abort())]);
}

function touch(item: KubeObject): Promise<unknown> {
  return member1.exempt.patch(item, { metadata: { labels: { touched: "yes" } } });
}

describe.concurrent("another writer", () => {
  test("that keeps changing a field is named, holds back no edit, and is forgotten once it stops", async ({
    ns,
  }) => {
    const app = await place(placement(ns, { apply: UNGUARDED }), configMap(ns));
    const { metadata } = configMap(ns);
    const change = () =>
      member1.client.patch(CONFIG_MAPS, metadata, { data: { value: "local" } }, { manager: "rival" });
    await fight(app, change, () => statusNames(app, configMap(ns), "Contested", ["rival", "/data/value"]));

    await change();
    await hub.apply(configMap(ns, "settings", { value: "2" }));
    await member1.sees(configMap(ns), { data: { value: "2" } });
    await ready(app);
  });

  test("that keeps scaling a workload with kubectl is named", async ({ ns }) => {
    const web = deployment(ns);
    const app = await place(placement(ns), sealed(ns, web));
    const scale = () => member1.patchSubresource(web, "scale", { spec: { replicas: 7 } }, "kubectl");
    await fight(app, scale, () => statusNames(app, web, "Contested", ["kubectl", "/spec/replicas"]));
  });

  test("that keeps deleting an object is reported, and the object returns once it stops", async ({ ns }) => {
    const app = await place(placement(ns, { apply: UNGUARDED }), configMap(ns));
    await fight(
      app,
      () => member1.delete(configMap(ns)),
      async () => expect(await statusOf(app)).toContain("keeps deleting it"),
    );
    await ready(app);
    await member1.get(configMap(ns));
  });
});

describe.concurrent("an object in another API version than the member prefers", () => {
  test("is not written again for its status, and is still repaired", async ({ ns }) => {
    const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
    const scaler = object("autoscaling/v1", "HorizontalPodAutoscaler", `${ns}/web`, {
      spec: { scaleTargetRef, maxReplicas: 8, targetCPUUtilizationPercentage: 50 },
    });
    const writes = recordWritesTo(scaler);
    await hub.apply(sealed(ns, scaler), placement(ns));
    await member1.sees(scaler);
    await member1.patchSubresource(scaler, "status", { status: { currentReplicas: 1, desiredReplicas: 1 } });
    await barrier(ns);
    await throughout(1500, () => expect(writes()).toHaveLength(1));

    await member1.exempt.patch(scaler, { spec: { targetCPUUtilizationPercentage: 90 } });
    await member1.sees(scaler, { spec: { targetCPUUtilizationPercentage: 50 } });
  });
});

describe.concurrent("a member's webhook", () => {
  test.for(["Repair", "Report"])(
    "that rewrites a Secret during another's write is reported under %s, without its data",
    async (drift, { ns }) => {
      const log = member1.recordLog();
      const values = ["declared-passphrase", "rewritten-passphrase"] as const;
      const login = secret(ns, "login", { password: values[0] });
      const app = await place(placement(ns, { resources: [{ kind: "Secret" }], apply: { drift } }), login);
      let patch = [{ op: "replace", path: "/data/password", value: btoa(values[1]) }];
      await using _webhook = await mutateIn(ns, () => patch);
      await touch(login);
      const shown = await statusNames(app, login, drift === "Repair" ? "Contested" : "Drifted", [
        "/data/password",
      ]);
      for (const value of values)
        for (const form of [value, btoa(value)]) expect(shown + log()).not.toContain(form);

      patch = [];
      await hub.apply(placement(ns, { resources: [{ kind: "Secret" }] }));
      await member1.sees(login, { data: { password: btoa(values[0]) } });
      await ready(app);
    },
  );

  test("that rewrites every apply gets a note for the image alone, and no more writes", async ({ ns }) => {
    const app = await place(placement(ns), configMap(ns));
    const containers = "/spec/template/spec/containers";
    await using _webhook = await mutateIn(ns, (written) => {
      const first = stringAt(written, "spec", "template", "spec", "containers", "0", "name");
      if (first !== "main") return [];
      return [
        { op: "replace", path: `${containers}/0/image`, value: "mirror.example.com/shop:1" },
        { op: "add", path: `${containers}/0`, value: { name: "proxy", image: "mesh:1" } },
      ];
    });
    const main = { name: "main", image: "shop:1", resources: { limits: { cpu: 0.5, memory: "1024Mi" } } };
    const { template } = deployment(ns).spec as { template: object };
    const web = withSpec(deployment(ns), {
      paused: false,
      template: { ...template, spec: { containers: [main] } },
    });
    const writes = recordWritesTo(web);
    await hub.apply(sealed(ns, web));
    await statusNames(app, web, "Rewritten", [`at ${containers}/0/image;`]);
    await ready(app);
    await touch(web);
    await barrier(ns);
    await throughout(1500, () => expect(writes()).toHaveLength(1));
  });

  test("that hangs for several placements delays no other's edit or removal", async ({ ns }) => {
    const named = (name: string) =>
      placement(ns, { resources: [{ kind: "ConfigMap", name: `${name}-*` }] }, name);
    const quick = configMap(ns, "quick-0");
    await place(named("quick"), quick);
    const release = Promise.withResolvers<[]>();
    const hanging = new Set<string>();
    await using _webhook = await mutateIn(ns, ({ metadata: { name } }) => {
      if (!name.startsWith("slow")) return [];
      hanging.add(name);
      return release.promise;
    });
    const slow = ["slow-a", "slow-b", "slow-c"];
    const objects = slow.flatMap((name) =>
      Array.from({ length: 20 }, (_, i) => configMap(ns, `${name}-${i}`)),
    );
    await hub.apply(...objects, ...slow.map(named));
    await eventually(() => expect(new Set([...hanging].map((name) => name.slice(0, 6))).size).toBe(3));

    await hub.apply(configMap(ns, "quick-0", { value: "2" }));
    await member1.sees(quick, { data: { value: "2" } });
    await hub.delete(quick);
    await member1.loses(quick);
    // In one queue for all, every slow object would have been sent before these.
    expect(hanging.size).toBeLessThan(objects.length);
    release.resolve([]);
    for (const name of slow) await ready(named(name));
  });
});

describe("while the member's agent is down", () => {
  afterAll(restoreFleet);

  test("a field that a webhook rewrites is repaired on its return", async ({ ns }) => {
    await place(placement(ns), configMap(ns));
    await member1.agent.stop();
    let patch = [{ op: "replace", path: "/data/value", value: "rewritten" }];
    await using _webhook = await mutateIn(ns, () => patch);
    // A write that changes nothing itself leaves no trace in the managed fields.
    await member1.exempt.patch(configMap(ns), {});
    await member1.sees(configMap(ns), { data: { value: "rewritten" } });
    patch = [];
    await member1.agent.start();
    await member1.sees(configMap(ns), { data: { value: "1" } });
  });
});
