import { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import type { Clock } from "../runtime/clock.ts";
import { every } from "../runtime/wait.ts";

/** The largest message on a stream. */
export const FRAME_BYTES = 64 << 10;

const END = Buffer.alloc(0);
/** Proxies close a connection that is quiet for long. And only by writing does an end that is not reading learn that the other has gone. */
const PING_MS = 20_000;

/**
 * An open WebSocket as a connection with back-pressure. An empty message ends one direction, which the library's own
 * stream cannot do: it would lose the end of a command's output to a slow reader.
 */
export function byteStream(socket: WebSocket, clock: Clock): Duplex {
  const stopPinging = every(clock, PING_MS, () => socket.bufferedAmount === 0 && socket.ping());
  let hasEnded = false;
  const stream = new Duplex({
    read: () => socket.resume(),
    write(chunk: Buffer, _encoding, done) {
      if (chunk.length === 0) return done();
      for (let at = 0; at < chunk.length; at += FRAME_BYTES) {
        const isLast = at + FRAME_BYTES >= chunk.length;
        // A failure closes the socket, which is dealt with below.
        socket.send(chunk.subarray(at, at + FRAME_BYTES), () => isLast && done());
      }
    },
    final: (done) => socket.send(END, () => done()),
    destroy(error, done) {
      socket.terminate();
      done(error);
    },
  });
  socket.on("message", (data: Buffer) => {
    // Nothing would hold such messages to a rate.
    if (hasEnded) return socket.terminate();
    hasEnded = data.length === 0;
    if (hasEnded) stream.push(null);
    else if (!stream.push(data)) socket.pause();
  });
  socket.on("error", () => socket.terminate());
  socket.on("close", () => {
    stopPinging();
    if (hasEnded && !stream.readableEnded) stream.once("end", () => stream.destroy());
    else stream.destroy();
  });
  return stream.on("error", () => socket.terminate());
}
