import { request as httpRequest, type IncomingMessage, type ServerResponse } from "node:http";
import { escape } from "node:querystring";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { StatusError } from "@fleetward/shared/kube/status-error";
import { acceptUpgrade, handshakeOf, replyTo } from "@fleetward/shared/streams/http";
import { USER_HEADER } from "@fleetward/shared/streams/names";
import type { Stream } from "./switchboard.ts";

/** JSON keeps its parameters, which tell kubectl the form of discovery. */
const JSON_TYPE = /^application\/json(;[-\w=.; ]{1,200})?$/;

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  isUpgrade: boolean;
  user: string;
  member: string;
  /** The request's path and query below the member's root. */
  url: string;
}

async function splice(user: Duplex, member: Duplex, { brake }: Stream): Promise<void> {
  // The default iterator would close both directions when one ends, and so cut off a command's last output.
  const from = (side: Duplex): AsyncIterable<Buffer> => side.iterator({ destroyOnReturn: false });
  pipeline(brake(from(user)), member).catch(() => user.destroy());
  await pipeline(brake(from(member)), user);
}

/** Sends a user's request down a stream, and its answer back. Of either's headers, only the few named here pass. */
export async function relay(exchange: Exchange, stream: Stream): Promise<void> {
  const { request, response, isUpgrade, user, member, url } = exchange;
  const headers = {
    [USER_HEADER]: escape(user.toWellFormed()),
    accept: request.headers.accept ?? "application/json",
    ...(isUpgrade && handshakeOf(request.headers)),
  };
  const options = { method: request.method, path: url, headers, createConnection: () => stream.connection };
  const { response: answer, upgraded } = await replyTo(httpRequest(options)).catch(() => {
    throw new StatusError(
      503,
      `${member} closed the stream without an answer; try again, or see its agent's log`,
    );
  });
  if (upgraded && isUpgrade) {
    acceptUpgrade(request.socket, answer);
    await splice(request.socket, upgraded, stream).catch(() => undefined);
    return void request.socket.destroy();
  }
  const status = answer.statusCode ?? 0;
  // kubectl would take a 401 to be about its own token, and would follow a redirect with it.
  if (status !== 200 && (status < 400 || status === 401 || status > 599))
    throw new StatusError(503, `${member} answered with status ${status}; see its agent's log`);
  const type = answer.headers["content-type"] ?? "";
  response.writeHead(status, {
    "content-type": JSON_TYPE.test(type) ? type : "text/plain",
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    // Tells nginx to pass each line on at once.
    "x-accel-buffering": "no",
  });
  response.flushHeaders();
  await pipeline(answer, stream.brake, response);
}
