import { randomUUID } from "node:crypto";
import { messageOf } from "@fleetward/shared/errors";
import { closeLink } from "@fleetward/shared/link/channel";
import { signAssertion } from "@fleetward/shared/link/member-key";
import { LIMITS, SUBPROTOCOL } from "@fleetward/shared/link/protocol";
import { INSTANCE_HEADER, REFUSAL, ROUTE } from "@fleetward/shared/link/routes";
import { backoffDelay, pause } from "@fleetward/shared/runtime/time";
import { WebSocket, type ClientOptions } from "ws";
import type { Credentials } from "../membership/identity.ts";
import { connectOptions, explainFailure, HUB_DEADLINE_MS, HubRefusal, readAnswer } from "./hub-requests.ts";
import { Session, type SessionOptions } from "./session.ts";

const INSTANCE = randomUUID();
const MAX_BACKOFF_MS = 10_000;
/** A link that lasted this long was a good one, and the backoff starts over. */
const STEADY_MS = 5000;
const GOING_AWAY = 1001;

const UNKNOWN_MEMBER =
  "the hub no longer knows this member, so its objects are left running and guarded; run `fleetward member leave` to release them";

export interface DialerOptions extends SessionOptions {
  /** Asked at each dial, since the hub's address and CA can change. */
  credentials: () => Credentials;
  signal: AbortSignal;
}

/** Opens one link, and resolves with the reason when it has closed. */
async function runLink(options: DialerOptions, onOpen: () => void): Promise<string> {
  const { signal } = options;
  const credentials = options.credentials();
  const { address, key, name, hubId } = credentials;
  const bearer = await signAssertion(key, name, hubId);
  signal.throwIfAborted();
  const socket = new WebSocket(`wss://${address}${ROUTE.link}`, SUBPROTOCOL, {
    ...(connectOptions(credentials) as ClientOptions),
    headers: { authorization: `Bearer ${bearer}`, [INSTANCE_HEADER]: INSTANCE },
    maxPayload: LIMITS.bytesToMember,
    perMessageDeflate: false,
  });
  const { promise, resolve, reject } = Promise.withResolvers<string>();
  const fail = (error: unknown): void => {
    reject(explainFailure(address, error));
    socket.terminate();
  };
  const deadline = setTimeout(
    () => fail(new Error(`no answer within ${HUB_DEADLINE_MS / 1000} s`)),
    HUB_DEADLINE_MS,
  );
  const stop = (): void => closeLink(socket, GOING_AWAY, "the agent is stopping");
  signal.addEventListener("abort", stop);
  socket.on("error", fail);
  socket.on("unexpected-response", (_request, response) => {
    readAnswer(response).then(() => fail(new Error("it does not accept WebSockets")), fail);
  });
  socket.on("open", () => {
    clearTimeout(deadline);
    socket.off("error", fail);
    onOpen();
    new Session(socket, options);
  });
  socket.on("close", (code, reason) => resolve(reason.toString() || `code ${code}`));
  return promise.finally(() => {
    clearTimeout(deadline);
    signal.removeEventListener("abort", stop);
  });
}

/** Keeps a link to the hub until the signal is aborted. No failure ends it: a restored hub knows the member again. */
export async function keepLinked(options: DialerOptions): Promise<void> {
  const { workloads, log, signal } = options;
  const { ledger } = workloads;
  const logged = new Set<string>();
  for (let attempt = 1; !signal.aborted; attempt++) {
    let opened = Infinity;
    try {
      const reason = await runLink(options, () => {
        opened = Date.now();
        logged.clear();
        log.info("connected to the hub");
      });
      if (!signal.aborted) log.warn(`the link to the hub closed: ${reason}`);
    } catch (error) {
      if (signal.aborted) return;
      const refused = error instanceof HubRefusal;
      const unknown = refused && error.reason === REFUSAL.unknownMember;
      const message = unknown
        ? UNKNOWN_MEMBER
        : `${refused ? "the hub refused the link: " : ""}${messageOf(error)}`;
      if (!logged.has(message)) log.warn(message);
      logged.add(message);
      if (unknown)
        for (const binding of ledger.bindings.values()) ledger.setOrphaned(binding, UNKNOWN_MEMBER);
    }
    if (Date.now() - opened > STEADY_MS) attempt = 1;
    await pause(backoffDelay(attempt, 250, MAX_BACKOFF_MS), signal);
  }
}
