// The HTTP that both agents speak on a stream.
import {
  ServerResponse,
  type ClientRequest,
  type IncomingHttpHeaders,
  type IncomingMessage,
} from "node:http";
import { Socket } from "node:net";
import type { Duplex } from "node:stream";

/** Those of exec and port-forward. Another could carry a credential, which an API server also takes as a subprotocol. */
const SUBPROTOCOL = /^(SPDY\/3\.1\+)?(v\d\.)?(base64\.)?(channel|portforward)\.k8s\.io$/;

/** The headers of a WebSocket or SPDY handshake, in either direction, with what each of their values must look like. */
const HANDSHAKE = {
  upgrade: /^(websocket|SPDY\/3\.1)$/i,
  "sec-websocket-key": /^[\w+/=]{1,64}$/,
  "sec-websocket-accept": /^[\w+/=]{1,64}$/,
  "sec-websocket-version": /^\d{1,3}$/,
  "sec-websocket-protocol": SUBPROTOCOL,
  "x-stream-protocol-version": SUBPROTOCOL,
};

/** The only headers of an upgrade that are passed on. */
export function handshakeOf(headers: IncomingHttpHeaders): Record<string, string> {
  const kept = Object.entries(HANDSHAKE).flatMap(([name, form]) => {
    const values = String(headers[name] ?? "")
      .split(/\s*,\s*/)
      .filter((value) => form.test(value));
    return values.length > 0 ? [[name, values.join(", ")] as const] : [];
  });
  return { connection: "Upgrade", ...Object.fromEntries(kept) };
}

/** Passes on a server's consent to an upgrade. */
export function acceptUpgrade(socket: Duplex, { headers }: IncomingMessage): void {
  const lines = Object.entries(handshakeOf(headers)).map(([name, value]) => `${name}: ${value}\r\n`);
  socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`);
}

/** Node gives a request for an upgrade no response. This is one, for a refusal, after which the connection ends. */
export function responseToUpgrade(request: IncomingMessage, head: Buffer): ServerResponse {
  const { socket } = request;
  socket.on("error", () => socket.destroy()).unshift(head);
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(socket);
  socket.on("drain", () => response.emit("drain"));
  // On a stream the hub closes, once it has read the answer. A user might never close.
  return response.on("finish", () => socket.end(() => socket instanceof Socket && socket.destroy()).resume());
}

export interface Reply {
  response: IncomingMessage;
  /** Set when the server has agreed to an upgrade. */
  upgraded?: Duplex;
}

/** Sends a request that has no body, and waits for the head of its answer. */
export function replyTo(request: ClientRequest): Promise<Reply> {
  return new Promise((resolve, reject) => {
    request.on("error", reject).on("response", (response) => resolve({ response }));
    request.on("upgrade", (response, socket, head) => {
      socket.on("error", () => socket.destroy()).unshift(head);
      resolve({ response, upgraded: socket });
    });
    request.end();
  });
}
