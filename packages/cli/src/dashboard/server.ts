import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { messageOf, UserError } from "@fleetward/shared/errors";
import type { FleetInventory } from "../inventory/client.ts";
import { explain } from "../terminal/failure.ts";
import { findEvidence } from "./evidence.ts";
import { pageJson, type Feed } from "./feed.ts";
import { findObject, searchFor } from "./inventory-calls.ts";

const LOOPBACK = "127.0.0.1";
/** Any port, since an SSH tunnel may change it. A name that someone else's DNS answers for is what matters. */
const OWN_HOST = /^(127\.0\.0\.1|localhost)(:\d{1,5})?$/i;

const HEADERS = new Map([
  [
    "content-security-policy",
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  ],
  ["cache-control", "no-store"],
  ["cross-origin-opener-policy", "same-origin"],
  ["cross-origin-resource-policy", "same-origin"],
  ["referrer-policy", "no-referrer"],
  ["x-content-type-options", "nosniff"],
]);

/** The build puts these files beside the command's own. */
const FILES = [
  ["", "dashboard.html", "text/html"],
  ["dashboard.js", "dashboard.js", "text/javascript"],
  ["dashboard.css", "dashboard.css", "text/css"],
  ["dashboard.svg", "dashboard.svg", "image/svg+xml"],
] as const;
const NO_TOKEN = "Open the whole address that `fleetward dashboard` printed. Each run has a new one.";

interface ServerOptions {
  /**
   * By default a free one. A browser trusts a port whoever serves it, so a script that another user had left on a
   * well-known port, in an open tab or a service worker, would be handed the token.
   */
  port: number | undefined;
  feed: Feed;
  inventory: FleetInventory;
  signal: AbortSignal;
}

function send(response: ServerResponse, status: number, body: string | Buffer, type = "text/plain"): void {
  response.writeHead(status, { "content-type": `${type}; charset=utf-8` }).end(body);
}

function isToken(given: string, token: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(token)];
  return a.length === b.length && timingSafeEqual(a, b);
}

/**
 * Serves the page until the signal is aborted, and gives its address. The token is the first part of every path
 * but those of the page's own files, which hold no data. A cookie would be sent to every other port of this machine.
 */
export async function startServer({ port = 0, feed, inventory, signal }: ServerOptions): Promise<string> {
  const token = randomBytes(24).toString("base64url");
  const files = new Map<string, { body: Buffer; type: string }>(
    FILES.map(([path, name, type]) => [path, { body: readFileSync(join(import.meta.dirname, name)), type }]),
  );

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeaders(HEADERS);
    if (!OWN_HOST.test(request.headers.host ?? ""))
      return send(response, 403, `The dashboard answers only as ${LOOPBACK} or localhost.`);
    const [, given, path = "", search] =
      /^(?:\/([^/?]*))?\/([^?]*)(?:\?(.*))?$/.exec(request.url ?? "") ?? [];
    const file = files.get(path);
    if (given === undefined ? !file : !isToken(given, token)) return send(response, 403, NO_TOKEN);
    if (request.method !== "GET")
      return send(response.setHeader("allow", "GET"), 405, "The dashboard is read-only.");

    const query = new URLSearchParams(search);
    const sendJson = (data: unknown): void => send(response, 200, pageJson(data), "application/json");
    if (file) return send(response, 200, file.body, file.type);
    if (path === "events") return feed.add(response.writeHead(200, { "content-type": "text/event-stream" }));
    if (path === "kinds") return sendJson(await inventory.kinds());
    if (path === "object") return sendJson(await findObject(inventory, query));
    if (path === "evidence") return sendJson(await findEvidence(inventory, query));
    if (path === "search") return sendJson(await searchFor(inventory, query));
    send(response, 404, "The dashboard has no such page.");
  }

  const server = createServer((request, response) => {
    answer(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else send(response, error instanceof UserError ? 400 : 502, explain(error));
    });
  });
  await once(server.listen(port, LOOPBACK), "listening").catch((error: unknown) => {
    throw new UserError(`cannot listen on port ${port} (${messageOf(error)}); choose another with --port`);
  });
  signal.addEventListener("abort", () => server.close().closeAllConnections());
  return `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/${token}/`;
}
