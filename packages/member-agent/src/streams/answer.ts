import type { IncomingMessage, ServerResponse } from "node:http";
import { unescape } from "node:querystring";
import { pipeline } from "node:stream/promises";
import type { Forwarder } from "@fleetward/shared/connection/forwarder";
import { isRecord } from "@fleetward/shared/data/json";
import { messageOf, truncate } from "@fleetward/shared/errors";
import { ApiError } from "@fleetward/shared/kube/api-error";
import { StatusError } from "@fleetward/shared/kube/status-error";
import { urlOf } from "@fleetward/shared/kube/transport";
import type { LiveCatalog } from "@fleetward/shared/runtime/live-catalog";
import { auditLog } from "@fleetward/shared/runtime/log";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { acceptUpgrade, handshakeOf, type Reply } from "@fleetward/shared/streams/http";
import { USER_HEADER } from "@fleetward/shared/streams/names";
import type { Brake } from "@fleetward/shared/streams/pace";
import { auditFields, parseMemberRequest, type MemberRequest } from "@fleetward/shared/streams/request";
import { belongingTo, type Placed } from "./belonging.ts";
import { admit, admitDiscovery, type Terms } from "./consent.ts";
import { got, listed, upstreamOf, watched, type Reading } from "./objects.ts";

const JSON_TYPE = { "content-type": "application/json" };
const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

export interface Answering extends Ports, Omit<Terms, "catalog"> {
  catalog: Pick<LiveCatalog, "current">;
  api: Pick<Forwarder, "send">;
  brake: Brake;
  placed: (placement: string) => ReturnType<Placed>;
}

/** Passes on an answer that holds no object: discovery, a log, a refusal, or an upgraded connection. */
async function passOn(
  { response: from, upgraded }: Reply,
  request: IncomingMessage,
  to: ServerResponse,
  brake: Brake,
): Promise<void> {
  if (upgraded) {
    const { socket } = request;
    acceptUpgrade(socket, from);
    // What has been read is still delivered when the API server resets the connection.
    upgraded.on("close", () => socket.end());
    return void socket.pipe(upgraded).pipe(socket);
  }
  to.writeHead(from.statusCode ?? 502, { "content-type": from.headers["content-type"] ?? "text/plain" });
  to.flushHeaders();
  await pipeline(from, brake, to);
}

async function serve(
  asked: MemberRequest,
  request: IncomingMessage,
  response: ServerResponse,
  options: Answering,
  onAdmitted: () => void,
): Promise<void> {
  const { api, brake, signal } = options;
  const { method = "", headers } = request;
  if (asked.operation === "discovery") {
    admitDiscovery(options.consent);
    const accept = headers.accept?.includes(AGGREGATED)
      ? `${AGGREGATED},application/json`
      : "application/json";
    return passOn(await api.send("GET", asked.path, { accept }, signal), request, response, brake);
  }
  const current = { ...options, catalog: options.catalog.current };
  const kind = admit(asked, current);
  onAdmitted();
  const { operation, path, query, placement } = asked;
  if (asked.subresource) {
    const passed = operation === "log" ? {} : handshakeOf(headers);
    return passOn(
      await api.send(method, `${path}?${query.toString()}`, passed, signal),
      request,
      response,
      brake,
    );
  }

  const reading: Reading = {
    ...options,
    request: asked,
    kind,
    wantsTable: /as=Table/.test(headers.accept ?? ""),
    envValues: options.consent.envValues,
    isWanted: placement ? belongingTo(() => options.placed(placement), current) : async () => true,
  };
  if (operation === "watch") {
    const { accept, ...call } = upstreamOf(reading);
    const reply = await api.send("GET", urlOf({ method, path, ...call }), { accept }, signal);
    if (reply.response.statusCode !== 200) return passOn(reply, request, response, brake);
    response.writeHead(200, JSON_TYPE).flushHeaders();
    return pipeline(watched(reply.response, reading), brake, response);
  }
  const chunks = operation === "get" ? got(reading) : listed(reading);
  // Until the first page has come, a refusal can still be sent.
  const first = await chunks.next();
  response.writeHead(200, JSON_TYPE).write(first.value);
  await pipeline(chunks, brake, response);
}

function refusalOf(error: unknown): { code: number; body: object } {
  if (error instanceof StatusError) return error;
  if (error instanceof ApiError && isRecord(error.body)) return { code: error.status, body: error.body };
  return new StatusError(503, `the member cannot answer: ${messageOf(error)}`);
}

/** Answers one request of a user of the hub, and logs it. The signal is aborted when its stream closes. */
export async function answer(
  request: IncomingMessage,
  response: ServerResponse,
  isUpgrade: boolean,
  options: Answering,
): Promise<void> {
  const { method = "", url = "", headers } = request;
  const user = truncate(unescape(String(headers[USER_HEADER])), 300);
  const log = auditLog(options.log, { user });
  let fields: object = { method, path: truncate(url.split("?")[0] ?? "", 300) };
  let isAdmitted = false;
  try {
    const asked = parseMemberRequest(method, url, isUpgrade);
    fields = auditFields(asked);
    await serve(asked, request, response, options, () => {
      isAdmitted = true;
      log.info(fields, "serving a user of the hub");
    });
  } catch (error) {
    // An answer that is cut short must not look whole.
    if (response.headersSent) return void response.destroy();
    if (!isAdmitted) log.info(fields, `refused a user of the hub: ${messageOf(error)}`);
    const { code, body } = refusalOf(error);
    response.writeHead(code, JSON_TYPE).end(JSON.stringify(body));
  }
}
