import { hash } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { get, type RequestOptions } from "node:https";
import { createSecureContext, getCACertificates, type ConnectionOptions, type SecureContext } from "node:tls";
import { messageOf, UserError } from "../errors.ts";
import { MIB } from "../manifests/limits.ts";
import { proxyAgentFor } from "../runtime/proxy.ts";
import { CHART_LIMITS } from "./tools.ts";

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

/** What the requests of one fetch share. */
export interface Visit {
  /** Throws unless an address may be asked. `how` says what led there. */
  check: (url: URL, how: string) => void;
  /** From `trusting`. */
  secureContext: SecureContext | undefined;
  signal: AbortSignal;
}

export interface Wanted {
  maxBytes: number;
  accept?: string;
  /** Sent to this origin and no other, whatever redirects there are. */
  authorization?: { origin: string; value: string | undefined };
}

export class Refused extends UserError {
  readonly status: number;
  readonly challenge: string;

  constructor(url: URL, { statusCode = 0, headers }: IncomingMessage) {
    const remedy = [401, 403].includes(statusCode) ? "spec.credentials" : "spec.source, and the server";
    super(`${addressOf(url)} answered with status ${statusCode}; check ${remedy}`);
    this.status = statusCode;
    this.challenge = headers["www-authenticate"] ?? "";
  }
}

/** Reading the public CAs is slow, so one fetch does it once. */
export function trusting(ca: string | undefined): SecureContext | undefined {
  return ca === undefined ? undefined : createSecureContext({ ca: [...getCACertificates(), ca] });
}

export function sha256(bytes: Buffer): string {
  return `sha256:${hash("sha256", bytes, "hex")}`;
}

/** Without the query, which may be a signature. */
function addressOf({ origin, pathname }: URL): string {
  return origin + pathname;
}

async function ask(
  url: URL,
  { accept = "*/*", authorization }: Wanted,
  visit: Visit,
): Promise<IncomingMessage> {
  const { secureContext, signal } = visit;
  const proof = authorization?.origin === url.origin && authorization.value;
  const headers = { accept, "user-agent": "fleetward", ...(proof && { authorization: proof }) };
  const options: RequestOptions & ConnectionOptions = { headers, secureContext, signal };
  const request = get(url, { ...options, agent: proxyAgentFor(url, {}) ?? false });
  // An error after the answer has begun also ends the answer's stream.
  request.on("error", () => undefined);
  const [response] = (await once(request, "response")) as [IncomingMessage];
  return response;
}

async function bodyOf(url: URL, response: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > maxBytes)
      throw new UserError(`${addressOf(url)} is over the limit of ${maxBytes / MIB} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The caller has checked `first`. Each redirect is checked before it is followed. */
export async function download(first: URL, wanted: Wanted, visit: Visit): Promise<Buffer> {
  let url = first;
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await ask(url, wanted, visit);
      const { statusCode = 0, headers } = response;
      if (statusCode === 200) return await bodyOf(url, response, wanted.maxBytes);
      response.destroy();
      const next =
        REDIRECTS.includes(statusCode) && headers.location && URL.parse(headers.location, url.href);
      if (!next) throw new Refused(url, response);
      visit.check(next, `${url.host} redirects to`);
      url = next;
    }
  } catch (error) {
    if (error instanceof UserError) throw error;
    const cause = visit.signal.aborted ? `it took over ${CHART_LIMITS.fetchMs / 1000} s` : messageOf(error);
    // Node's own advice is a flag that the hub's user cannot give.
    const advised = cause.replace(
      /; if the root CA is installed.*/,
      "; put its CA under ca.crt in spec.credentials",
    );
    throw new UserError(`cannot fetch ${addressOf(url)}: ${advised}`);
  }
  throw new UserError(`${addressOf(first)} redirects more than ${MAX_REDIRECTS} times`);
}
