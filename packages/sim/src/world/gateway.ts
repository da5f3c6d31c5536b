import type { Answer, Caller, Routes } from "@fleetward/hub-agent/edge/gateway/routes";
import type { Closed, Gateway } from "@fleetward/member-agent/link/ports";
import { stringAt } from "@fleetward/shared/data/json";
import {
  explainFailure,
  HUB_DEADLINE_MS,
  HubRefusal,
  pinnedCertificate,
  type HubRequest,
} from "@fleetward/shared/link/hub-requests";
import { SUBPROTOCOL } from "@fleetward/shared/link/protocol";
import { ROUTE } from "@fleetward/shared/link/routes";
import type { Channel } from "@fleetward/shared/runtime/channel";
import { uuid } from "@fleetward/shared/runtime/clock";
import { Link } from "./link.ts";
import type { Process } from "./process.ts";
import { latency } from "./wire.ts";

export const HUB_ADDRESS = "hub.invalid:8443";
const GOING_AWAY = 1001;

export interface Leader {
  routes: Routes;
  process: Process;
}

/** What lies between a member and the hub. */
export interface Network {
  /** The replica that a new connection reaches, if any. */
  findLeader: () => Leader | undefined;
  onLink?: (link: Link) => void;
}

function callerOf(path: string, { body = {}, bearer }: HubRequest): Caller {
  return {
    path,
    address: undefined,
    authorization: bearer && `Bearer ${bearer}`,
    body: () => Promise.resolve(JSON.stringify(body)),
    onAuthenticated: () => undefined,
  };
}

function refusalOf({ body, retryAfterSeconds = 0 }: Answer): HubRefusal {
  return new HubRefusal(
    stringAt(body, "reason") ?? "",
    stringAt(body, "message") ?? "",
    retryAfterSeconds * 1000,
  );
}

/** A member's way to the hub's routes, with no TLS and no HTTP in between. */
export class ModelGateway implements Gateway {
  readonly #self: Process;
  readonly #network: Network;
  readonly #instance: string;

  constructor(self: Process, network: Network) {
    this.#self = self;
    this.#network = network;
    this.#instance = uuid(self.clock);
  }

  async authority(_address: string, pin: string): Promise<string> {
    const certificate = pinnedCertificate(await this.#ask("GET", ROUTE.ca, {}), pin);
    if (!certificate) throw new Error("the hub has another CA than the join token pins");
    return `${certificate}\n`;
  }

  post(_hub: unknown, path: string, request: HubRequest): Promise<string> {
    return this.#ask("POST", path, request);
  }

  async link(
    _hub: unknown,
    bearer: string,
    signal: AbortSignal,
    onOpen: (channel: Channel) => Promise<void>,
  ): Promise<Closed> {
    signal.throwIfAborted();
    const caller = callerOf(ROUTE.link, { bearer });
    let opened: Link | undefined;
    const channel = await this.#exchange(async ({ routes, process }, isAwaited) => {
      const accept = await routes.admit(caller, this.#instance, [SUBPROTOCOL]).catch((error: unknown) => {
        throw refusalOf(routes.refuse(caller, error));
      });
      if (process.ended.aborted || !isAwaited()) throw new Error("the connection was closed");
      opened = new Link(this.#self, process);
      // The member hears nothing on the link before it hears that the link is open.
      opened.stall("member");
      accept(opened.hub);
      return opened;
    }).then(
      (link) => {
        link.resume();
        this.#network.onLink?.(link);
        return link.member;
      },
      (error: unknown) => {
        opened?.cut();
        throw error;
      },
    );
    const { promise, resolve, reject } = Promise.withResolvers<Closed>();
    const stop = (): void => channel.close(GOING_AWAY, "the agent is stopping");
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop, { once: true });
    channel.once("close", (code, reason) => resolve({ code, reason: reason || `code ${code}` }));
    onOpen(channel).catch((error: unknown) => {
      reject(explainFailure(HUB_ADDRESS, error));
      channel.terminate();
    });
    return promise.finally(() => signal.removeEventListener("abort", stop));
  }

  async #ask(method: string, path: string, request: HubRequest): Promise<string> {
    const answer = await this.#exchange(({ routes }) => routes.answer(method, callerOf(path, request)));
    if (answer.status !== 200) throw refusalOf(answer);
    return typeof answer.body === "string" ? answer.body : JSON.stringify(answer.body);
  }

  /** Runs the hub's part of a request, which fails if the hub ends first or takes too long. */
  async #exchange<T>(serve: (leader: Leader, isAwaited: () => boolean) => Promise<T>): Promise<T> {
    const { clock, ended } = this.#self;
    const leader = this.#network.findLeader();
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    let isOver = false;
    const reply = (settle: () => void): void => void clock.after(latency(clock), settle);
    const hangUp = (): void => reply(() => reject(new Error("the connection was closed")));
    if (!leader || ended.aborted) hangUp();
    else {
      leader.process.clock.after(latency(clock), () => {
        serve(leader, () => !isOver && !ended.aborted).then(
          (value) => leader.process.ended.aborted || reply(() => resolve(value)),
          (error: unknown) => reply(() => reject(error)),
        );
      });
    }
    leader?.process.ended.addEventListener("abort", hangUp);
    const cancelDeadline = clock.after(HUB_DEADLINE_MS, () => reject(new DOMException("late", "AbortError")));
    try {
      return await promise;
    } catch (error) {
      throw explainFailure(HUB_ADDRESS, error);
    } finally {
      isOver = true;
      cancelDeadline();
      leader?.process.ended.removeEventListener("abort", hangUp);
    }
  }
}
