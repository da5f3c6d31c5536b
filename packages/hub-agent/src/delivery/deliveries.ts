import { approvedRemovals } from "@fleetward/shared/api/approvals";
import { findCondition } from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";

import { messageOf } from "@fleetward/shared/errors";
import type { LiveCatalog } from "@fleetward/shared/kube/live-catalog";
import { INVENTORY_FEATURE } from "@fleetward/shared/link/inventory";
import type { ToHub } from "@fleetward/shared/link/protocol";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import { specChanged, type HubContext } from "../context.ts";
import type { Link } from "../gateway/link.ts";
import type { Targets } from "../rendering/targets.ts";
import { isEligible } from "../scheduling/eligibility.ts";
import type { Scheduler } from "../scheduling/scheduler.ts";
import type { Selections } from "../selection/selections.ts";
import { Delivery, deliveryId } from "./delivery.ts";
import { planRemoval, SETTLE_MS } from "./removal.ts";
import { describeExtras, gatherEvidence, strangers } from "./review.ts";

const BUSY_RETRY_MS = 100;
/** How often held and undecided objects are looked at again. It costs no request while nothing has changed. */
const RECHECK_MS = 2000;
/** A link logs this many refused messages, so that a faulty member cannot flood the log. */
const LOGGED_REFUSALS = 20;

export interface DeliveryParts {
  catalog: LiveCatalog;
  selections: Selections;
  targets: Targets;
  scheduler: Scheduler;
}

/** Keeps a Delivery for every binding, joins it to its member's link, and gives the orders to remove. */
export class Deliveries {
  readonly #hub: HubContext;
  readonly #parts: DeliveryParts;
  readonly #deliveries = new Map<string, Delivery>();
  readonly #links = new Map<string, { link: Link; refusals: number }>();
  readonly #reviews: WorkQueue;
  readonly #listeners: ((delivery: Delivery) => void)[] = [];

  constructor(hub: HubContext, parts: DeliveryParts) {
    this.#hub = hub;
    this.#parts = parts;
    this.#reviews = new WorkQueue({
      name: "removal",
      signal: hub.signal,
      concurrency: 4,
      maxBackoffMs: 10_000,
      reconcile: (id) => this.#review(id),
      onError: (id, error) =>
        hub.log.warn({ binding: id }, `cannot decide on a removal: ${messageOf(error)}`),
    });
    hub.onBinding((placement, member, change) => {
      if (specChanged(change)) this.#sync(placement, member);
      if (change.after) this.get(placement, member)?.holdings.observeRecord(change.after.status?.sentThrough);
    });
    hub.members.onChange((change) => {
      if (specChanged(change))
        for (const placement of hub.placementsOn(change.key)) this.#sync(placement, change.key);
    });
    hub.onPlacement((change) => specChanged(change) && this.#syncAll(change.key));
    parts.targets.onChange((placement) => this.#syncAll(placement));
    for (const placement of hub.placementKeys()) this.#syncAll(placement);
  }

  get(placement: string, member: string): Delivery | undefined {
    return this.#deliveries.get(deliveryId(placement, member));
  }

  /** Told when a delivery's report or held removals change. */
  onChange(listener: (delivery: Delivery) => void): void {
    this.#listeners.push(listener);
  }

  connected(link: Link, recorded: readonly string[]): void {
    this.#parts.scheduler.heardOf(link.member, recorded);
    this.#links.set(link.member, { link, refusals: 0 });
    const deliveries = this.#on(link.member);
    link.send({
      type: "welcome",
      features: [INVENTORY_FEATURE],
      placements: deliveries.map(({ placement }) => placement),
    });
    for (const delivery of deliveries) delivery.open(link);
  }

  disconnected(link: Link): void {
    if (this.#links.get(link.member)?.link !== link) return;
    this.#links.delete(link.member);
    for (const delivery of this.#on(link.member)) delivery.open(undefined);
  }

  /** A message names a placement but never a member, so a member can speak only for its own bindings. */
  heard(link: Link, message: Extract<ToHub, { placement: string }>): void {
    const { placement } = message;
    const delivery = this.get(placement, link.member);
    const session = this.#links.get(link.member);
    if (delivery?.link !== link) {
      if (!session || session.refusals++ >= LOGGED_REFUSALS) return;
      return this.#hub.log.warn(
        { member: link.member, placement },
        `refused a ${message.type}: the member has no such binding`,
      );
    }
    if (message.type === "holding") delivery.takeHolding(message.objects, message.more);
    else if (message.type === "report" && delivery.isOpen) {
      delivery.takeReport(message);
      this.#hub.confirmations.set(
        placement,
        link.member,
        message.failed === 0 && message.healthy === message.objects,
      );
    } else if (message.type === "withdrawn" && delivery.withdrawing)
      this.#parts.scheduler.confirmWithdrawn(placement, link.member);
    this.#notify(delivery);
  }

  #on(member: string): Delivery[] {
    return [...this.#hub.placementsOn(member)].flatMap((placement) => this.get(placement, member) ?? []);
  }

  #notify(delivery: Delivery): void {
    for (const listener of this.#listeners) listener(delivery);
  }

  #syncAll(placement: string): void {
    for (const binding of this.#hub.bindingsOf(placement)) this.#sync(placement, binding.spec.member);
  }

  #sync(placement: string, member: string): void {
    const binding = this.#hub.binding(placement, member);
    const link = this.#links.get(member)?.link;
    let delivery = this.get(placement, member);
    if (!binding) {
      if (delivery && !delivery.withdrawing) link?.send({ type: "orphan", placement });
      this.#hub.confirmations.set(placement, member, false);
      delivery?.aim(undefined);
      delivery?.open(undefined);
      this.#deliveries.delete(deliveryId(placement, member));
      return;
    }
    if (!delivery) {
      delivery = new Delivery(placement, member, ({ id }) => this.#reviews.add(id));
      delivery.holdings.observeRecord(binding.status?.sentThrough);
      delivery.inheritsHold = findCondition(binding, CONDITION.rendered)?.reason === REASON.removalHeld;
      this.#deliveries.set(delivery.id, delivery);
      delivery.open(link);
    } else if (delivery.withdrawing && !binding.spec.withdraw) delivery.open(link);
    delivery.freeze(!isEligible(this.#hub.placement(placement), this.#hub.members.get(member)));
    delivery.aim(binding.spec.withdraw ? undefined : this.#parts.targets.for(binding));
    this.#reviews.add(delivery.id);
    this.#notify(delivery);
  }

  /** Claims go before removals: an object that moves between placements must be claimed by the second first. */
  #claimsAreSent({ placement, link, member, holdings }: Delivery): boolean {
    const { selections, scheduler } = this.#parts;
    if (!selections.settled || !scheduler.settled || !link?.drained) return false;
    const isWithdrawn = (key: string): boolean => this.#hub.binding(key, member)?.spec.withdraw === true;
    const leaving = (): string[] =>
      isWithdrawn(placement) ? [...holdings.entries()].map(([key]) => key) : [...holdings.extras];
    const awaitsBinding = (other: string): boolean => {
      const manifests = !this.#hub.binding(other, member) && selections.current(other)?.manifests;
      return manifests ? leaving().some((key) => manifests.get(key)) : false;
    };
    const owes = ({ placement: other, target, holdings: theirs }: Delivery): boolean => {
      const delayed =
        target?.blocked || target?.rendering.withheld.size || this.#hub.placement(other)?.spec.rollout;
      const manifests =
        delayed && other !== placement && !isWithdrawn(other) && selections.current(other)?.manifests;
      return manifests
        ? leaving().some((key) => manifests.get(key) && !theirs.get(key) && !target?.rendering.omits(key))
        : false;
    };
    return (
      this.#on(member).every((other) => other.isOpen && !owes(other)) &&
      !scheduler.failures.keys().some(awaitsBinding)
    );
  }

  async #review(id: string): Promise<void> {
    const delivery = this.#deliveries.get(id);
    const binding = delivery && this.#hub.binding(delivery.placement, delivery.member);
    if (!delivery?.isOpen || !binding) return;
    if (!binding.spec.withdraw) return this.#reviewExtras(delivery, binding);
    if (delivery.withdrawing === binding.spec.onRemove) return;
    if (!this.#claimsAreSent(delivery)) return this.#reviews.addAfter(id, BUSY_RETRY_MS);
    delivery.withdraw(binding.spec.onRemove, strangers(delivery, binding));
  }

  async #reviewExtras(delivery: Delivery, binding: ResourceBinding): Promise<void> {
    const { catalog, selections } = this.#parts;
    const { id, placement, member, target } = delivery;
    if (!target || delivery.isFrozen) return;
    if (delivery.holdings.extras.size === 0) {
      delivery.inheritsHold = false;
      return this.#notify(delivery);
    }
    const selection = selections.current(placement);
    if (!selection || !this.#claimsAreSent(delivery)) return this.#reviews.addAfter(id, BUSY_RETRY_MS);
    const evidence = await gatherEvidence(this.#hub, catalog.current, delivery, selection, binding);
    // Nothing is awaited from here on, so the order rests on the state that is checked.
    if (
      selections.current(placement) !== selection ||
      delivery.target !== target ||
      delivery.isFrozen ||
      !this.#claimsAreSent(delivery)
    ) {
      return this.#reviews.addAfter(id, BUSY_RETRY_MS);
    }
    const { held, inheritsHold, lastMovement } = delivery;
    const settling = lastMovement + SETTLE_MS - Date.now();
    const circumstances = { left: target.manifests.size, settled: settling <= 0, held, inheritsHold };
    const plan = planRemoval(describeExtras(delivery, selection, evidence), circumstances);

    delivery.held = plan.held;
    const approvals = approvedRemovals(this.#hub.placement(placement));
    const approved =
      approvals.length > 0 && approvals.includes(delivery.tokenFor(binding, plan.held.keys()))
        ? [...plan.held.keys()]
        : [];
    delivery.remove([...plan.remove, ...approved]);
    const objects = plan.remove.length + approved.length;
    if (objects > 0) this.#hub.log.info({ placement, member, objects }, "ordered a removal");
    delivery.inheritsHold &&= plan.waiting;
    if (plan.waiting || plan.held.size > 0) this.#reviews.addAfter(id, settling > 0 ? settling : RECHECK_MS);
    this.#notify(delivery);
  }
}
