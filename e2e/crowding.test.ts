import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { expect } from "vitest";
import { hub } from "./harness/fleet.ts";
import { ScriptedMember } from "./harness/scripted-member.ts";
import { newToken } from "./harness/spare.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

const PER_ADDRESS = 1024;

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
  const metrics = await (await fetch(`${hub.agent.healthUrl}/metrics`)).text();
  expect(metrics).toMatch(/^fleetward_unauthenticated_connections_dropped_total\{limit="address"\} \d{3}/m);

  await using late = await ScriptedMember.join(token);
  await late.connect();
  link.socket.ping();
  await Promise.race([once(link.socket, "pong"), once(link.socket, "close")]);
  expect(link.closeCode).toBeUndefined();
});
