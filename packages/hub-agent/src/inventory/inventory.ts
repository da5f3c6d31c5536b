import type { InventoryRule, InventorySettings } from "@fleetward/shared/api/inventory";
import type { JoinedMember } from "@fleetward/shared/api/member-cluster";
import { REASON } from "@fleetward/shared/api/names";
import { sameJson } from "@fleetward/shared/data/json";
import { messageOf } from "@fleetward/shared/errors";
import { groupOf, type Resource } from "@fleetward/shared/kube/resource";
import { ProtocolError } from "@fleetward/shared/link/channel";
import { INVENTORY_FEATURE } from "@fleetward/shared/link/inventory";
import { BatchJoiner } from "@fleetward/shared/link/inventory-frames";
import { CLOSE } from "@fleetward/shared/link/protocol";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import type { Members } from "../tables/members.ts";
import type { Link, Links } from "../tables/links.ts";
import type { Admitted, Ingested } from "./calls.ts";
import { InventoryStore } from "./store.ts";

/** A link over which a member shares. */
interface Feed {
  link: Link;
  session: number;
  /** Whether a batch awaits its acknowledgement. */
  busy: boolean;
  current: boolean;
  parts: BatchJoiner;
  /** The session in which the latest batch began to arrive. */
  batchSession: number;
  /** The cause of the last refusal that was logged. */
  cause?: string;
}

/**
 * Keeps the store true to the MemberClusters, and passes it what their links bring. Start it after `deliver`,
 * whose welcome must be the first message on a link.
 */
export class Inventory {
  readonly store: InventoryStore;
  readonly #runtime: Runtime;
  readonly #members: Members;
  readonly #defaultRules: InventoryRule[];
  readonly #feeds = new Map<string, Feed>();
  #sessions = 0;

  constructor(
    runtime: Runtime,
    { members, links }: { members: Members; links: Links },
    hubId: string,
    { defaultRules, ...settings }: InventorySettings,
  ) {
    this.#runtime = runtime;
    this.#members = members;
    this.#defaultRules = defaultRules;
    this.store = new InventoryStore({
      ...settings,
      ...runtime,
      hubId,
      members: () => [...members.values()].flatMap((member) => this.#admitted(member) ?? []),
      onRestart: () => this.#feeds.forEach((feed) => this.#startOver(feed)),
    });
    members.onChange(({ key, before, after }) => {
      const [was, now] = [this.#admitted(before), this.#admitted(after)];
      if (sameJson(was, now)) return;
      // It fails only with its worker, and the next worker starts from the present members.
      (now ? this.store.admit(now) : this.store.remove(key)).catch(() => undefined);
      const feed = this.#feeds.get(key);
      if (feed) this.#ask(feed);
    });
    links.onChange(({ key, after }) => after ?? this.#feeds.delete(key));
    links.onMessage((link, message) => {
      if (message.type === "inventoryFrame") this.#heard(link, message.frame);
      else if (message.type === "hello" && message.features.includes(INVENTORY_FEATURE))
        this.#connected(link);
    });
  }

  /** True while the member is unlinked, has yet to list again what the store has of it, or cannot follow the kind. */
  isStale(member: string, { apiVersion, plural }: Pick<Resource, "apiVersion" | "plural">): boolean {
    if (!this.store.running || !this.#feeds.get(member)?.current) return true;
    return (this.#members.get(member)?.status?.inventory?.kinds ?? []).some(
      ({ state, reason, group, resource }) =>
        state === "Failed" &&
        // Over its quota, a member has rows missing, but none out of date.
        reason !== REASON.overQuota &&
        group === groupOf(apiVersion) &&
        (resource === "*" || resource === plural),
    );
  }

  #connected(link: Link): void {
    const feed = { link, session: 0, busy: false, current: false, parts: new BatchJoiner(), batchSession: 0 };
    this.#feeds.set(link.member, feed);
    this.#startOver(feed);
  }

  #heard(link: Link, frame: Uint8Array): void {
    const feed = this.#feeds.get(link.member);
    if (feed?.link !== link) throw new ProtocolError("an inventory batch came unasked");
    if (feed.busy) throw new ProtocolError("an inventory batch came before the last was acknowledged");
    if (!feed.parts.underWay) feed.batchSession = feed.session;
    const batch = feed.parts.add(frame);
    if (!batch) return link.send({ type: "inventoryAck" });
    feed.busy = true;
    this.store.ingest(link.member, feed.batchSession, batch).then(
      (result) => this.#acknowledge(feed, result),
      (error: unknown) =>
        this.#acknowledge(feed, { refused: "Unavailable", cause: messageOf(error), current: feed.current }),
    );
  }

  #acknowledge(feed: Feed, result: Ingested): void {
    const { link } = feed;
    const { log, signal } = this.#runtime;
    if (signal.aborted) return;
    if ("malformed" in result) {
      const reason = `a bad inventory batch: ${result.malformed}`;
      log.warn({ member: link.member }, `closing the link: ${reason}`);
      return link.close(CLOSE.malformed, reason);
    }
    const { want, refused, cause, current } = result;
    if (cause && cause !== feed.cause) log.warn({ member: link.member }, `refused inventory: ${cause}`);
    Object.assign(feed, { busy: false, current, cause: cause ?? feed.cause });
    link.send({ type: "inventoryAck", want, refused });
  }

  #startOver(feed: Feed): void {
    feed.session = ++this.#sessions;
    feed.current = false;
    this.#ask(feed);
  }

  #ask({ link }: Feed): void {
    const member = this.#members.get(link.member);
    // The member answers each request by listing everything again.
    if (member)
      link.send({ type: "inventory", rules: member.spec.inventory ?? this.#defaultRules, parts: true });
  }

  #admitted(member: JoinedMember | undefined): Admitted | undefined {
    if (!member || member.metadata.deletionTimestamp) return undefined;
    const { clusterId, inventory = this.#defaultRules } = member.spec;
    return { name: member.metadata.name, clusterId, rules: inventory };
  }
}
