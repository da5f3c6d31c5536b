import { endMembership } from "@fleetward/shared/api/declared-member";
import type { JoinedMember } from "@fleetward/shared/api/member-cluster";
import { MANAGER, REASON } from "@fleetward/shared/api/names";
import { messageOf } from "@fleetward/shared/errors";
import { SUBPROTOCOL } from "@fleetward/shared/link/protocol";
import { joinRequest, REFUSAL, rotateRequest, ROUTE } from "@fleetward/shared/link/routes";
import { readShape } from "@fleetward/shared/link/shape";
import type { Channel } from "@fleetward/shared/runtime/channel";
import type { Ports } from "@fleetward/shared/runtime/ports";
import type * as z from "zod";
import type { WritableLinks } from "../../tables/links.ts";
import type { MembershipTables } from "../../tables/members.ts";
import { admitJoins, type Join } from "../membership/join.ts";
import { authenticate, rotateKey } from "../membership/keys.ts";
import { Refusal, TooManyRequests } from "../membership/refusal.ts";
import { LinkKeeper } from "./links.ts";

/** Refusals that come too often to log: to agents that stand by, and past the limit on joins. */
const ROUTINE: string[] = [REFUSAL.alreadyConnected, REFUSAL.tooManyRequests];

/** One request, however it came. */
export interface Caller {
  path: string | undefined;
  address: string | undefined;
  authorization: string | undefined;
  body: () => Promise<string>;
  /** Told once the caller has shown a credential. */
  onAuthenticated: () => void;
}

export interface Answer {
  status: number;
  body: string | object;
  retryAfterSeconds?: number | undefined;
}

async function readRequest<T>(caller: Caller, schema: z.ZodType<T>): Promise<T> {
  const text = await caller.body();
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch {
    throw new Refusal(400, REFUSAL.badRequest, "the request is not JSON");
  }
  const result = readShape(schema, body);
  if ("bad" in result) throw new Refusal(400, REFUSAL.badRequest, `the request has a bad ${result.bad}`);
  return result.data;
}

/** What members can ask of the hub. */
export class Routes {
  /** The CA certificate that members pin. */
  ca: string | undefined;
  readonly #ports: Ports;
  readonly #tables: MembershipTables;
  readonly #hubId: string;
  readonly #links: LinkKeeper;
  readonly #join: Join;

  constructor(
    ports: Ports,
    tables: MembershipTables & { links: WritableLinks },
    hubId: string,
    namespace: string,
  ) {
    this.#ports = ports;
    this.#tables = tables;
    this.#hubId = hubId;
    this.#links = new LinkKeeper(ports, tables.members, tables.links);
    this.#join = admitJoins(ports, tables, namespace);
  }

  answer(method: string | undefined, caller: Caller): Promise<Answer> {
    return this.#route(`${method} ${caller.path}`, caller).then(
      (body) => ({ status: 200, body }),
      (error: unknown) => this.refuse(caller, error),
    );
  }

  /** Checks a request for a link, and gives a function that takes its channel. Pass what it throws to `refuse`. */
  async admit(caller: Caller, instance: string, protocols: string[]): Promise<(channel: Channel) => void> {
    if (caller.path !== ROUTE.link) throw new Refusal(404, REFUSAL.badRequest, "there is no such route");
    const member = await this.authenticate(caller);
    if (!protocols.includes(SUBPROTOCOL)) {
      throw new Refusal(
        400,
        REFUSAL.badRequest,
        `this hub speaks ${SUBPROTOCOL}; upgrade the hub before its members`,
      );
    }
    await this.#links.makeWay(member.metadata.name, instance);
    return (channel) => this.#links.accept(member, instance, channel);
  }

  /** A caller learns the cause of a refusal, but nothing of a fault inside the hub. */
  refuse({ address }: Caller, error: unknown): Answer {
    const routine = error instanceof Refusal && (error.status === 404 || ROUTINE.includes(error.reason));
    this.#ports.log[routine ? "debug" : "warn"]({ from: address }, `refused a request: ${messageOf(error)}`);
    const { status, reason, message } =
      error instanceof Refusal
        ? error
        : new Refusal(503, REFUSAL.unavailable, "the hub cannot answer at present; see its agent's log");
    const retryAfterSeconds = error instanceof TooManyRequests ? error.retryAfterSeconds : undefined;
    return { status, body: { reason, message }, retryAfterSeconds };
  }

  async authenticate({ authorization, onAuthenticated }: Caller): Promise<JoinedMember> {
    const member = await authenticate(
      this.#tables.members,
      this.#hubId,
      authorization,
      this.#ports.clock.now(),
    );
    onAuthenticated();
    return member;
  }

  async #route(route: string, caller: Caller): Promise<Answer["body"]> {
    if (route === `GET ${ROUTE.ca}` && this.ca) return this.ca;
    if (route === `POST ${ROUTE.join}`) {
      await this.#join(await readRequest(caller, joinRequest), caller.onAuthenticated);
      return { hubId: this.#hubId };
    }
    if (route === `POST ${ROUTE.rotate}`) {
      const member = await this.authenticate(caller);
      await rotateKey(this.#ports, this.#tables, member, await readRequest(caller, rotateRequest));
      return {};
    }
    if (route === `POST ${ROUTE.leave}`) {
      const member = await this.authenticate(caller);
      await endMembership(this.#ports.kube, member, MANAGER.hub);
      this.#tables.events.record(member, "Normal", REASON.left, `${member.metadata.name} left the fleet`);
      return {};
    }
    throw new Refusal(404, REFUSAL.badRequest, "there is no such route");
  }
}
