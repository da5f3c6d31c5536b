import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { readCount } from "../packages/member-agent/src/diagnosis/denial-count.ts";
import type { Placement } from "@fleetward/shared/api/placement";
import type { JsonRecord } from "@fleetward/shared/data/json";
import { messageOf } from "@fleetward/shared/errors";
import { denialsIn } from "@fleetward/shared/guard/denial";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { createAuthority, issueCertificate } from "@fleetward/shared/pki/certificates";
import { timestamp } from "@fleetward/shared/runtime/time";
import { describe, expect } from "vitest";
import { load } from "js-yaml";
import { Api } from "./harness/api.ts";
import { operatorIn } from "./harness/applying.ts";
import { hub, member1 } from "./harness/fleet.ts";
import {
  clusterRoleBinding,
  configMap,
  deployment,
  namespace,
  object,
  placement,
  selecting,
  service,
} from "./harness/objects.ts";
import { naming } from "./harness/reports.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

const HOUR_MS = 3_600_000;

async function place(ns: string, ...objects: KubeObject[]): Promise<KubeObject> {
  const app = placement(ns, { resources: selecting(...objects), clusters: { names: ["member-1"] } });
  await hub.apply(...objects, app);
  await hub.seesCondition(app, "Applied");
  return app;
}

function denialOf(request: Promise<unknown>): Promise<string> {
  return request.then(() => expect.unreachable("the guard passed the request"), messageOf);
}

async function warningsOf(app: KubeObject): Promise<string[]> {
  const { status } = (await hub.get(app)) as Placement;
  return (status?.warnings ?? [])
    .map((item) => `${item.member} ${item.reason} ${item.object} ${item.message}`)
    .sort();
}

function warningEvent(ns: string, name: string, message: string): KubeObject {
  const involvedObject = { apiVersion: "v1", kind: "ConfigMap", namespace: ns, name };
  return object("v1", "Event", `${ns}/${name}`, {
    type: "Warning",
    involvedObject,
    message,
    lastTimestamp: timestamp(Date.now()),
  });
}

/** A node of member-1 whose kubelet gives this log for every container. */
async function nodeLogging(name: string, log: () => string): Promise<AsyncDisposable> {
  const serving = { commonName: name, hosts: ["127.0.0.1"], lifetimeMs: HOUR_MS };
  const certificate = await issueCertificate(
    await createAuthority(name, HOUR_MS, Date.now()),
    serving,
    Date.now(),
  );
  const server = createServer(certificate, (_request, response) => response.end(log()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const status = {
    addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
    daemonEndpoints: { kubeletEndpoint: { Port: (server.address() as AddressInfo).port } },
  };
  const node = await member1.create(object("v1", "Node", name, { spec: { unschedulable: true }, status }));
  return {
    async [Symbol.asyncDispose]() {
      await member1.delete(node);
      server.close().closeAllConnections();
    },
  };
}

describe.concurrent("a denied controller", () => {
  test("is told the fields and no value, while a person is only sent to the hub", async ({ ns }) => {
    const web = deployment(ns, "web", "shop:1", {
      containers: [
        {
          name: "main",
          image: "shop:1",
          ports: [{ containerPort: 80, name: "http" }],
          env: [
            { name: "A", value: "old" },
            { name: "B", value: "b" },
          ],
        },
      ],
    });
    const large = configMap(
      ns,
      "large",
      Object.fromEntries(Array.from({ length: 3000 }, (_, i) => [`key-${i}`, "1"])),
    );
    await place(ns, web, large);
    const operator = await operatorIn(ns);
    const main = "/spec/template/spec/containers/0";
    const patch = [
      { op: "replace", path: `${main}/env/0/value`, value: "hunter2" },
      { op: "remove", path: `${main}/env/1` },
      { op: "replace", path: `${main}/ports/0/name`, value: "other" },
    ];
    const before = await readCount(member1.client);
    const message = await denialOf(operator.patch(web, patch));
    const user = `system:serviceaccount:${ns}:operator`;
    const [denial] = denialsIn(message);
    expect(denial, message).toMatchObject({ operation: "UPDATE", key: `apps/Deployment/${ns}/web`, user });
    expect(denial?.fields.toSorted()).toEqual(
      ["env/[name=A]/value", "env/[name=B]", "ports/[containerPort=80+protocol=TCP]/name"].map(
        (field) => `/spec/template/spec/containers/[name=main]/${field}`,
      ),
    );
    expect(message).not.toContain("hunter2");
    const after = await readCount(member1.client);
    expect(after.denied).toBeGreaterThan(before.denied);
    expect(after.server).toMatch(/\d/);

    expect(await denialOf(member1.patch(web, patch))).toMatch(
      new RegExp(`placement ${ns}/app\\. In an emergency, [^;]* unlock app -n ${ns}\`$`),
    );
    expect(denialsIn(await denialOf(operator.delete(web)))).toMatchObject([
      { operation: "DELETE", fields: [] },
    ]);
    const emptied = await denialOf(operator.patch(large, { data: null }));
    expect(emptied.length).toBeLessThan(1024);
    expect(denialsIn(emptied)).toHaveLength(1);
    await operator.patch(large, { data: { added: "1" } });
  });

  test("shows in status by its Event, condition or log, and passes once the lines are pasted", async ({
    ns,
  }) => {
    let log = "";
    await using _node = await nodeLogging(ns, () => log);
    const [byEvent, byLog, forged] = [
      configMap(ns, "by-event"),
      configMap(ns, "by-log"),
      configMap(ns, "forged"),
    ];
    const byCondition = service(ns, "by-condition", {
      ports: [
        { name: "a", port: 80 },
        { name: "b", port: 81 },
      ],
    });
    await hub.apply(object("v1", "ServiceAccount", `${ns}/controller`));
    const pods = deployment(ns, "controller", "operator:1", {
      serviceAccountName: "controller",
      nodeName: ns,
    });
    const app = await place(ns, byEvent, byLog, byCondition, forged, pods);
    await member1.apply(clusterRoleBinding("cluster-admin", ns, "controller"));
    const controller = new Api(
      "controller",
      await member1.cluster.serviceAccountKubeconfig(ns, "controller"),
    );
    await controller.sees(byEvent);
    const edit = (item: KubeObject): Promise<unknown> => controller.patch(item, { data: { value: "2" } });
    const rename = (): Promise<unknown> =>
      controller.patch(byCondition, [{ op: "replace", path: "/spec/ports/1/name", value: "c" }]);

    const refused = await denialOf(edit(forged));
    await member1.apply(
      namespace(`${ns}-other`),
      warningEvent(`${ns}-other`, "from-another-tenant", refused),
      warningEvent(ns, "of-a-user-without-rights", refused.replace(":controller", ":nobody")),
      warningEvent(ns, "of-a-person", await denialOf(member1.patch(forged, { data: { value: "2" } }))),
      warningEvent(ns, "real", await denialOf(edit(byEvent))),
    );
    log = `${timestamp(Date.now())} ${JSON.stringify({ error: await denialOf(edit(byLog)) })}\n`;
    const condition = {
      type: "Synced",
      status: "False",
      reason: "Error",
      message: await denialOf(rename()),
      lastTransitionTime: timestamp(Date.now()),
    };
    await controller.patchSubresource(byCondition, "status", { status: { conditions: [condition] } });

    const line = (kind: string, name: string, path: string): unknown =>
      expect.stringContaining(
        `member-1 ControllerDenied ${kind} ${ns}/${name} the guard denied system:serviceaccount:${ns}:controller a change to ${path};`,
      );
    await eventually(async () =>
      expect(await warningsOf(app)).toEqual([
        line("ConfigMap", "by-event", "/data/value"),
        line("ConfigMap", "by-log", "/data/value"),
        line("Service", "by-condition", "/spec/ports/1/name"),
      ]),
    );

    const output = await hub.cli("status", ...naming(app));
    await hub.patch(app, load(`spec:\n${output.slice(output.indexOf("  # "))}`) as JsonRecord);
    for (const change of [() => edit(byEvent), () => edit(byLog), rename]) await eventually(change);
    await eventually(async () => expect(await warningsOf(app)).toEqual([]));
    await denialOf(edit(forged));
  });
});
