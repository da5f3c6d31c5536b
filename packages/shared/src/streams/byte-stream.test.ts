import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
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
  return { near: byteStream(client), far: byteStream(accepted), accepted };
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
