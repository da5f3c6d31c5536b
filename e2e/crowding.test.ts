import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import https from "node:https";
import { connect, type Socket } from "node:net";
import { inventoryCredential } from "@fleetward/cli/inventory/credential";
import { INVENTORY_ROUTE } from "@fleetward/shared/api/inventory-reading";
import { expect } from "vitest";
import { hub } from "./harness/fleet.ts";
import { ScriptedMember } from "./harness/scripted-member.ts";
import { newToken } from "./harness/spare.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

const PER_ADDRESS = 1024;

const metrics = async () => (await fetch(`${hub.agent.healthUrl}/metrics`)).text();

test("idle connections from the members' own address cut no link, and keep no member from joining", async ({
  onTestFinished,
}) => {
  const token = await newToken("--uses=2");
  await using early = await ScriptedMember.join(token);
  const link = await early.connect();

  const idle: Socket[] = [];
  onTestFinished(() => idle.forEach((socket) => socket.destroy()));
  while (idle.length < PER_ADDRESS + 100) {
    const socket = connect({ host: "127.0.0.1", port: hub.cluster.ports.link }).resume();
    idle.push(socket.on("error", () => undefined));
    await once(socket, "connect");
  }
  await eventually(() => expect(idle.slice(0, 100).every(({ destroyed }) => destroyed)).toBe(true));
  expect(await metrics()).toMatch(
    /^fleetward_unauthenticated_connections_dropped_total\{limit="address"\} \d{3}/m,
  );

  await using late = await ScriptedMember.join(token);
  await late.connect();
  link.socket.ping();
  await Promise.race([once(link.socket, "pong"), once(link.socket, "close")]);
  expect(link.closeCode).toBeUndefined();
});

test("a reader's connection counts until the reader is known, and only then stays open", async ({
  onTestFinished,
}) => {
  const agent = new https.Agent({ keepAlive: true, rejectUnauthorized: false });
  onTestFinished(() => agent.destroy());
  const read = async (token: string) => {
    const headers = { authorization: `Bearer ${token}` };
    const request = https.get(`https://${hub.agent.address}${INVENTORY_ROUTE}/apis`, { agent, headers });
    const [response] = (await once(request, "response")) as [IncomingMessage];
    await once(response.resume(), "end");
    return [response.statusCode, response.headers.connection];
  };
  expect(await read("wrong")).toEqual([401, "close"]);
  // Each try uses the connection again, so the count cannot fall merely because it went idle and was closed.
  const { token } = await inventoryCredential(hub.client);
  await eventually(async () => {
    expect(await read(token)).toEqual([200, "keep-alive"]);
    expect(await metrics()).toMatch(/^fleetward_unauthenticated_connections 0$/m);
  });
});
