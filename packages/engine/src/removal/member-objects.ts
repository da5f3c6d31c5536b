import { removalToken } from "@fleetward/shared/api/approvals";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { Held } from "@fleetward/shared/link/protocol";
import type { Manifest } from "../objects/manifest-set.ts";

/** After the record is seen to go back, as when etcd is restored, it stays there until every watch has caught up. */
const RESTORE_MS = 120_000;

export interface MemberObject {
  digest: string;
  /** While the member lacks the manifest: the version that it was last given, if its agent says. */
  had?: string | undefined;
  since: number;
  origin: string | undefined;
  /** When its source was created, if this process has seen the object placed here. */
  sourceCreated: number | undefined;
  /** When this process first sent it, if the member lacked it then. */
  sentAt?: number | undefined;
}

/**
 * What one member holds for one placement, and whether this hub sent it.
 *
 * The durable record is one number in the binding's status, `sentThrough`: every object whose `since` is at most that
 * was sent by this hub. A backup drops or predates it, so a restored hub has no record of what it lacks.
 */
export class MemberObjects {
  #objects = new Map<string, MemberObject>();
  /** Keys that the member holds and should not run. */
  readonly unwanted = new Set<string>();
  /** Set when the API server may have been restored, so that the record must be read before it is written. */
  inDoubt = false;
  /** Whether the member has said what it holds, on this link or an earlier one. */
  known = false;
  #highestPlaced = 0;
  #stored = 0;
  #frozenUntil = 0;
  readonly #now: () => number;

  constructor(now: () => number) {
    this.#now = now;
  }

  /** Whether the member is known to hold nothing. */
  get isEmpty(): boolean {
    return this.known && this.#objects.size === 0;
  }

  get(key: string): MemberObject | undefined {
    return this.#objects.get(key);
  }

  entries(): MapIterator<[string, MemberObject]> {
    return this.#objects.entries();
  }

  keys(): MapIterator<string> {
    return this.#objects.keys();
  }

  /** The token that approves removing exactly these objects. An object that is placed anew gets another. */
  tokenFor(binding: ResourceBinding, keys: Iterable<string>): string {
    const objects = [...keys].sort().map((key) => [key, this.get(key)?.since]);
    return removalToken(binding, objects);
  }

  /** Takes the member's own list, and keeps what this process knew of those objects. */
  replace(held: readonly Held[]): void {
    const known = this.#objects;
    this.#objects = new Map();
    for (const { key, digest, had, since, origin } of held) {
      const { sourceCreated, sentAt } = known.get(key) ?? {};
      this.#objects.set(key, { digest, had, since, origin, sourceCreated, sentAt });
    }
    this.unwanted.clear();
    this.known = true;
  }

  /** Notes that the member has the manifest, or is about to be sent it. */
  placed({ key, digest, created, origin }: Manifest, placedAt: number, now = this.#now()): void {
    const { since, sentAt } = this.#objects.get(key) ?? { since: placedAt, sentAt: now };
    this.#objects.set(key, { digest, since, origin, sourceCreated: created, sentAt });
    this.#highestPlaced = Math.max(this.#highestPlaced, since);
    this.unwanted.delete(key);
  }

  /** Notes another version of an object, which says nothing of who first sent it. */
  changed({ key, digest }: Manifest): void {
    const object = this.#objects.get(key);
    if (object) object.digest = digest;
  }

  /** The object went missing unseen, so only the durable record can say that this hub sent it. */
  doubt(key: string): void {
    const object = this.#objects.get(key);
    if (object) object.sourceCreated = undefined;
    this.inDoubt = true;
  }

  forget(key: string): void {
    this.#objects.delete(key);
    this.unwanted.delete(key);
  }

  /** Takes note of the record as the API server has it. */
  observeRecord(sentThrough = 0): void {
    if (sentThrough < this.#stored) {
      this.#frozenUntil = this.#now() + RESTORE_MS;
      this.#highestPlaced = 0;
      for (const object of this.#objects.values())
        if (object.since > sentThrough) object.sourceCreated = undefined;
    }
    this.#stored = sentThrough;
  }

  isRecorded(key: string): boolean {
    const object = this.#objects.get(key);
    return object !== undefined && this.#accountsFor(object);
  }

  #accountsFor({ sourceCreated, since }: MemberObject): boolean {
    return sourceCreated !== undefined || since <= this.#stored;
  }

  /** The record to store. It never passes an object that this hub cannot account for. */
  sentThrough(): number {
    if (this.#now() < this.#frozenUntil) return this.#stored;
    let limit = this.#highestPlaced;
    for (const object of this.#objects.values())
      if (object.since <= limit && !this.#accountsFor(object)) limit = object.since - 1;
    return Math.max(this.#stored, limit);
  }
}
