import type { Problem } from "@fleetward/shared/api/conditions";
import type { Peak } from "@fleetward/shared/api/losses";
import type { OnRemove, Policy } from "@fleetward/shared/api/policy";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { isStandstill } from "@fleetward/shared/api/standstill";
import { digestJson } from "@fleetward/shared/data/digest";
import { sameJson } from "@fleetward/shared/data/json";
import { parseObjectKey } from "@fleetward/shared/kube/object-key";
import { parseNameKey } from "@fleetward/shared/kube/resource";
import { ProtocolError } from "@fleetward/shared/link/channel";
import { LIMITS, type Held, type Report, type Sequence } from "@fleetward/shared/link/protocol";
import { secondsHistogram } from "@fleetward/shared/runtime/metrics";
import type { Clock } from "@fleetward/shared/runtime/clock";
import type { Job, Steps } from "@fleetward/shared/runtime/slices";
import { bindingId } from "../../tables/bindings.ts";
import type { Delivery, Review } from "../../tables/deliveries.ts";
import type { Link } from "../../tables/links.ts";
import { inStageOrder, type Manifest } from "@fleetward/engine/objects/manifest-set";
import type { Put } from "./frames.ts";
import { concessions } from "@fleetward/engine/removal/concessions";
import { needsHookSupport } from "./sequence.ts";
import { MemberObjects } from "@fleetward/engine/removal/member-objects";
import type { HoldCause } from "@fleetward/engine/removal/removal";
import type { Target } from "@fleetward/engine/render/target";
import { isNewManifest, isNewPolicy } from "@fleetward/engine/standstill/news";

/** A message takes no more objects once it is this large. */
const BATCH_BYTES = 256 << 10;

/** The most objects that are looked at for one message. It matters when the member has most of them already. */
const BATCH_KEYS = 2000;

/** The digest of no target. */
const CONCEDED = "conceded";

const latency = secondsHistogram(
  "delivery",
  "From a change on the hub to a connected member's report that it is done.",
);

export interface DeliveryHost {
  clock: Clock;
  putFrame: (put: Put) => Buffer;
  /** Told when there may be something to remove. */
  reviewDue: (id: string) => void;
  /** Told of a namespace that a link's member has objects in, before they are sent. */
  usesNamespace: (link: Link, namespace: string) => void;
  /** The other placement that a delivery's changes have to wait for, if there is one. */
  prerequisiteOf: (delivery: Delivery) => Problem | undefined;
  /** Why a delivery is held still at this moment, if it is. */
  standstillOf: (delivery: Delivery) => Problem | undefined;
  /** The digest of what the member last applied in full, by the binding's status. */
  appliedDigest: (delivery: Delivery) => string | undefined;
  /** Told when a delivery has begun or ceased to wait. */
  waitChanged: (delivery: LiveDelivery) => void;
  /** Whether a member's agent keeps to waves and runs hooks. */
  keepsOrder: (member: string) => boolean;
  /** `more` says that some of the target is yet to be sent. */
  sequenceOf: (delivery: Delivery, target: Target, more: boolean) => Sequence | undefined;
  rereadRecord: (memberObjects: MemberObjects, binding: ResourceBinding) => Promise<void>;
}

/** A row of `deliveries`, as its writer has it. It sends the difference between what a member should run and what it has. */
export class LiveDelivery implements Delivery {
  readonly placement: string;
  readonly member: string;
  readonly id: string;
  readonly memberObjects: MemberObjects;
  boundAt = 0;
  target: Target | undefined;
  link: Link | undefined;
  report: Report | undefined;
  heardUntil: number | undefined;
  openedAt = 0;
  held = new Map<string, HoldCause>();
  peaks: Peak[] = [];
  inheritsHold = false;
  lastMovement = 0;
  lastSync = 0;
  /** Set it when `setTarget` is due, and may come in a later turn of the event loop. */
  isStale = false;
  withdrawing: OnRemove | undefined;
  waitsFor: Problem | undefined;
  /** Set while the member keeps what it has: it is sent nothing, and loses nothing. */
  #frozen = false;
  readonly #host: DeliveryHost;
  /** A Placement's namespace. */
  readonly #namespace: string | undefined;
  readonly #dirty = new Set<string>();
  /** The keys of the changes that wait because the delivery is held still. */
  readonly #postponed = new Set<string>();
  /** The parts of the member's answer to `open`, while more are due. */
  #incoming: Held[] | undefined;
  #moved = false;
  /** Set while a change has been sent in part. The rest then waits for no other placement. */
  #isMidway = false;
  /** Set until a comparison of the whole target with all that the member holds has begun. */
  #owesComparison = false;
  readonly #comparison: Job;
  /** When the oldest change that the member has not confirmed was made. */
  #changedAt: number | undefined;
  #sentPolicy: Policy | undefined;
  /** The digest of the policy that the member had when this link opened. */
  #formerPolicy: string | undefined;
  /** Whether the member has had a `put` on this link, without which it does not report. */
  #hasPut = false;
  #sentDigest: string | undefined;
  #sentSequence: Sequence | undefined;

  constructor(placement: string, member: string, host: DeliveryHost) {
    this.placement = placement;
    this.member = member;
    this.id = bindingId(placement, member);
    this.#host = host;
    this.memberObjects = new MemberObjects(() => host.clock.now());
    this.#comparison = host.clock.slicer.job({
      work: () => this.#compare(),
      done: () => this.link?.wake(this),
    });
    this.#namespace = parseNameKey(placement).namespace;
  }

  get isOpen(): boolean {
    return this.link !== undefined && this.#incoming === undefined;
  }

  get isReviewed(): boolean {
    return this.isOpen && !this.isPreparing && this.memberObjects.unwanted.size === this.held.size;
  }

  get isHeard(): boolean {
    return this.report !== undefined && this.report.watchProblem === undefined;
  }

  get isPreparing(): boolean {
    if (this.isStale || !this.target) return this.isStale;
    return !this.target.isFinished || (this.isOpen && (this.#owesComparison || this.#comparison.isRunning));
  }

  /** Whether it waits for something that does not announce itself: another placement, or the rest of its own objects. */
  get isWaiting(): boolean {
    const isPartial = this.#sentSequence !== undefined && this.#sentSequence.releases === undefined;
    const isDependent = this.waitsFor !== undefined && !isStandstill(this.waitsFor.reason);
    return this.target !== undefined && (isDependent || isPartial);
  }

  get isFrozen(): boolean {
    return this.#isStopped || this.waitsFor !== undefined || this.#host.standstillOf(this) !== undefined;
  }

  get #isStopped(): boolean {
    return this.#frozen || this.isPreparing || this.target?.blocked === true;
  }

  freeze(frozen: boolean): void {
    if (this.#frozen === frozen) return;
    this.#frozen = frozen;
    this.#moved = true;
    this.link?.wake(this);
  }

  /** Call it when the delivery may have begun or ceased to be held still. */
  followStandstill(): void {
    if (isStandstill(this.waitsFor?.reason)) this.#waitFor(this.#host.standstillOf(this));
    if (this.isOpen) this.link?.wake(this);
  }

  /** Starts the binding on a link. With none, notes that the member is away. */
  open(link: Link | undefined): void {
    this.openedAt = this.#host.clock.now();
    if (this.isHeard) this.heardUntil = this.openedAt;
    this.link = link;
    this.#incoming = link && [];
    this.#sentPolicy = this.#sentDigest = this.report = this.withdrawing = undefined;
    this.#changedAt = this.#sentSequence = this.waitsFor = undefined;
    this.#isMidway = this.#hasPut = false;
    this.#dirty.clear();
    this.#postponed.clear();
    if (link && this.#namespace) this.#host.usesNamespace(link, this.#namespace);
    link?.send({ type: "open", placement: this.placement });
  }

  takeHolding(objects: Held[], more: boolean, policyDigest?: string): void {
    const incoming = this.#incoming;
    if (!incoming) return;
    if (incoming.push(...objects) > LIMITS.objectsPerBinding)
      throw new ProtocolError(`a binding holds over ${LIMITS.objectsPerBinding} objects`);
    if (more) return;
    this.#incoming = undefined;
    this.#formerPolicy = policyDigest;
    this.memberObjects.replace(incoming);
    this.#compareAll();
  }

  takeReport(report: Report): void {
    if (this.isHeard && report.watchProblem !== undefined) this.heardUntil = this.#host.clock.now();
    this.report = report;
    if (this.#changedAt === undefined || report.pending > 0 || report.digest !== this.target?.digest) return;
    latency.observe((this.#host.clock.elapsed() - this.#changedAt) / 1000);
    this.#changedAt = undefined;
  }

  /** Undefined stops the sending, and removes nothing. */
  setTarget(target: Target | undefined): void {
    const wasStale = this.isStale;
    this.isStale = false;
    if (target === this.target) return wasStale ? this.#resume() : undefined;
    // A change and a withdrawal wait for different things.
    if (!target || !this.target) this.waitsFor = undefined;
    this.target?.manifests.listeners.delete(this.#changed);
    this.target?.manifests.whenWhole.delete(this.#resume);
    this.target = target;
    target?.manifests.listeners.add(this.#changed);
    target?.manifests.whenWhole.add(this.#resume);
    this.#compareAll();
  }

  sendNext(): boolean {
    const { link, target } = this;
    if (!link || !target || !this.isOpen || this.#isStopped) return false;
    const standstill = this.#host.standstillOf(this);
    if (standstill) {
      if (this.#holdsBack(target, standstill)) return this.#dirty.size > 0;
    } else if (this.#postponed.size > 0) {
      this.#compareAll();
      return false;
    } else if (this.#awaitsPrerequisite(target)) return false;
    const { since, manifests } = this.#takeBatch(target);
    const more = this.#dirty.size > 0;
    this.#isMidway = more && (this.#isMidway || manifests.length > 0);
    const digest = more ? undefined : target.digest;
    const policy = this.#sentPolicy === target.policy ? undefined : target.policy;
    const sequence = this.#sequence(target, more);
    // A request to run failed hooks again waits too.
    if (standstill && sequence) sequence.retry = this.#sentSequence?.retry;
    const isNews = !more && (digest !== this.#sentDigest || !sameJson(sequence, this.#sentSequence));
    if (manifests.length > 0 || policy || isNews) {
      const { placement } = this;
      link.sendFrame(this.#host.putFrame({ placement, since, policy, digest, sequence, manifests }));
      this.#hasPut = true;
      this.#sentSequence = sequence;
      this.#sentPolicy = target.policy;
      this.#sentDigest = digest;
      if (!more && sequence && !sequence.releases) this.#host.waitChanged(this);
    }
    if (!more && this.#moved) {
      this.#moved = false;
      this.#host.reviewDue(this.id);
    }
    return more;
  }

  /** While frozen, lets the objects that it shares with another placement follow that one's version. */
  concedeTo(other: Delivery): void {
    if (!this.#frozen || !this.isOpen || this.isPreparing || this.#host.standstillOf(this)) return;
    // A digest without a sequence would tell the member that its objects no longer wait for any wave or hook.
    const sequence = this.#sentSequence ?? (this.target && this.#sequence(this.target, true));
    for (const manifest of concessions(this, other)) {
      const put = { placement: this.placement, since: this.boundAt, policy: undefined, digest: CONCEDED };
      this.link?.sendFrame(this.#host.putFrame({ ...put, sequence, manifests: [manifest] }));
      this.#sentDigest = CONCEDED;
      this.memberObjects.changed(manifest);
      this.#mark(manifest.key);
    }
  }

  rereadRecord(binding: ResourceBinding): Promise<void> {
    return this.#host.rereadRecord(this.memberObjects, binding);
  }

  takeReview({ removed = [], policy, state }: Review): void {
    Object.assign(this, state);
    this.#sentPolicy = policy ?? this.#sentPolicy;
    for (const key of removed) {
      this.memberObjects.forget(key);
      this.held.delete(key);
    }
  }

  /** Takes keys off the list for one message, and gives the manifests that the member lacks, but for those that wait. */
  #takeBatch(target: Target, waits?: (manifest: Manifest) => boolean): Pick<Put, "since" | "manifests"> {
    const now = this.#host.clock.now();
    // A revision's objects are dated as they are sent, since a rollback can return to it long after it was made.
    const made = target.revisionCreated === undefined ? target.manifests.lastAddedAt : now;
    // Never earlier than the binding, or a withdrawal would spare the object as one that this hub did not send.
    const since = Math.max(made, this.boundAt);
    const manifests: Manifest[] = [];
    let [bytes, keys] = [0, 0];
    for (const key of this.#dirty) {
      if (bytes >= BATCH_BYTES || keys++ >= BATCH_KEYS) break;
      this.#dirty.delete(key);
      const manifest = target.manifests.get(key);
      if (!manifest || (this.#isUnfit(manifest) && this.#lacks(manifest))) continue;
      if (waits?.(manifest)) {
        this.#postponed.add(key);
        continue;
      }
      if (this.#lacks(manifest)) {
        manifests.push(manifest);
        bytes += manifest.json.length;
      }
      this.memberObjects.placed(manifest, since, now);
    }
    return { since, manifests };
  }

  /**
   * Sends a member that is held still only the manifests that it had and has lost. Gives false once it is known that
   * nothing waits, and so the member may be told that it has all.
   */
  #holdsBack(target: Target, standstill: Problem): boolean {
    const { placement, memberObjects } = this;
    const isApplied = this.#host.appliedDigest(this) === target.digest;
    const batch = this.#takeBatch(target, (one) => isNewManifest(one, memberObjects.get(one.key), isApplied));
    if (batch.manifests.length > 0 || !this.#hasPut) {
      this.link?.sendFrame(
        this.#host.putFrame({ placement, policy: undefined, digest: undefined, ...batch }),
      );
      this.#hasPut = true;
      this.#sentDigest = undefined;
    }
    this.#isMidway = false;
    this.#changedAt = undefined;
    if (this.#dirty.size > 0) return true;
    const policy = this.#sentPolicy ? digestJson(this.#sentPolicy) : this.#formerPolicy;
    const waits =
      this.#postponed.size + memberObjects.unwanted.size > 0 || isNewPolicy(target.policy, policy, isApplied);
    this.#waitFor(waits ? standstill : undefined);
    return waits;
  }

  #waitFor(problem: Problem | undefined): void {
    if (sameJson(problem, this.waitsFor)) return;
    this.waitsFor = problem;
    this.#moved = true;
    this.#host.waitChanged(this);
  }

  #sequence(target: Target, more: boolean): Sequence | undefined {
    const sequence = this.#host.sequenceOf(this, target, more);
    return sequence && this.#host.keepsOrder(this.member) ? sequence : undefined;
  }

  #isUnfit(manifest: Manifest): boolean {
    return manifest.order === "hook" && !this.#host.keepsOrder(this.member) && needsHookSupport(manifest);
  }

  #lacks({ key, digest, origin }: Manifest): boolean {
    const sent = this.memberObjects.get(key);
    return sent?.digest !== digest || sent.origin !== origin;
  }

  /** Whether there is a change to send, and it has to wait for another placement. */
  #awaitsPrerequisite({ manifests, policy }: Target): boolean {
    const problem = this.#isMidway ? undefined : this.#host.prerequisiteOf(this);
    const isChange = (key: string): boolean => {
      const manifest = manifests.get(key);
      return manifest !== undefined && this.#lacks(manifest) && !this.#isUnfit(manifest);
    };
    const waitsFor = problem && this.#dirty.values().some(isChange) ? problem : undefined;
    this.#waitFor(waitsFor);
    if (waitsFor && this.#sentPolicy !== policy) {
      // A member reports on what it runs only after a `put`.
      const put = { placement: this.placement, since: this.boundAt, policy, digest: undefined };
      this.link?.sendFrame(this.#host.putFrame({ ...put, manifests: [] }));
      this.#sentPolicy = policy;
    }
    return waitsFor !== undefined;
  }

  readonly #changed = (key: string, vanished: boolean): void => {
    if (vanished) this.memberObjects.doubt(key);
    if (!this.isOpen || this.#owesComparison) return;
    this.#changedAt ??= this.#host.clock.elapsed();
    this.#mark(key);
    this.link?.wake(this);
  };

  #mark(key: string): void {
    const { unwanted } = this.memberObjects;
    const wanted = this.target?.manifests.get(key) !== undefined;
    this.#postponed.delete(key);
    if (wanted) this.#dirty.add(key);
    if (wanted && this.link && !this.#namespace)
      this.#host.usesNamespace(this.link, parseObjectKey(key).namespace);
    const stays = wanted || this.target?.rendering.barred.has(key);
    const isUnwanted = !stays && this.memberObjects.get(key) !== undefined;
    if (isUnwanted === unwanted.has(key)) return;
    if (isUnwanted) unwanted.add(key);
    else unwanted.delete(key);
    if (stays) this.held.delete(key);
    this.lastMovement = this.#host.clock.now();
    this.#moved = true;
  }

  #compareAll(): void {
    this.#owesComparison = true;
    if (this.isOpen && !this.target) this.#host.reviewDue(this.id);
    else this.#resume();
  }

  readonly #resume = (): void => {
    if (!this.isOpen || !this.target?.isFinished) return;
    if (this.#owesComparison) this.#comparison.start();
    else this.link?.wake(this);
  };

  *#compare(): Steps {
    // One change can have every member's delivery start at once.
    if (this.#host.clock.slicer.isSpent()) yield;
    const { target, memberObjects } = this;
    if (!this.isOpen || !target?.isFinished) return;
    this.#owesComparison = false;
    this.#postponed.clear();
    for (const keys of [inStageOrder(target.manifests.keys()), memberObjects.keys()]) {
      for (const key of keys) {
        this.#mark(key);
        yield;
        if (this.#owesComparison || !this.isOpen) return;
      }
    }
    for (const key of this.held.keys()) if (!memberObjects.unwanted.has(key)) this.held.delete(key);
    this.#moved = true;
  }
}
