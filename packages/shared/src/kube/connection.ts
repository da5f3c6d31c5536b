import http from "node:http";
import https from "node:https";
import { createSecureContext } from "node:tls";
import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { digestText } from "../data/digest.ts";
import { messageOf, UserError } from "../errors.ts";
import { proxyAgentFor } from "../runtime/proxy.ts";
import { VERSION } from "../version.ts";
import { loadKubeconfig, type ClusterFlags } from "./kubeconfig.ts";

/** How long credentials are used before the kubeconfig's token file or plugin is asked again. */
const CREDENTIALS_MS = 10_000;
const POOL: http.AgentOptions = { keepAlive: true, keepAliveMsecs: 15_000, maxFreeSockets: 64 };

interface Credentials {
  options: https.RequestOptions;
  headers: Record<string, string>;
}

export interface Outgoing {
  method: string;
  path: string;
  headers: Record<string, string>;
}

/** Given the certificates themselves, Node would parse them for each socket and copy them for each request. */
function directAgent({ ca, cert, key, ...checks }: https.AgentOptions): https.Agent {
  try {
    return new https.Agent({ ...POOL, ...checks, secureContext: createSecureContext({ ca, cert, key }) });
  } catch (error) {
    throw new UserError(
      `cannot use the client certificate or key: ${messageOf(error)}; check the kubeconfig's user`,
    );
  }
}

/** The pooled, authenticated connections to one API server. */
export class Connection {
  readonly server: URL;
  /** The namespace of the kubeconfig's context, or of the pod. */
  readonly namespace: string | undefined;
  readonly #flags: ClusterFlags;
  #config: KubeConfig;
  #credentials: Promise<Credentials> | undefined;
  #expires = 0;
  #pool: { identity: string; agent: http.Agent } | undefined;

  constructor(flags: ClusterFlags) {
    this.#flags = flags;
    this.#config = loadKubeconfig(flags);
    const address = this.#config.getCurrentCluster()?.server ?? "";
    const server = URL.parse(address.includes("://") ? address : `https://${address}`);
    if (!server) throw new UserError(`the kubeconfig's server "${address}" is not a URL; correct it`);
    this.server = server;
    this.namespace = this.#config.getContextObject(this.#config.getCurrentContext())?.namespace;
  }

  async open({ method, path, headers }: Outgoing): Promise<http.ClientRequest> {
    const credentials = await this.#current();

    return (this.server.protocol === "http:" ? http : https).request({
      ...credentials.options,
      method,
      path: this.server.pathname.replace(/\/$/, "") + path,
      headers: { ...credentials.headers, ...headers },
    });
  }

  /** Drops every cached credential, so that a token which was rotated early is picked up. */
  forgetCredentials(): void {
    this.#config = loadKubeconfig({ ...this.#flags, context: this.#config.getCurrentContext() });
    this.#credentials = undefined;
  }

  /** Closes the idle connections. After one has gone silent, the others are suspect too. */
  dropIdle(): void {
    for (const sockets of Object.values(this.#pool?.agent.freeSockets ?? {})) {
      for (const socket of sockets?.slice() ?? []) socket.destroy();
    }
  }

  close(): void {
    this.#pool?.agent.destroy();
  }

  #current(): Promise<Credentials> {
    if (!this.#credentials || Date.now() > this.#expires) {
      this.#expires = Date.now() + CREDENTIALS_MS;
      this.#credentials = this.#authenticate();
    }
    return this.#credentials;
  }

  async #authenticate(): Promise<Credentials> {
    const applied: https.RequestOptions = {};
    const cluster = this.#config.getCurrentCluster();
    const plain = this.server.protocol === "http:";
    try {
      // As with kubectl, no credentials go over plain HTTP (which is how `kubectl proxy` serves).
      if (!plain) await this.#config.applyToHTTPSOptions(applied);
    } catch (error) {
      this.#credentials = undefined;
      throw new UserError(
        `cannot get credentials for ${this.server.origin}: ${messageOf(error)}; check the kubeconfig's user`,
      );
    }
    const { ca, cert, key, servername, rejectUnauthorized = true } = applied;
    const tls = { ca, cert, key, servername, rejectUnauthorized };
    const identity = digestText(JSON.stringify(tls));
    if (this.#pool?.identity !== identity) {
      this.dropIdle();
      const socks =
        cluster?.proxyUrl?.startsWith("socks") && applied.agent instanceof http.Agent
          ? applied.agent
          : undefined;
      const agent = plain
        ? new http.Agent(POOL)
        : (socks ?? proxyAgentFor(this.server, POOL, cluster?.proxyUrl) ?? directAgent(tls));
      this.#pool = { identity, agent };
    }
    const { agent } = this.#pool;
    const headers: Record<string, string> = { "user-agent": `fleetward/${VERSION}` };
    for (const [name, value] of Object.entries(applied.headers ?? {})) headers[name] = String(value).trim();
    const host = this.server.hostname.replace(/^\[|\]$/g, "");
    // A proxy's agent takes the TLS settings for the far end from each request.
    const perRequest = agent instanceof https.Agent ? {} : tls;
    return { options: { ...perRequest, host, port: this.server.port, agent, auth: applied.auth }, headers };
  }
}
