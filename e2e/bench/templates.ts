// What Kubernetes' own controllers write on the hub for Deployments in a templates namespace.
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { LABEL } from "@fleetward/shared/api/names";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import type { Body, KubeClient } from "@fleetward/shared/kube/client";
import { DEPLOYMENTS, EVENTS, NAMESPACES, PODS, type Resource } from "@fleetward/shared/kube/resource";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import { listAndWatch } from "@fleetward/shared/runtime/watch";
import { withRig, type Rig } from "./real/rig.ts";
import { range } from "./real/workspace.ts";
import type { Row } from "./rows.ts";
import { until } from "./scale/crowded-hub.ts";

const COUNT = 100;
/** An API server's metrics name no namespace, so the cases take turns. The one that falls silent goes first. */
const CASES = [
  { what: "no replicas", replicas: 0, seconds: 10, most: { requests: 10, stored: 7 } },
  // 16 tries of three requests. The controller retries ten Deployments a second, so the window sees only a part.
  { what: "one replica", replicas: 1, seconds: 60, most: { requests: undefined, stored: 2 } },
];
const WRITTEN: Resource[] = [
  DEPLOYMENTS,
  { ...DEPLOYMENTS, kind: "ReplicaSet", plural: "replicasets" },
  PODS,
  EVENTS,
];
const podSpec = { containers: [{ name: "main", image: "shop:1" }] };

function deployment(namespace: string, name: string, replicas: number): Body {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: podSpec };
  return { metadata: { name, namespace }, spec: { replicas, selector: { matchLabels: labels }, template } };
}

async function openNamespace(client: KubeClient, namespace: string): Promise<void> {
  await client.create(NAMESPACES, { metadata: { name: namespace, labels: { [LABEL.templates]: "true" } } });
  const pod = { metadata: { name: "probe", namespace }, spec: podSpec };
  await until("the guard", () =>
    client.create(PODS, pod, { dryRun: true }).then(
      () => false,
      (error: unknown) => hasStatus(error, 403) && error.message.includes(LABEL.templates),
    ),
  );
}

/** Since the server started, whatever their outcome. */
async function writeRequests({ transport }: KubeClient): Promise<number> {
  const call = { method: "GET", path: "/metrics", accept: "text/plain" } as const;
  return (await text(await transport.stream(call, 30_000)))
    .split("\n")
    .filter((line) => /^apiserver_request_total\{.*verb="(POST|PUT|PATCH|APPLY|DELETE)"/.test(line))
    .filter((line) => WRITTEN.some(({ plural }) => line.includes(`resource="${plural}"`)))
    .reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(" "))), 0);
}

/** Gives a function that counts the writes stored from now on. A watch shows exactly those. */
async function countStored({ hub, signal }: Rig, namespace: string): Promise<() => number> {
  let stored = 0;
  const count = (): number => stored++;
  for (const resource of WRITTEN) {
    await new Promise((synced, failed) => {
      const handlers = {
        listing: () => undefined,
        listed: count,
        changed: count,
        deleted: count,
        synced,
        failed,
      };
      void listAndWatch(hub.client, resource, { clock: systemClock, namespace, signal }, handlers);
    });
  }
  return () => stored;
}

async function measure(rig: Rig, { what, replicas, seconds, most }: (typeof CASES)[number]): Promise<Row[]> {
  const { client } = rig.hub;
  const namespace = `replicas-${replicas}`;
  await openNamespace(client, namespace);
  const stored = await countStored(rig, namespace);
  const before = await writeRequests(client);
  await Promise.all([
    sleep(seconds * 1000),
    inParallel(range(0, COUNT), 8, (n) =>
      client.create(DEPLOYMENTS, deployment(namespace, `web-${n}`, replicas)),
    ),
  ]);
  const row = (counted: string, writes: number, mostEach: number | undefined): Row => {
    const byControllers = writes - COUNT;
    if (byControllers < COUNT) throw new Error("the hub's controllers did not act on every Deployment");
    return {
      what: `templates: ${COUNT} Deployments with ${what}, ${counted} in ${seconds} s`,
      measured: String(byControllers),
      ...(mostEach && { target: `<= ${mostEach * COUNT}`, met: byControllers <= mostEach * COUNT }),
    };
  };
  return [
    row("write requests", (await writeRequests(client)) - before, most.requests),
    row("stored writes", stored(), most.stored),
  ];
}

export function run(): Promise<Row[]> {
  return withRig(0, async (rig) => {
    const rows: Row[] = [];
    for (const each of CASES) rows.push(...(await measure(rig, each)));
    return rows;
  });
}
