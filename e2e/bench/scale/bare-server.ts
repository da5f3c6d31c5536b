// The baseline: a process that only broadcasts. Its parent sends a certificate, and then each frame.
import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import type { KeyedCertificate } from "@fleetward/shared/pki/certificates";
import { WebSocketServer } from "ws";

process.on("disconnect", () => process.exit());
const [certificate] = (await once(process, "message")) as [KeyedCertificate];
const server = createServer({ ...certificate, minVersion: "TLSv1.2" });
const sockets = new WebSocketServer({ server });
sockets.on("connection", (socket) => socket.on("error", () => socket.terminate()));
process.on("message", (frame: Buffer) => {
  for (const socket of sockets.clients) socket.send(frame, { binary: false });
});
await once(server.listen(0, "127.0.0.1"), "listening");
process.send?.(`127.0.0.1:${(server.address() as AddressInfo).port}`);
