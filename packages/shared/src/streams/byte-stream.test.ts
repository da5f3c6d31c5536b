import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { testRuntime } from "../testing/virtual-clock.ts";
import { byteStream, FRAME_BYTES } from "./byte-stream.ts";

async function pair() {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0, maxPayload: FRAME_BYTES });
  await once(server, "listening");
  const client = new WebSocket(`ws://127.0.0.1:${server.address().port}`);
  const [[accepted]] = await Promise.all([once(server, "connection"), once(client, "open")]);
  onTestFinished(() => {
    for (const socket of [client, accepted]) socket.terminate();
    server.close();
  });
  const { clock } = testRuntime();
  return { near: byteStream(client, clock), far: byteStream(accepted, clock), client, accepted, clock };
}

test("a reader who stops holds up the writer, and later gets every byte", async () => {
  const { near, far, accepted } = await pair();
  const sent = randomBytes(32 << 20);
  near.end(sent);
  await vi.waitFor(() => expect(accepted.isPaused).toBe(true), 60_000);
  expect(far.readableLength).toBeLessThan(1 << 20);
  expect(near.writableFinished).toBe(false);
  expect((await buffer(far)).equals(sent)).toBe(true);
});

test("one direction goes on after the other has ended", async () => {
  const { near, far } = await pair();
  near.end();
  await once(far.resume(), "end");
  far.end("the last word");
  expect(String(await buffer(near))).toBe("the last word");
});

test("a connection that breaks does not look ended", async () => {
  const { near, far } = await pair();
  near.write("half", () => near.destroy());
  await expect(buffer(far)).rejects.toThrow("Premature close");
});

test("an end that has stopped reading still learns that the other has gone", async () => {
  const { near, far, accepted, clock } = await pair();
  near.write(randomBytes(32 << 20));
  await vi.waitFor(() => expect(accepted.isPaused).toBe(true), 60_000);
  near.destroy();
  await vi.waitFor(async () => {
    await clock.advance(20_000);
    expect(far.destroyed).toBe(true);
  }, 10_000);
});

test("an end that sends more after its last word is cut off", async () => {
  const { near, far, client } = await pair();
  near.end("all");
  await once(near, "finish");
  client.send("more");
  await once(client, "close");
  expect(String(await buffer(far))).toBe("all");
});
