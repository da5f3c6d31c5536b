import type { IncomingMessage, ServerResponse } from "node:http";
import type { UserInfo } from "@fleetward/shared/api/inventory-identity";
import { inventoryRoot } from "@fleetward/shared/api/inventory-reading";
import { DNS_LABEL } from "@fleetward/shared/api/schema";
import { messageOf, truncate } from "@fleetward/shared/errors";
import { StatusError } from "@fleetward/shared/kube/status-error";
import { auditLog, type Log } from "@fleetward/shared/runtime/log";
import { gauge } from "@fleetward/shared/runtime/metrics";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import { MEMBERS_ROUTE, PLACEMENT_PARAMETER } from "@fleetward/shared/streams/names";
import { auditFields, parseMemberRequest, type MemberRequest } from "@fleetward/shared/streams/request";
import type { Access } from "../inventory/api/access.ts";
import { limitConcurrency, type Limiter } from "../inventory/api/concurrency.ts";
import { requireMember, sendRefusal, type InventoryApi } from "../inventory/api/server.ts";
import type { Members } from "../tables/members.ts";
import { relay, type Exchange } from "./relay.ts";
import { authorize, Denied, keepChecking } from "./rights.ts";
import type { Switchboard } from "./switchboard.ts";

/** A token fixes its user's groups, so no stream may last for ever. */
const STREAMS = { user: 200, member: 250, hub: 1000, lifeMs: 3_600_000 };
/** Discovery needs no right, so it has its own room, and cannot use up that of people who have one. */
const DISCOVERY = { user: 16, member: 32, hub: 128, lifeMs: 30_000 };
const KEEP_ALIVE_MS = 15_000;

const openStreams = gauge("streams_open", "Requests of users that are being relayed to members.");

interface Room {
  byUser: Limiter;
  byMember: Limiter;
  lifeMs: number;
}

function room(what: string, { user, member, hub, lifeMs }: typeof STREAMS): Room {
  const server = "the hub";
  return {
    byUser: limitConcurrency(what, { each: user, total: hub, server }),
    byMember: limitConcurrency(what, { each: member, total: hub, server, one: "member" }),
    lifeMs,
  };
}

interface Parts {
  members: Members;
  access: Access;
  inventory: Pick<InventoryApi, "read">;
  switchboard: Switchboard;
}

/** Each member's API server, as far as the hub's RBAC and the member allow. */
export class MembersApi {
  readonly #hub: Runtime & Parts;
  readonly #rooms = { streams: room("streams", STREAMS), discovery: room("discovery requests", DISCOVERY) };
  #open = 0;

  constructor(runtime: Runtime, parts: Parts) {
    this.#hub = { ...runtime, ...parts };
    openStreams(() => this.#open, runtime.signal);
  }

  serves(url = ""): boolean {
    return url.startsWith(`${MEMBERS_ROUTE}/`);
  }

  async answer(
    request: IncomingMessage,
    response: ServerResponse,
    onAuthenticated: () => void,
    isUpgrade = false,
  ): Promise<void> {
    const { access, log } = this.#hub;
    try {
      const user = await access.authenticate(
        request.headers.authorization,
        request.socket.remoteAddress ?? "",
      );
      onAuthenticated();
      // A quiet stream would never notice that its user's machine has gone.
      request.socket.setKeepAlive(true, KEEP_ALIVE_MS);
      const [, member = "", url = ""] =
        /^\/([^/?]*)(.*)$/.exec(request.url?.slice(MEMBERS_ROUTE.length) ?? "") ?? [];
      if (!DNS_LABEL.test(member)) throw new StatusError(404, "the path names no member");
      await this.#serve(user, { request, response, isUpgrade, user: user.username, member, url });
    } catch (error) {
      if (error instanceof StatusError || response.headersSent) return sendRefusal(response, error);
      log.warn(`cannot relay a request to a member: ${messageOf(error)}`);
      sendRefusal(response, error);
    }
  }

  async #serve(user: UserInfo, exchange: Exchange): Promise<void> {
    const { request, response, isUpgrade, member, url } = exchange;
    const { method = "", headers } = request;
    const log = auditLog(this.#hub.log, { user: user.username, member });
    let fields: object = { method, path: truncate(url.split("?")[0] ?? "", 300) };
    let asked: MemberRequest | undefined;
    try {
      // Ignoring it would show an admin their own rights while they believe they test someone else's.
      if (headers["impersonate-user"])
        throw new StatusError(400, "the hub does not impersonate; leave out --as");
      asked = parseMemberRequest(method, url, isUpgrade);
      fields = auditFields(asked);
      await this.#relay(user, asked, exchange, log.child(fields));
    } catch (error) {
      if (response.headersSent || !(error instanceof StatusError)) throw error;
      if (asked?.operation !== "discovery") log.info(fields, `not relayed to the member: ${error.message}`);
      await this.#fromInventory(user, exchange, error);
    }
  }

  async #relay(user: UserInfo, asked: MemberRequest, exchange: Exchange, log: Log): Promise<void> {
    const { access, members, switchboard, clock } = this.#hub;
    const { member, response } = exchange;
    const check = asked.operation === "discovery" ? undefined : () => authorize(access, user, member, asked);
    await check?.();
    requireMember(members, member);
    const { byUser, byMember, lifeMs } = this.#rooms[check ? "streams" : "discovery"];
    const run = async (): Promise<void> => {
      const ending = new AbortController();
      const { signal } = ending;
      const expired = new StatusError(503, `a stream lasts at most ${lifeMs / 1000} s`);
      const cancel = clock.after(lifeMs, () => ending.abort(expired));
      const stop = (): void => ending.abort();
      if (response.destroyed) stop();
      response.once("close", stop);
      if (check) keepChecking(clock, check, ending);
      this.#open++;
      try {
        const stream = await switchboard.open(member, ending);
        if (check) log.info("relaying to the member");
        const cut = (): void => {
          if (!(signal.reason instanceof StatusError)) return;
          log.info(`ended a stream: ${signal.reason.message}`);
          // A user who has stopped reading would otherwise keep their place.
          response.destroy();
        };
        signal.addEventListener("abort", cut);
        await relay(exchange, stream);
      } finally {
        this.#open--;
        cancel();
        stop();
      }
    };
    await byUser(user.username, () => byMember(member, run));
  }

  /**
   * Answers a plain read that cannot be relayed from the inventory, for those who may read that. So a member that is away
   * can still be looked at. Throws `cause` if the inventory has no better answer.
   */
  async #fromInventory(user: UserInfo, exchange: Exchange, cause: StatusError): Promise<void> {
    const { request, response, isUpgrade, member, url } = exchange;
    const isNarrowed = new URLSearchParams(url.split("?").slice(1).join("?")).has(PLACEMENT_PARAMETER);
    if (isUpgrade || isNarrowed || response.destroyed || ![403, 503].includes(cause.code)) throw cause;
    const isDenied = cause instanceof Denied;
    if (!isDenied)
      response.setHeader(
        "warning",
        `299 - "from the inventory, since ${cause.message.replaceAll(/[^ -~]|["\\]/g, "'")}"`,
      );
    try {
      await this.#hub.inventory.read(user, inventoryRoot(member) + url, request, response);
    } catch (error) {
      if (response.headersSent) throw error;
      response.removeHeader("warning");
      throw isDenied && error instanceof StatusError && ![403, 405].includes(error.code) ? error : cause;
    }
  }
}
