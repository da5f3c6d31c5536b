import { once } from "node:events";
import { createLog } from "@fleetward/shared/runtime/log";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { LiveDelivery } from "../../member/deliver/delivery.ts";
import { quietHost } from "../../member/deliver/test-host.ts";
import { Quota } from "@fleetward/engine/render/growth";
import { SharedTargets } from "@fleetward/engine/render/shared-targets";
import { ManifestSet, toManifest } from "@fleetward/engine/objects/manifest-set";
import { WebSocketChannel } from "@fleetward/shared/link/web-socket";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { HIGH_WATER_BYTES, SocketLink, MAX_BACKLOG } from "./link.ts";
import { Pump } from "./pump.ts";

vi.setConfig({ testTimeout: 120_000 });

const pump = new Pump(systemClock.slicer);
const FILLER = "x".repeat(300_000);

/** A link over loopback, and the member's end of it. */
async function linked() {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0, autoPong: false });
  await once(server, "listening");
  const member = new WebSocket(`ws://127.0.0.1:${server.address().port}`).on("error", () => undefined);
  const [[socket]] = await Promise.all([once(server, "connection"), once(member, "open")]);
  onTestFinished(() => {
    member.terminate();
    socket.terminate();
    server.close();
  });
  return {
    link: new SocketLink("member", "instance", new WebSocketChannel(socket, systemClock), {
      clock: systemClock,
      log: createLog("test", "silent"),
      pump,
    }),
    socket,
    member,
  };
}

/** Delivers the source over a new link. `receives` waits for a version of its one object. */
async function delivering(source) {
  const { link, member } = await linked();
  const host = quietHost(systemClock);
  const delivery = new LiveDelivery("shop/app", "member", host);
  delivery.setTarget(
    new SharedTargets({ source, policy: {}, salt: "salt" }, new Quota()).assign("member", {
      entries: [],
      envelopesOnly: false,
    }),
  );
  delivery.open(link);
  delivery.takeHolding([], false);
  const versions = [];
  member.on("message", (data) => {
    for (const { manifest } of JSON.parse(data).objects ?? []) versions.push(manifest.data.version);
  });
  const receives = async (version) => {
    while (versions.at(-1) !== version) await once(member, "message");
  };
  return { link, member, versions, receives };
}

async function stalled() {
  const { link, socket, member } = await linked();
  member.pause();
  while (link.backlog <= HIGH_WATER_BYTES) link.sendFrame(FILLER);
  return { link, socket, member };
}

test("a stalled member holds up no other, has a bounded backlog, and skips to the latest version", async () => {
  const source = new ManifestSet();
  const [stuck, other] = [await delivering(source), await delivering(source)];
  stuck.member.pause();
  let version = 0;
  // The kernel's buffers take the first few MiB.
  for (let behind = 0; behind < 20; behind += Number(stuck.link.backlog > HIGH_WATER_BYTES)) {
    const data = { version: ++version, filler: FILLER };
    const manifest = toManifest({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "big" }, data }, 0);
    source.set(manifest.key, manifest);
    await other.receives(version);
    expect(stuck.link.backlog).toBeLessThan(HIGH_WATER_BYTES + FILLER.length + 1000);
  }

  stuck.member.resume();
  await stuck.receives(version);
  expect(other.versions).toHaveLength(version);
  expect(stuck.versions.length).toBeLessThan(version);
});

test("a sender that throws closes its own link, and no other", async () => {
  const [broken, other] = [await linked(), await linked()];
  broken.link.wake({ sendNext: () => JSON.parse("not JSON") });
  other.link.wake({ sendNext: () => other.link.sendFrame("sent") ?? false });
  const [[message]] = await Promise.all([once(other.member, "message"), once(broken.member, "close")]);
  expect(String(message)).toBe("sent");
});

test("a link is cut when what cannot wait passes the limit in bytes", async () => {
  const { link, socket } = await stalled();
  while (link.backlog <= MAX_BACKLOG.bytes) {
    link.sendFrame(FILLER);
    expect(socket.readyState).toBe(WebSocket.OPEN);
  }
  link.send({ type: "inventoryAck" });
  expect(socket.readyState).toBe(WebSocket.CLOSING);
  await once(socket, "close");
});

test("a link is cut when its member pings and never reads the pongs", async () => {
  const { link, socket, member } = await stalled();
  // More than the kernel can take later, so that every pong waits behind it.
  while (link.backlog < MAX_BACKLOG.bytes / 2) link.sendFrame(FILLER);
  for (let ping = 0; ping <= MAX_BACKLOG.messages; ping++) member.ping();
  await once(socket, "close");
  expect(link.backlog).toBeLessThan(MAX_BACKLOG.bytes);
});

test("a member that reads gets its pongs, and may be sent more than the limits over time", async () => {
  const { link, socket, member } = await linked();
  const frame = "x".repeat(Math.ceil(MAX_BACKLOG.bytes / MAX_BACKLOG.messages));
  for (let sent = 0; sent <= MAX_BACKLOG.messages; sent += 10_000) {
    for (let n = 0; n < 10_000; n++) link.sendFrame(frame);
    member.ping("alive");
    expect(String((await once(member, "pong"))[0])).toBe("alive");
  }
  expect(socket.readyState).toBe(WebSocket.OPEN);
});

test("the messages of one tick arrive whole and in order, even if the link is closed right after", async () => {
  const { socket, member } = await linked();
  const channel = new WebSocketChannel(socket, systemClock, socket._socket);
  const received = [];
  member.on("message", (data: Buffer) => received.push(data.toString()));
  for (const text of ["a", "b", "c"]) channel.sendText(text);
  expect(channel.backlog).toBeGreaterThan(0);
  channel.close(1000, "done");
  await once(member, "close");
  expect(received).toEqual(["a", "b", "c"]);
});
