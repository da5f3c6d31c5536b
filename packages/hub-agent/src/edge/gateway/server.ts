import { STATUS_CODES, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer, type Server } from "node:https";
import type { Duplex } from "node:stream";
import { LIMITS, SUBPROTOCOL } from "@fleetward/shared/link/protocol";
import { INSTANCE_HEADER, MAX_REQUEST_BYTES, REFUSAL, ROUTE } from "@fleetward/shared/link/routes";
import { WebSocketChannel } from "@fleetward/shared/link/web-socket";
import type { Clock } from "@fleetward/shared/runtime/clock";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import { byteStream, FRAME_BYTES } from "@fleetward/shared/streams/byte-stream";
import { responseToUpgrade } from "@fleetward/shared/streams/http";
import { STREAM_HEADER } from "@fleetward/shared/streams/names";
import { WebSocketServer } from "ws";
import type { Serving } from "../identity/serving.ts";
import { Refusal } from "../membership/refusal.ts";
import type { Lobby } from "./lobby.ts";
import type { Caller, Routes } from "./routes.ts";

const REQUEST_MS = 10_000;

async function readBody(request: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_REQUEST_BYTES)
      throw new Refusal(413, REFUSAL.badRequest, `the request is larger than ${MAX_REQUEST_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** An API for people, on the members' port. */
interface ReaderApi {
  serves(url: string | undefined): boolean;
  answer(
    request: IncomingMessage,
    response: ServerResponse,
    onAuthenticated: () => void,
    isUpgrade: boolean,
  ): Promise<void>;
}

interface Services {
  routes: Routes;
  readers: readonly ReaderApi[];
  /** Takes the streams that members dial. */
  switchboard: { connect(member: string, id: string, connection: Duplex): void };
}

/** The HTTPS server that members and people dial. It is handed its connections, and never listens. */
export class Gateway {
  readonly server: Server;
  readonly #clock: Clock;
  readonly #routes: Routes;
  readonly #readers: Services["readers"];
  readonly #switchboard: Services["switchboard"];
  readonly #lobby: Lobby;
  readonly #sockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    autoPong: false,
    maxPayload: LIMITS.bytesToHub,
    handleProtocols: () => SUBPROTOCOL,
  });
  readonly #streams = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    autoPong: false,
    maxPayload: FRAME_BYTES,
  });

  constructor({ clock, signal }: Runtime, { routes, readers, switchboard }: Services, lobby: Lobby) {
    this.#clock = clock;
    this.#routes = routes;
    this.#readers = readers;
    this.#switchboard = switchboard;
    this.#lobby = lobby;
    const deadlines = {
      handshakeTimeout: REQUEST_MS,
      headersTimeout: REQUEST_MS,
      requestTimeout: REQUEST_MS,
      connectionsCheckingInterval: 5000,
    };
    this.server = createServer(deadlines, (request, response) => {
      const api = this.#readerApi(request);
      void (api ? this.#answerReader(api, request, response, false) : this.#answer(request, response));
    });
    this.server.on("upgrade", (request, socket, head) => {
      const api = this.#readerApi(request);
      void (api
        ? this.#answerReader(api, request, responseToUpgrade(request, head), true)
        : this.#upgrade(request, socket, head));
    });
    // This event starts the deadlines.
    this.server.emit("listening");
    signal.addEventListener("abort", () => this.server.close().closeAllConnections(), { once: true });
  }

  use({ cert, key, ca }: Serving): void {
    this.server.setSecureContext({ cert, key, minVersion: "TLSv1.2" });
    this.#routes.ca = ca;
  }

  #callerOf(request: IncomingMessage): Caller {
    const { url, socket, headers } = request;
    return {
      path: url,
      address: socket.remoteAddress,
      authorization: headers.authorization,
      body: () => readBody(request),
      onAuthenticated: () => this.#lobby.release(socket),
    };
  }

  #readerApi({ url }: IncomingMessage): ReaderApi | undefined {
    return this.#readers.find((api) => api.serves(url));
  }

  /** Only a reader with a credential may keep the connection for another request. */
  #answerReader(
    api: ReaderApi,
    request: IncomingMessage,
    response: ServerResponse,
    isUpgrade: boolean,
  ): Promise<void> {
    const { shouldKeepAlive } = response;
    response.shouldKeepAlive = false;
    const onAuthenticated = (): void => {
      response.shouldKeepAlive = shouldKeepAlive;
      this.#lobby.release(request.socket);
    };
    return api.answer(request, response, onAuthenticated, isUpgrade);
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { status, body, retryAfterSeconds } = await this.#routes.answer(
      request.method,
      this.#callerOf(request),
    );
    if (retryAfterSeconds !== undefined) response.setHeader("retry-after", retryAfterSeconds);
    const type = typeof body === "string" ? "application/x-pem-file" : "application/json";
    response.writeHead(status, { "content-type": type, connection: "close" });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  }

  async #acceptStream(caller: Caller, request: IncomingMessage, head: Buffer): Promise<void> {
    const { metadata } = await this.#routes.authenticate(caller);
    this.#streams.handleUpgrade(request, request.socket, head, (socket) => {
      const id = String(request.headers[STREAM_HEADER]);
      this.#switchboard.connect(metadata.name, id, byteStream(socket, this.#clock));
    });
  }

  async #upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    socket.on("error", () => socket.destroy());
    const caller = this.#callerOf(request);
    const { [INSTANCE_HEADER]: instance = "", "sec-websocket-protocol": protocols = "" } = request.headers;
    try {
      if (caller.path === ROUTE.stream) return await this.#acceptStream(caller, request, head);
      const accept = await this.#routes.admit(caller, String(instance), protocols.split(/\s*,\s*/));
      this.#sockets.handleUpgrade(request, socket, head, (link) =>
        accept(new WebSocketChannel(link, this.#clock, socket)),
      );
    } catch (error) {
      const { status, body } = this.#routes.refuse(caller, error);
      const text = JSON.stringify(body);
      const headers = `Connection: close\r\nContent-Type: application/json\r\nContent-Length: ${Buffer.byteLength(text)}`;
      socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${text}`, () =>
        socket.destroy(),
      );
    }
  }
}
