import type { Duplex } from "node:stream";
import {
  connectOptions,
  explainFailure,
  fetchAuthority,
  HUB_DEADLINE_MS,
  postToHub,
  readAnswer,
} from "@fleetward/shared/link/hub-requests";
import { LIMITS, SUBPROTOCOL } from "@fleetward/shared/link/protocol";
import { INSTANCE_HEADER, ROUTE } from "@fleetward/shared/link/routes";
import { WebSocketChannel } from "@fleetward/shared/link/web-socket";
import { uuid, type Clock } from "@fleetward/shared/runtime/clock";
import { byteStream, FRAME_BYTES } from "@fleetward/shared/streams/byte-stream";
import { STREAM_HEADER } from "@fleetward/shared/streams/names";
import { WebSocket, type ClientOptions } from "ws";
import type { Closed, Gateway, StreamPorts } from "./ports.ts";

const GOING_AWAY = 1001;

/** Tells `fail` why a WebSocket does not open. Gives a function that ends the wait for it. */
function awaitOpening(clock: Clock, socket: WebSocket, fail: (error: unknown) => void): () => void {
  const cancel = clock.after(HUB_DEADLINE_MS, () =>
    fail(new Error(`no answer within ${HUB_DEADLINE_MS / 1000} s`)),
  );
  socket.on("error", fail).on("open", cancel);
  socket.on("unexpected-response", (_request, response) => {
    readAnswer(response).then(() => fail(new Error("it does not accept WebSockets")), fail);
  });
  return cancel;
}

export function streamDialer(clock: Clock): StreamPorts["dial"] {
  return (hub, bearer, id, signal) => {
    signal.throwIfAborted();
    const socket = new WebSocket(`wss://${hub.address}${ROUTE.stream}`, {
      ...(connectOptions(hub) as ClientOptions),
      headers: { authorization: `Bearer ${bearer}`, [STREAM_HEADER]: id },
      maxPayload: FRAME_BYTES,
      perMessageDeflate: false,
    });
    const { promise, resolve, reject } = Promise.withResolvers<Duplex>();
    const fail = (error: unknown): void => {
      reject(explainFailure(hub.address, error));
      socket.terminate();
    };
    signal.addEventListener("abort", fail, { once: true });
    socket.on("open", () => resolve(byteStream(socket, clock)));
    return promise.finally(awaitOpening(clock, socket, fail));
  };
}

/** The real gateway. The hub tells two agents of one member apart by the `instance` that each makes up here. */
export function httpsGateway(clock: Clock): Gateway {
  const instance = uuid(clock);

  const link: Gateway["link"] = (hub, bearer, signal, onOpen) => {
    signal.throwIfAborted();
    const socket = new WebSocket(`wss://${hub.address}${ROUTE.link}`, SUBPROTOCOL, {
      ...(connectOptions(hub) as ClientOptions),
      headers: { authorization: `Bearer ${bearer}`, [INSTANCE_HEADER]: instance },
      maxPayload: LIMITS.bytesToMember,
      perMessageDeflate: false,
    });
    const channel = new WebSocketChannel(socket, clock);
    const { promise, resolve, reject } = Promise.withResolvers<Closed>();
    const fail = (error: unknown): void => {
      reject(explainFailure(hub.address, error));
      socket.terminate();
    };
    const cancelDeadline = awaitOpening(clock, socket, fail);
    const stop = (): void => channel.close(GOING_AWAY, "the agent is stopping");
    signal.addEventListener("abort", stop);
    socket.on("open", () => void onOpen(channel).catch(fail));
    socket.on("close", (code, reason) => resolve({ code, reason: reason.toString() || `code ${code}` }));
    return promise.finally(() => {
      cancelDeadline();
      signal.removeEventListener("abort", stop);
    });
  };

  return {
    authority: (address, pin, signal) => fetchAuthority(clock, address, pin, signal),
    post: (hub, path, request) => postToHub(clock, hub, path, request),
    link,
  };
}
