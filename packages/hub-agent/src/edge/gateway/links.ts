import type { JoinedMember } from "@fleetward/shared/api/member-cluster";
import { listen, ProtocolError } from "@fleetward/shared/link/channel";
import { CLOSE, toHub, type ToHub } from "@fleetward/shared/link/protocol";
import { REFUSAL } from "@fleetward/shared/link/routes";
import { gauge } from "@fleetward/shared/runtime/metrics";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import type { Channel } from "@fleetward/shared/runtime/channel";
import type { WritableLinks } from "../../tables/links.ts";
import type { Members } from "../../tables/members.ts";
import { HIGH_WATER_BYTES, SocketLink } from "./link.ts";
import { Pump } from "./pump.ts";
import { Refusal } from "../membership/refusal.ts";

const GOING_AWAY = 1001;
const RIVAL_PING_MS = 2000;
const HELLO_MS = 30_000;

const membersConnected = gauge("members_connected", "Members with an open link. Only the leader has any.");
const membersBehind = gauge("members_behind", "Members whose deliveries wait until they read their link.");
const largestBacklog = gauge("link_backlog_bytes", "The most unsent bytes that any one link has.");

/** The members' links: at most one for each, and only while its key is registered. */
export class LinkKeeper {
  readonly #runtime: Runtime;
  readonly #members: Members;
  readonly #table: WritableLinks;
  readonly #pump: Pump;
  /** Unlike the table, it also has the links that have yet to say hello. */
  readonly #links = new Map<string, SocketLink>();

  constructor(runtime: Runtime, members: Members, table: WritableLinks) {
    const { signal } = runtime;
    this.#runtime = runtime;
    this.#members = members;
    this.#table = table;
    this.#pump = new Pump(runtime.clock.slicer);
    members.onChange(({ key, before, after }) => {
      if (before && !this.#isCurrent(before, after))
        this.#cut(key, CLOSE.removed, "the member's key is no longer registered");
    });
    signal.addEventListener("abort", () => {
      for (const name of this.#links.keys()) this.#cut(name, GOING_AWAY, "the hub agent is stopping");
    });
    const backlogs = (): number[] => [...this.#links.values()].map(({ backlog }) => backlog);
    membersConnected(() => this.#links.size, signal);
    membersBehind(() => backlogs().filter((bytes) => bytes > HIGH_WATER_BYTES).length, signal);
    largestBacklog(() => backlogs().reduce((most, bytes) => Math.max(most, bytes), 0), signal);
  }

  /** Refuses a second agent of a member for as long as the first one answers. */
  async makeWay(member: string, instance: string): Promise<void> {
    const rival = this.#links.get(member);
    if (rival && rival.instance !== instance && (await rival.answers(RIVAL_PING_MS))) {
      throw new Refusal(
        409,
        REFUSAL.alreadyConnected,
        `another agent of ${member} is connected; this one takes over when that one stops`,
      );
    }
  }

  accept(member: JoinedMember, instance: string, channel: Channel): void {
    const { name } = member.metadata;
    const { clock } = this.#runtime;
    const log = this.#runtime.log.child({ member: name });
    const link = new SocketLink(name, instance, channel, { clock, log, pump: this.#pump });
    let greeted = false;
    const stopWaiting = clock.after(HELLO_MS, () => link.close(CLOSE.malformed, "no hello"));
    const handle = (message: ToHub): void => {
      if (greeted === (message.type === "hello"))
        throw new ProtocolError("hello must be the first message, and come once");
      greeted = true;
      if (message.type === "hello") {
        stopWaiting();
        this.#table.set(name, link);
      }
      this.#table.received(link, message);
    };
    listen({ clock, log }, channel, toHub, handle, (frame) =>
      this.#table.received(link, { type: "inventoryFrame", frame }),
    );
    channel.on("close", (code) => {
      stopWaiting();
      log.info({ code }, "disconnected");
      if (this.#links.get(name) === link) this.#forget(link);
    });
    // The member may have been removed while it was being authenticated.
    if (this.#runtime.signal.aborted || !this.#isCurrent(member, this.#members.get(name)))
      return link.close(GOING_AWAY, "dial again");
    this.#cut(name, CLOSE.replaced, "a newer link took over");
    this.#links.set(name, link);
    log.info("connected");
  }

  #isCurrent(was: JoinedMember, now: JoinedMember | undefined): boolean {
    return now?.spec.publicKey === was.spec.publicKey && !now.metadata.deletionTimestamp;
  }

  #cut(member: string, code: number, reason: string): void {
    const link = this.#links.get(member);
    if (!link) return;
    link.close(code, reason);
    this.#forget(link);
  }

  #forget(link: SocketLink): void {
    this.#links.delete(link.member);
    this.#table.set(link.member, undefined);
  }
}
