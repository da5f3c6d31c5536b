import type { Breach } from "./referee.ts";

const PROMISE = "nothing changes where it is held still";
/** A smaller step of a hub's clock goes unnoticed. */
const SLACK_MS = 5000;

/** One message about a placement, on a member's link. */
export interface Message {
  type: string;
  /** The placement's name. */
  placement: string;
  /** The objects that it lists, brings or removes, each with the digest of a version that it brings. */
  objects: { id: string; digest?: string | undefined }[];
}

/** A suspension of a placement or a member, or a member's closed window, once the hub has confirmed it. */
interface Standstill {
  /** When the window opens. */
  until?: number | undefined;
}

/** Judges what the hub sends to a member for a placement while either is held still. */
export class Standstills {
  /** The furthest that a hub's clock has been set ahead. A window opens by that clock. */
  aheadMs = 0;
  readonly #breach: Breach;
  /** By `suspend NAME` or `window NAME`. */
  readonly #confirmed = new Map<string, Standstill>();
  /** The versions that have been sent, as `DIGEST of PLACEMENT on MEMBER`. */
  readonly #given = new Set<string>();
  /** By `PLACEMENT on MEMBER`: the objects that the member has. */
  readonly #has = new Map<string, Set<string>>();

  constructor(breach: Breach) {
    this.#breach = breach;
  }

  confirmed(what: string, until?: number): void {
    this.#confirmed.set(what, { until });
  }

  /** Call it before the user's write. */
  lifted(what: string): void {
    this.#confirmed.delete(what);
  }

  heard(member: string, { type, placement, objects }: Message): void {
    if (type === "holding") this.#has.set(`${placement} on ${member}`, new Set(objects.map(({ id }) => id)));
  }

  /** `isJudged` is false while two replicas lead, since only one of them has confirmed. */
  sent(member: string, message: Message, now: number, isJudged: boolean): void {
    const { type, placement, objects } = message;
    const pair = `${placement} on ${member}`;
    const has = this.#has.get(pair) ?? new Set<string>();
    const news = objects.find(({ digest }) => !this.#given.has(`${digest} of ${pair}`));
    if (isJudged && this.#isHeld(placement, member, now)) {
      if (type === "put" && news) this.#breach(PROMISE, `${member} was sent a new version of ${news.id}`);
      if (type === "remove") this.#breach(PROMISE, `${member} was told to remove ${objects[0]?.id}`);
      if (type === "withdraw" && has.size > 0)
        this.#breach(PROMISE, `${placement} was withdrawn from ${member}`);
    }
    for (const { id, digest } of objects) {
      if (type === "remove") has.delete(id);
      else has.add(id);
      if (digest) this.#given.add(`${digest} of ${pair}`);
    }
    this.#has.set(pair, has);
  }

  #isHeld(placement: string, member: string, now: number): boolean {
    return [`suspend ${placement}`, `suspend ${member}`, `window ${member}`].some((what) => {
      const standstill = this.#confirmed.get(what);
      return standstill && now + this.aheadMs + SLACK_MS < (standstill.until ?? Infinity);
    });
  }
}
