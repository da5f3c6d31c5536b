import { once } from "node:events";
import { createServer } from "node:http";
import type { Server } from "node:net";
import { messageOf, UserError } from "../errors.ts";
import { agentClock } from "./clock.ts";
import { collectProcessMetrics, registry } from "./metrics.ts";
import { paced } from "./paced.ts";

/** Binds a server to `HOST:PORT`, where an empty host means every address. */
export async function listenOn(server: Server, address: string): Promise<void> {
  const [, host, port] = /^\[?(.*?)\]?:(\d{1,5})$/.exec(address) ?? [];
  if (port === undefined) throw new UserError(`"${address}" is not an address to listen on; write HOST:PORT`);
  try {
    await once(server.listen(Number(port), host || undefined), "listening");
  } catch (error) {
    throw new UserError(`cannot listen on ${address}: ${messageOf(error)}; choose another address`);
  }
}

export interface HealthOptions {
  address: string;
  /** Why the agent is not ready, or undefined when it is. */
  notReady: () => string | undefined;
  signal: AbortSignal;
}

/** Serves /healthz, /readyz and /metrics until the signal is aborted. */
export async function serveHealth({ address, notReady, signal }: HealthOptions): Promise<void> {
  // The port is open to all, and the agent has one thread.
  const scrape = paced(agentClock, () => registry.metrics());
  const server = createServer((request, response) => {
    const path = request.url?.split("?")[0];
    if (path === "/metrics") {
      response.setHeader("content-type", registry.contentType);
      scrape().then(
        (text) => response.end(text),
        () => response.writeHead(500).end(),
      );
      return;
    }
    const problem = path === "/readyz" ? notReady() : undefined;
    response.setHeader("content-type", "text/plain; charset=utf-8");
    if (path !== "/healthz" && path !== "/readyz") response.writeHead(404).end("not found\n");
    else response.writeHead(problem ? 503 : 200).end(`${problem ?? "ok"}\n`);
  });
  collectProcessMetrics();
  await listenOn(server, address);
  signal.addEventListener("abort", () => server.close().closeAllConnections(), { once: true });
}
