import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import type { PeerCertificate, TLSSocket } from "node:tls";
import { findHubInfo } from "@fleetward/shared/api/hub-info";
import { INVENTORY_READER, INVENTORY_ROUTE } from "@fleetward/shared/api/inventory-reading";
import { parseJson, stringAt } from "@fleetward/shared/data/json";
import { messageOf, UserError } from "@fleetward/shared/errors";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { connectOptions, fetchAuthority, type HubAddress } from "@fleetward/shared/link/hub-requests";
import { systemClock } from "@fleetward/shared/runtime/clock";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { pause } from "@fleetward/shared/runtime/wait";
import { inventoryCredential, type Credential } from "./credential.ts";
import https from "node:https";

const ANSWER_MS = 60_000;
const RETRIES = 5;
const KEEP_ALIVE_MS = 15_000;

export interface InventoryOptions {
  /** The gateway's host:port, when the hub's own record of it cannot be reached from here. */
  address?: string | undefined;
  /** NAME or NAMESPACE/NAME of the ServiceAccount to read as. */
  serviceAccount?: string | undefined;
}

interface Answer {
  body: unknown;
  certificate: PeerCertificate;
}

/** The gateway's own "no", or a member's. */
export class GatewayRefusal extends UserError {
  readonly status: number;

  constructor(status: number, message: string | undefined) {
    super(message);
    this.status = status;
  }
}

function unreachable(address: string, error: unknown): UserError {
  const late = error instanceof Error && error.name === "AbortError";
  // A member's errors end in a remedy that is not for a reader, and carry the cause apart from it.
  const bare = error instanceof Error && typeof error.cause === "string" ? error.cause : messageOf(error);
  const cause = late ? `no answer within ${ANSWER_MS / 1000} s` : bare;
  const remedy = /certificate/i.test(cause)
    ? "use an address that its certificate names, and put a private CA in NODE_EXTRA_CA_CERTS"
    : "check that the hub agent is up, or give an address that this machine reaches with --address";
  return new UserError(`cannot reach the hub's gateway at ${address}: ${cause}; ${remedy}`);
}

async function locate(kube: Kube, given: string | undefined): Promise<HubAddress> {
  const info = await findHubInfo(kube).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
    throw new UserError(
      `you may not read where the hub's gateway is; ask for the ClusterRole ${INVENTORY_READER} or fleetward-inventory-finder`,
    );
  });
  const address = given ?? info.address;
  if (!address) throw new UserError("the hub has no address yet; give one with --address");
  if (!info.pin) return { address };
  try {
    const ca = await fetchAuthority(systemClock, address, info.pin, AbortSignal.timeout(ANSWER_MS));
    return { address, ca };
  } catch (error) {
    if (!(error instanceof UserError)) throw unreachable(address, error);
    throw new UserError(`${address} has another CA than this hub, so no token was sent; check the address`);
  }
}

function send(
  hub: HubAddress,
  path: string,
  headers: Record<string, string>,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    // A request that is still waiting for a proxy's tunnel emits nothing when it is aborted.
    const abort = (): void => reject(new DOMException("aborted", "AbortError"));
    signal.addEventListener("abort", abort, { once: true });
    https
      .get(`https://${hub.address}${path}`, { ...connectOptions(hub), headers, signal }, resolve)
      .on("error", reject)
      .on("close", () => signal.removeEventListener("abort", abort));
  });
}

async function jsonOf(response: IncomingMessage): Promise<unknown> {
  const body = await text(response);
  if (!response.headers["content-type"]?.includes("json"))
    throw new Error(`it answered with status ${response.statusCode}`);
  return parseJson(body);
}

/** Reads from the hub's gateway as the user. No token is sent before the gateway is verified. */
export class GatewayReader {
  readonly #kube: Kube;
  readonly #options: InventoryOptions;
  #hub: HubAddress | undefined;
  #credential: Credential | undefined;

  constructor(kube: Kube, options: InventoryOptions) {
    this.#kube = kube;
    this.#options = options;
  }

  async hub(): Promise<HubAddress> {
    return (this.#hub ??= await locate(this.#kube, this.#options.address));
  }

  /** Finds the gateway and gets a token, unless that is done. Requests that begin afterwards share both. */
  async connect(): Promise<HubAddress & Credential> {
    const hub = await this.hub();
    if (!this.#credential || systemClock.now() >= this.#credential.renewAt)
      this.#credential = await inventoryCredential(this.#kube, this.#options.serviceAccount);
    return { ...hub, ...this.#credential };
  }

  /** A successful answer. Any other is thrown. */
  get(path: string, accept = "application/json"): Promise<Answer> {
    return this.#request(path, accept, undefined, async (response) => ({
      certificate: (response.socket as TLSSocket).getPeerCertificate(),
      body: await jsonOf(response),
    }));
  }

  /** The same for a long answer in text, such as a watch or a log. */
  stream(path: string, signal: AbortSignal): Promise<AsyncIterable<string>> {
    return this.#request(path, "application/json", signal, async (response) => {
      response.socket.setKeepAlive(true, KEEP_ALIVE_MS);
      return response.setEncoding("utf8");
    });
  }

  async #request<T>(
    path: string,
    accept: string,
    signal: AbortSignal | undefined,
    read: (response: IncomingMessage) => Promise<T>,
  ): Promise<T> {
    for (let tries = 0; ; tries++) {
      const { token, ...hub } = await this.connect();
      const headers = { accept, authorization: `Bearer ${token}` };
      let status: number, body: unknown;
      try {
        const response = await send(hub, path, headers, signal ?? AbortSignal.timeout(ANSWER_MS));
        status = response.statusCode ?? 0;
        if (status === 200) return await read(response);
        body = await jsonOf(response);
      } catch (error) {
        signal?.throwIfAborted();
        // The hub may have moved, or changed its CA.
        this.#hub = undefined;
        throw unreachable(hub.address, error);
      }
      if (stringAt(body, "kind") !== "Status") {
        const what = path.startsWith(INVENTORY_ROUTE) ? "no inventory" : "no member";
        throw new UserError(`the hub's gateway serves ${what} (status ${status}); upgrade the hub`);
      }
      if (![401, 429].includes(status) || tries >= RETRIES)
        throw new GatewayRefusal(status, stringAt(body, "message"));
      // Tokens are refused for a few seconds after the readers' guard is written, as at an upgrade.
      if (status === 401) this.#credential = undefined;
      await pause(systemClock, 1000, signal);
    }
  }
}
