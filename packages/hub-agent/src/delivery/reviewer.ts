import { approvedRemovals } from "@fleetward/shared/api/approvals";
import { isDivided } from "@fleetward/shared/api/replicas";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { messageOf } from "@fleetward/shared/errors";
import type { LiveCatalog } from "@fleetward/shared/kube/live-catalog";
import { kindOfKey } from "@fleetward/shared/kube/object-key";
import { parseNameKey } from "@fleetward/shared/kube/resource";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import type { HubContext } from "../context.ts";
import type { OverrideIndex } from "../rendering/override-index.ts";
import type { OverrideRecords } from "../rendering/override-records.ts";
import type { Scheduler } from "../scheduling/scheduler.ts";
import type { Selections } from "../selection/selections.ts";
import { CatchUp } from "./catch-up.ts";
import type { Delivery } from "./delivery.ts";
import { awaitingShares, isSticky, planRemoval, SETTLE_MS } from "./removal.ts";
import { describeExtras, describeRemaining, gatherEvidence, strangers } from "./review.ts";

const BUSY_RETRY_MS = 100;
/** How often held and undecided objects are looked at again. It costs no request while nothing has changed. */
const RECHECK_MS = 2000;
/** An object of any kind can be claimed from inside one of these. */
const ENVELOPE_KINDS = ["/ConfigMap", "/Secret"];

export interface ReviewerParts {
  catalog: LiveCatalog;
  selections: Selections;
  overrides: OverrideIndex;
  overrideRecords: OverrideRecords;
  scheduler: Scheduler;
}

/** The deliveries under review. */
export interface Reviewed {
  byId: (id: string) => Delivery | undefined;
  on: (member: string) => Delivery[];
  /** Told when a delivery's held removals may have changed. */
  reviewed: (delivery: Delivery) => void;
}

/** Gives the orders to remove objects and to withdraw placements. No other part of the hub sends them. */
export class Reviewer {
  readonly #hub: HubContext;
  readonly #parts: ReviewerParts;
  readonly #deliveries: Reviewed;
  readonly #queue: WorkQueue;
  readonly #catchUp: CatchUp;

  constructor(hub: HubContext, parts: ReviewerParts, deliveries: Reviewed) {
    this.#hub = hub;
    this.#parts = parts;
    this.#deliveries = deliveries;
    this.#catchUp = new CatchUp(hub.client);
    this.#queue = new WorkQueue({
      name: "removal",
      signal: hub.signal,
      concurrency: 4,
      maxBackoffMs: 10_000,
      reconcile: (id) => this.#review(id),
      onError: (id, error) =>
        hub.log.warn({ binding: id }, `cannot decide on a removal: ${messageOf(error)}`),
    });
  }

  /** Call it when a delivery may have something to remove. */
  readonly consider = ({ id }: Delivery): void => this.#queue.add(id);

  /** Learns of every placement, override and member that was written before `time`, and could claim these objects. */
  async #learnClaims({ placement }: Delivery, time: number): Promise<void> {
    const [hub, catchUp, { overrides }] = [this.#hub, this.#catchUp, this.#parts];
    const { namespace } = parseNameKey(placement);
    const [namespaced, clusterWide] = ["namespace/name", "name"];
    await Promise.all([
      catchUp.to(time, hub.members),
      catchUp.to(time, hub.placementCache(clusterWide)),
      catchUp.to(time, hub.placementCache(namespaced), namespace),
      catchUp.to(time, overrides.cacheOf(clusterWide)),
      catchUp.to(time, overrides.cacheOf(namespaced), namespace),
    ]);
  }

  /** Claims go before removals: an object that moves between placements must be claimed by the second first. */
  #claimsAreSent({ placement, link, member, holdings }: Delivery): boolean {
    const { selections, scheduler, overrides, overrideRecords } = this.#parts;
    if (!selections.settled || !scheduler.settled || !link?.drained) return false;
    const isWithdrawn = (key: string): boolean => this.#hub.binding(key, member)?.spec.withdraw === true;
    const leaving = (): string[] =>
      isWithdrawn(placement) ? [...holdings.entries()].map(([key]) => key) : [...holdings.extras];
    // Each kind has a watch of its own, so one that is down may hide the claim that was made first.
    if (this.#hub.isBehind || overrides.isBehind) return false;
    const behind = selections.catchingUp();
    if (ENVELOPE_KINDS.some((kind) => behind.has(kind))) return false;
    if (behind.size > 0 && leaving().some((key) => behind.has(kindOfKey(key)))) return false;
    const awaitsBinding = (other: string): boolean => {
      const manifests = !this.#hub.binding(other, member) && selections.current(other)?.intended;
      return manifests ? leaving().some((key) => manifests.get(key)) : false;
    };
    const owes = ({ placement: other, target, holdings: theirs }: Delivery): boolean => {
      const selection = selections.current(other);
      const delayed =
        selection?.isWaiting ||
        target?.blocked ||
        target?.rendering.withheld.size ||
        this.#hub.placement(other)?.spec.rollout ||
        overrideRecords.freezes(other);
      const manifests = delayed && other !== placement && !isWithdrawn(other) && selection?.intended;
      return manifests
        ? leaving().some((key) => manifests.get(key) && !theirs.get(key) && !target?.rendering.omits(key))
        : false;
    };
    return (
      this.#deliveries.on(member).every((other) => other.isOpen && !owes(other)) &&
      !scheduler.failures.keys().some(awaitsBinding)
    );
  }

  async #review(id: string): Promise<void> {
    const delivery = this.#deliveries.byId(id);
    const binding = delivery && this.#hub.binding(delivery.placement, delivery.member);
    if (!delivery?.isOpen || !binding) return;
    if (!binding.spec.withdraw) return this.#reviewExtras(delivery, binding);
    if (delivery.withdrawing === binding.spec.onRemove) return;
    const { lastSync } = delivery;
    if (this.#claimsAreSent(delivery)) {
      await this.#learnClaims(delivery, lastSync);
      const live = this.#hub.binding(delivery.placement, delivery.member);
      if (live?.spec.withdraw && delivery.lastSync === lastSync && this.#claimsAreSent(delivery))
        return delivery.withdraw(live.spec.onRemove, strangers(delivery, live));
    }
    this.#queue.addAfter(id, BUSY_RETRY_MS);
  }

  async #reviewExtras(delivery: Delivery, binding: ResourceBinding): Promise<void> {
    const { catalog, selections } = this.#parts;
    const { id, placement, member, target } = delivery;
    if (!target || delivery.isFrozen) return;
    if (delivery.holdings.extras.size === 0) {
      delivery.inheritsHold = false;
      return this.#deliveries.reviewed(delivery);
    }
    const selection = selections.current(placement);
    if (!selection || !this.#claimsAreSent(delivery)) return this.#queue.addAfter(id, BUSY_RETRY_MS);
    const evidence = await gatherEvidence(this.#hub, catalog.current, delivery, selection, binding);
    // Nothing tells a delivery when the source of a held object is deleted.
    const endsHold = evidence.keys.some((key) => isSticky(delivery.held.get(key)));
    await this.#learnClaims(
      delivery,
      endsHold ? Date.now() : Math.max(delivery.lastSync, delivery.lastMovement),
    );
    // Nothing is awaited from here on, so the order rests on the state that is checked.
    if (
      selections.current(placement) !== selection ||
      delivery.target !== target ||
      delivery.isFrozen ||
      !this.#claimsAreSent(delivery)
    ) {
      return this.#queue.addAfter(id, BUSY_RETRY_MS);
    }
    const { held, inheritsHold, lastMovement, peaks } = delivery;
    const now = Date.now();
    const settling = lastMovement + SETTLE_MS - now;
    const divided = isDivided(this.#hub.placement(placement)?.spec ?? {});
    const extras = awaitingShares(
      describeExtras(delivery, selection, evidence),
      (divided && this.#hub.binding(placement, member)?.spec.shares) || [],
      (key) => target.rendering.omits(key),
    );
    const plan = planRemoval(extras, {
      remaining: () => describeRemaining(delivery, target),
      settled: settling <= 0,
      peaks,
      now,
      held,
      inheritsHold,
    });

    delivery.held = plan.held;
    const approvals = approvedRemovals(this.#hub.placement(placement));
    const approved =
      approvals.length > 0 && approvals.includes(delivery.tokenFor(binding, plan.held.keys()))
        ? [...plan.held.keys()]
        : [];
    // An approval accepts the new size, so what was lost before no longer counts.
    delivery.peaks = approved.length > 0 ? [] : plan.peaks;
    delivery.remove([...plan.remove, ...approved]);
    const objects = plan.remove.length + approved.length;
    if (objects > 0) this.#hub.log.info({ placement, member, objects }, "ordered a removal");
    delivery.inheritsHold &&= plan.waiting;
    if (plan.waiting || plan.held.size > 0) this.#queue.addAfter(id, settling > 0 ? settling : RECHECK_MS);
    this.#deliveries.reviewed(delivery);
  }
}
