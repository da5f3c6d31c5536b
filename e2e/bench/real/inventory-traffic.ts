// The thread that plays one greedy member and one greedy reader, so that its own work pads no measurement.
import { randomBytes, randomUUID } from "node:crypto";
import { on, once, setMaxListeners } from "node:events";
import type { IncomingMessage } from "node:http";
import https from "node:https";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { createSecureContext } from "node:tls";
import { parentPort, workerData } from "node:worker_threads";
import { inventoryCredential } from "@fleetward/cli/inventory/credential";
import { GatewayReader } from "@fleetward/cli/inventory/gateway";
import { frame, kinds, pod, put } from "@fleetward/hub-agent/inventory/test-batches";
import { connectOptions } from "@fleetward/shared/link/hub-requests";
import { findHubInfo } from "@fleetward/shared/api/hub-info";
import { INVENTORY_ROUTE } from "@fleetward/shared/api/inventory-reading";
import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { connectKube } from "@fleetward/shared/connection/connect";
import { INVENTORY_FEATURE } from "@fleetward/shared/link/inventory";
import { publicKeyOf } from "@fleetward/shared/link/member-key";
import { eventually } from "../../harness/waiting.ts";
import { runningPod } from "../pods.ts";
import { FACTS } from "../../harness/pretence.ts";
import { SimulatedMember } from "../scale/simulated-member.ts";

const [BATCHES, PODS_EACH, READERS] = [10, 500, 16];
/** Everything, as objects and as a table, and a selector that reads every object and matches none. */
const LISTS = [
  ["", "application/json"],
  ["", "application/json;as=Table"],
  ["?fieldSelector=spec.dnsPolicy=none", "application/json"],
];

const client = connectKube({ kubeconfig: workerData as string });
const gateway = new GatewayReader(client, {});
const hub = await gateway.hub();
const member = new SimulatedMember("greedy", {
  hubId: (await findHubInfo(client)).hubId,
  trust: createSecureContext({ ca: hub.ca }),
  signal: new AbortController().signal,
  facts: FACTS,
  onPut: () => undefined,
  inTurn: () => undefined,
});
await client.create(MEMBER_CLUSTERS, {
  metadata: { name: member.name },
  spec: { clusterId: randomUUID(), publicKey: publicKeyOf(member.key) },
});
const link = await eventually(() => member.dial(hub.address));
const messages = on(link, "message", { close: ["close"] });

async function hears(type: string): Promise<void> {
  for (;;) {
    const { value, done } = await messages.next();
    const message = done ? { refused: "the link closed" } : JSON.parse(String(value[0]));
    if (message.refused) throw new Error(`the hub took no batch: ${message.refused}`);
    if (message.type === type) return;
  }
}

async function send(batch: Buffer): Promise<void> {
  link.send(batch);
  await hears("inventoryAck");
}

const batches = [
  ...Array.from({ length: BATCHES }, (_, batch) =>
    put(Array.from({ length: PODS_EACH }, (_pod, i) => runningPod(0, batch * PODS_EACH + i))),
  ),
  put([
    pod("long", {
      namespace: "a",
      data: randomBytes(700_000).toString("base64"),
      padding: "x".repeat(6 << 20),
    }),
  ]),
  put([pod("dense", { namespace: "a", data: Array.from({ length: 240_000 }, () => ({})) })]),
].map(frame);
link.send(JSON.stringify({ type: "hello", features: [INVENTORY_FEATURE], placements: [] }));
await hears("inventory");
for (const batch of [frame(kinds(["/Pod"])), ...batches]) await send(batch);
await gateway.get(`${INVENTORY_ROUTE}/kinds`);
const { token } = await inventoryCredential(client);

async function list(n: number, signal: AbortSignal, got: { bytes: number }): Promise<void> {
  const [query, accept] = LISTS[n % LISTS.length]!;
  const options = { ...connectOptions(hub), signal, headers: { accept, authorization: `Bearer ${token}` } };
  const request = https.get(`https://${hub.address}${INVENTORY_ROUTE}/api/v1/pods${query}`, options);
  // The awaits below report it.
  request.on("error", () => undefined);
  const [response] = (await once(request, "response")) as [IncomingMessage];
  await finished(response.on("data", (chunk: Buffer) => (got.bytes += chunk.length)));
  if (response.statusCode === 429) await sleep(1000);
  else if (response.statusCode !== 200) throw new Error(`a list got status ${response.statusCode}`);
}

// Messages start and stop the traffic in turn. A stop is answered once all is quiet, with what got through.
parentPort!.postMessage("ready");
for (let sent = 0; ;) {
  await once(parentPort!, "message");
  const stop = new AbortController();
  const { signal } = stop;
  setMaxListeners(0, signal);
  const got = { batches: 0, bytes: 0 };
  await Promise.all([
    once(parentPort!, "message").then(() => stop.abort()),
    (async () => {
      for (; !signal.aborted; got.batches++) await send(batches[sent++ % batches.length]!);
    })(),
    ...Array.from({ length: READERS }, async (_, n) => {
      while (!signal.aborted)
        await list(n, signal, got).catch((error: unknown) => {
          if (!signal.aborted) throw error;
        });
    }),
  ]);
  parentPort!.postMessage(got);
}
