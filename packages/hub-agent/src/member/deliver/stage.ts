import { isEligible } from "@fleetward/engine/select/member-eligibility";
import { standstillProblem } from "@fleetward/engine/standstill/standstill";
import { findCondition } from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import { sentRecord, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { Index } from "@fleetward/shared/data/index";
import { INVENTORY_FEATURE } from "@fleetward/shared/link/inventory";
import { ORDER_FEATURE, type ToHub } from "@fleetward/shared/link/protocol";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import type { Notifier, WritableTable } from "@fleetward/shared/runtime/table";
import { nextTurn } from "@fleetward/shared/runtime/wait";
import { bindingId, parseBindingId } from "../../tables/bindings.ts";
import type { Confirmations } from "../../tables/confirmations.ts";
import type { DeliveryTable } from "../../tables/deliveries.ts";
import type { Link } from "../../tables/links.ts";
import type { WithheldApproval } from "../../tables/omissions.ts";
import type { Reads } from "../../tables/reads.ts";
import { NOT_CURRENT } from "../../tables/targets.ts";
import { actOnApprovals } from "./approvals.ts";
import { LiveDelivery, type DeliveryHost } from "./delivery.ts";
import { putFrames } from "./frames.ts";
import { feedPodSecurity } from "./pod-security.ts";
import { prerequisiteOf } from "./prerequisites.ts";
import { rereadRecord } from "./sent-record.ts";
import { sequenceOf } from "./sequence.ts";
import { followWindows } from "./windows.ts";

/** A link logs this many refused messages, so that a faulty member cannot flood the log. */
const LOGGED_REFUSALS = 20;
/** How often a delivery that waits looks again. A report from its member is acted on at once. */
const WAIT_RECHECK_MS = 1000;
const CONFLICT_RECHECK_MS = 5000;
const OPENINGS_PER_TURN = 8;

interface Writes {
  deliveries: DeliveryTable;
  confirmations: Confirmations;
  withdrawn: WritableTable<string>;
  memberPlacements: WritableTable<readonly string[]>;
  withheldApprovals: Notifier<WithheldApproval>;
}

function hasConflict({ report }: LiveDelivery): boolean {
  return report?.problems.some(({ reason }) => reason === REASON.conflict) === true;
}

/** Keeps a delivery for every binding, and joins it to its member's link. It acts on each change at once. It resolves when every binding has one. */
export async function startDeliver(
  ports: Ports,
  tables: Reads<"selections" | "omissions" | "revisions" | "records" | "targets" | "links" | "reviews">,
  writes: Writes,
): Promise<void> {
  const { placements, bindings, members, omissions, targets, links, reviews } = tables;
  const { deliveries, confirmations, withdrawn, memberPlacements } = writes;
  const { clock, log } = ports;
  const live = new Map<string, LiveDelivery>();
  /** By member: the link that has been welcomed. */
  const sessions = new Map<string, { link: Link; refusals: number; keepsOrder: boolean; isOpened?: true }>();
  /** By member: the deliveries that wait. */
  const waiting = new Index<LiveDelivery>();
  const withDeliveries = { ...tables, deliveries };
  const host: DeliveryHost = {
    clock,
    putFrame: putFrames(clock),
    reviewDue: (id) => deliveries.reviewsDue.notify(id),
    usesNamespace: feedPodSecurity(ports, links),
    prerequisiteOf: ({ placement, member }) => prerequisiteOf(withDeliveries, placement, member),
    standstillOf: ({ placement, member }) => standstillProblem(tables, placement, member, clock.now()),
    appliedDigest: ({ placement, member }) => bindings.get(placement, member)?.status?.appliedDigest,
    waitChanged: (delivery) => {
      waiting.set(delivery.member, delivery, delivery.isWaiting);
      waits.addAfter(delivery.member, WAIT_RECHECK_MS);
      deliveries.notify(delivery);
    },
    keepsOrder: (member) => sessions.get(member)?.keepsOrder === true,
    sequenceOf: (delivery, target, more) => sequenceOf(tables, delivery, target, more),
    rereadRecord: (memberObjects, binding) => rereadRecord(ports.kube, bindings, memberObjects, binding),
  };

  const waits = controller(ports, {
    name: "waiting",
    task: "look at what its deliveries wait for",
    inputs: [reads(deliveries, ({ member }) => waiting.get(member).size > 0 && member)],
    reconcile: (member) => {
      for (const delivery of waiting.get(member)) {
        if (delivery.isWaiting) delivery.link?.wake(delivery);
        else waiting.set(member, delivery, false);
      }
      if (waiting.get(member).size > 0) waits.addAfter(member, WAIT_RECHECK_MS);
    },
  });

  // When a large fleet dials at once, its answers to `open` would come in one flood, and keep the Lease from being renewed.
  const openings = controller(ports, {
    name: "opening",
    task: "start the member's deliveries",
    inputs: [],
    concurrency: OPENINGS_PER_TURN,
    reconcile: async (member) => {
      await nextTurn(clock);
      openAll(member);
    },
  });

  const on = (member: string): LiveDelivery[] =>
    [...bindings.placementsOn(member)].flatMap((placement) => live.get(bindingId(placement, member)) ?? []);

  // It goes on looking, since the placement in the way may stop matching the member later.
  const conflicts = controller(ports, {
    name: "conflict",
    task: "let a placement that no longer matches give way",
    inputs: [],
    reconcile: (member) => {
      const all = on(member);
      for (const refused of all.filter(hasConflict)) for (const other of all) other.concedeTo(refused);
      if (all.some(hasConflict)) conflicts.addAfter(member, CONFLICT_RECHECK_MS);
    },
  });

  function create(placement: string, member: string, binding: ResourceBinding): LiveDelivery {
    const delivery = new LiveDelivery(placement, member, host);
    delivery.memberObjects.observeRecord(sentRecord(binding));
    delivery.peaks = binding.status?.peaks ?? [];
    delivery.inheritsHold = findCondition(binding, CONDITION.rendered)?.reason === REASON.removalHeld;
    live.set(delivery.id, delivery);
    deliveries.set(delivery.id, delivery);
    delivery.open(openedLink(member));
    return delivery;
  }

  function drop(delivery: LiveDelivery): void {
    const { id, placement, member } = delivery;
    if (!delivery.withdrawing) sessions.get(member)?.link.send({ type: "orphan", placement });
    confirmations.set(placement, member, false);
    delivery.setTarget(undefined);
    delivery.open(undefined);
    withdrawn.set(id, undefined);
    live.delete(id);
    deliveries.set(id, undefined);
  }

  function sync(id: string): void {
    const { placement, member } = parseBindingId(id);
    const [binding, known] = [bindings.get(placement, member), live.get(id)];
    if (!binding) return known && drop(known);
    const delivery = known ?? create(placement, member, binding);
    if (delivery.withdrawing && !binding.spec.withdraw) delivery.open(openedLink(member));
    delivery.lastSync = clock.now();
    delivery.boundAt = Date.parse(binding.metadata.creationTimestamp ?? "") || 0;
    // The delivery stays stale if its target is not current, or if the rest of this function throws.
    delivery.isStale = true;
    const target = binding.spec.withdraw ? undefined : targets.for(binding);
    if (target === NOT_CURRENT) return;
    const eligible = isEligible(placements.get(placement), members.get(member));
    delivery.freeze(!eligible || omissions.freezes(placement));
    delivery.setTarget(target);
    delivery.followStandstill();
    deliveries.reviewsDue.notify(id);
    deliveries.notify(delivery);
  }

  /** What a member said on one link says nothing once that link is gone. */
  function reopen(delivery: LiveDelivery, link: Link | undefined): void {
    delivery.open(link);
    confirmations.set(delivery.placement, delivery.member, false);
    deliveries.notify(delivery);
  }

  function connected(link: Link, running: readonly string[], features: readonly string[]): void {
    memberPlacements.set(link.member, running);
    sessions.set(link.member, { link, refusals: 0, keepsOrder: features.includes(ORDER_FEATURE) });
    link.send({
      type: "welcome",
      features: [INVENTORY_FEATURE],
      placements: on(link.member).map(({ placement }) => placement),
    });
    if (openings.depth > 0 || clock.slicer.isSpent()) openings.add(link.member);
    else openAll(link.member);
  }

  function openAll(member: string): void {
    const session = sessions.get(member);
    if (!session) return;
    session.isOpened = true;
    for (const delivery of on(member)) if (delivery.link !== session.link) reopen(delivery, session.link);
  }

  /** A member's deliveries all have its link, or none has. */
  function openedLink(member: string): Link | undefined {
    const session = sessions.get(member);
    return session?.isOpened ? session.link : undefined;
  }

  function disconnected(link: Link): void {
    if (sessions.get(link.member)?.link !== link) return;
    sessions.delete(link.member);
    for (const delivery of on(link.member)) reopen(delivery, undefined);
  }

  /** A message names a placement but never a member, so a member can speak only for its own bindings. */
  function heard(link: Link, message: Extract<ToHub, { placement: string }>): void {
    const [{ placement }, { member }] = [message, link];
    const [delivery, session] = [live.get(bindingId(placement, member)), sessions.get(member)];
    if (delivery?.link !== link) {
      if (!session || session.refusals++ >= LOGGED_REFUSALS) return;
      return log.warn({ member, placement }, `refused a ${message.type}: the member has no such binding`);
    }
    if (message.type === "holding") delivery.takeHolding(message.objects, message.more, message.policyDigest);
    else if (message.type === "report" && delivery.isOpen) {
      delivery.takeReport(message);
      const isHealthy = delivery.isHeard && message.failed === 0 && message.healthy === message.objects;
      confirmations.set(placement, member, isHealthy);
      if (hasConflict(delivery)) conflicts.add(member);
    } else if (message.type === "withdrawn" && delivery.withdrawing)
      withdrawn.set(delivery.id, bindings.get(placement, member)?.metadata.uid);
    deliveries.notify(delivery);
  }

  /** Gives the key if it has to be tried again. The retry logs the fault. */
  function syncNow(id: string): string | undefined {
    try {
      sync(id);
      return undefined;
    } catch {
      return id;
    }
  }

  const queue = controller(ports, {
    name: "delivery",
    task: "work out what to send",
    inputs: [
      // `render` rewrites a row whenever its binding, placement, member or omissions change.
      reads(targets.rows, ({ placement, member }) => syncNow(bindingId(placement, member))),
    ],
    reconcile: sync,
  });
  // These only update rows, and make no key due.
  bindings.onChange(({ placement, member, after }) => {
    if (after) live.get(bindingId(placement, member))?.memberObjects.observeRecord(sentRecord(after));
  });
  members.onChange(({ key, after }) => after ?? memberPlacements.set(key, undefined));
  reviews.onChange((review) => {
    const delivery = live.get(review.id);
    delivery?.takeReview(review);
    if (delivery) deliveries.notify(delivery);
  });
  links.onChange(({ before }) => before && disconnected(before));
  links.onMessage((link, message) => {
    if (message.type === "hello") connected(link, message.placements, message.features);
    else if ("placement" in message) heard(link, message);
  });
  followWindows(ports, tables, (member) => {
    for (const delivery of on(member)) {
      delivery.followStandstill();
      deliveries.reviewsDue.notify(delivery.id);
    }
  });
  actOnApprovals(ports, tables, deliveries, writes.withheldApprovals);
  // In one step, the bindings of a large fleet would take long enough to lose the Lease.
  for (const key of bindings.placements()) {
    for (const { spec } of bindings.of(key)) {
      const failed = syncNow(bindingId(key, spec.member));
      if (failed) queue.add(failed);
    }
    if (clock.slicer.isSpent()) await clock.slicer.giveWay();
    ports.signal.throwIfAborted();
  }
}
