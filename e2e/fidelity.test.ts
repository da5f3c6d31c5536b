import { randomInt } from "node:crypto";
import { numberAt, stringAt, valueAt } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { describe, expect } from "vitest";
import { hub, member1 } from "./harness/fleet.ts";
import { openNamespace } from "./harness/namespaces.ts";
import {
  clusterPlacement,
  configMap,
  deployment,
  object,
  placement,
  selecting,
  service,
  widgetCrd,
} from "./harness/objects.ts";
import { place } from "./harness/steps.ts";
import { test } from "./harness/test.ts";

function content({ metadata: _metadata, status: _status, ...rest }: KubeObject) {
  return rest;
}

async function expectEqualToSource(item: KubeObject) {
  const arrived = await member1.get(item);
  expect(arrived).toMatchObject(item);
  expect(content(arrived)).toEqual(content(await hub.get(item)));
}

function placeAll(ns: string, ...objects: KubeObject[]) {
  const resources = objects.map(({ kind, metadata: { name, namespace } }) => ({ kind, name, namespace }));
  return place(clusterPlacement(ns, { resources, onRemove: "DeleteAll" }), ...objects);
}

const nodePortOf = (item: KubeObject) => numberAt(item, "spec", "ports", "0", "nodePort");

describe.concurrent("a Service on a member with another service range", () => {
  test("gets an address and a node port of the member's own", async ({ ns }) => {
    const web = service(ns, "web", { type: "NodePort" });
    await hub.apply(web);
    const source = await hub.get(web);
    // With the hub's port taken on the member, a copy of it would be refused.
    const ports = [{ port: 80, nodePort: nodePortOf(source) }];
    await member1.apply(openNamespace(ns), service(ns, "local", { type: "NodePort", ports }));
    await place(placement(ns, { resources: selecting(web) }));

    const arrived = await member1.get(web);
    expect(stringAt(source, "spec", "clusterIP")).toMatch(/^10\.96\./);
    expect(stringAt(arrived, "spec", "clusterIP")).toMatch(/^10\.97\./);
    expect(nodePortOf(arrived)).toBeGreaterThanOrEqual(30_000);
    expect(nodePortOf(arrived)).not.toBe(nodePortOf(source));
  });

  test("keeps an explicit nodePort and clusterIP: None", async ({ ns, onTestFinished }) => {
    // Kubernetes allocates from this lowest band last.
    const nodePort = randomInt(30_000, 30_080);
    const fixed = service(ns, "fixed", { type: "NodePort", ports: [{ port: 80, nodePort }] });
    const headless = service(ns, "headless", { clusterIP: "None" });
    onTestFinished(async () => {
      await hub.delete(fixed);
    });
    await place(placement(ns, { resources: [{ kind: "Service" }] }), fixed, headless);
    expect(await member1.get(fixed)).toMatchObject(fixed);
    expect(await member1.get(headless)).toMatchObject(headless);
  });
});

describe.concurrent("what arrives equals its source, for", () => {
  test("a NetworkPolicy's sources and a LimitRange's defaults", async ({ ns }) => {
    const policy = object("networking.k8s.io/v1", "NetworkPolicy", `${ns}/narrow`, {
      spec: { podSelector: {}, ingress: [{ from: [{ podSelector: { matchLabels: { app: "web" } } }] }] },
    });
    const limits = object("v1", "LimitRange", `${ns}/limits`, {
      spec: { limits: [{ type: "Container", default: { cpu: "500m" }, max: { cpu: "2" } }] },
    });
    await placeAll(ns, policy, limits);
    await expectEqualToSource(policy);
    await expectEqualToSource(limits);
  });

  test("a CRD's defaults, enums and extensions", async ({ ns }) => {
    const crd = widgetCrd(`${ns}.example.com`, {
      type: "object",
      properties: {
        size: { type: "string", default: "small", enum: ["small", "large"] },
        port: { "x-kubernetes-int-or-string": true },
      },
      "x-kubernetes-validations": [{ rule: "has(self.size)" }],
    });
    await placeAll(ns, crd);
    await expectEqualToSource(crd);
  });

  test("binary data and odd characters", async ({ ns }) => {
    const bytes = Buffer.from(Array.from({ length: 256 }, (_, i) => i)).toString("base64");
    const text = '\u0000 \u0085 \u007f \u009f \u2028 \u2029 \ufeff \uffff \r\n\t 🚢 é " \\ {{x}} <&>';
    const odd = {
      ...configMap(ns, "odd", { text, empty: "", octal: "0123", no: "no" }),
      binaryData: { bytes },
    };
    const blob = object("v1", "Secret", `${ns}/blob`, { data: { bytes } });
    await placeAll(ns, odd, blob);
    await expectEqualToSource(odd);
    await expectEqualToSource(blob);
  });

  test("a 64-bit integer", async ({ ns }) => {
    const tolerationSeconds = JSON.rawJSON("9223372036854775807");
    const tolerations = [{ key: "slow", operator: "Exists", effect: "NoExecute", tolerationSeconds }];
    const web = deployment(ns, "web", "shop:1", { tolerations });
    await placeAll(ns, web);
    await expectEqualToSource(web);
    const arrived = valueAt(await member1.get(web), "spec", "template", "spec", "tolerations");
    expect(JSON.stringify(arrived)).toContain('"tolerationSeconds":9223372036854775807');
  });
});
