import { isSticky, SETTLE_MS } from "@fleetward/engine/removal/removal";
import {
  decideRemoval,
  fromBeforeBinding,
  toReview,
  whyAbsent,
  type Evidence,
} from "@fleetward/engine/removal/review";
import type { Selection } from "@fleetward/engine/select/selection";
import { standstillProblem } from "@fleetward/engine/standstill/standstill";
import type { Problem } from "@fleetward/shared/api/conditions";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { sameJson } from "@fleetward/shared/data/json";
import { kindOfKey } from "@fleetward/shared/kube/object-key";
import { servedSince } from "@fleetward/shared/kube/served-since";
import { LIMITS } from "@fleetward/shared/link/protocol";
import { policyToLink } from "@fleetward/shared/link/share";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { filterInSteps } from "@fleetward/shared/runtime/slices";
import type { Notifier } from "@fleetward/shared/runtime/table";
import { parseBindingId } from "../../tables/bindings.ts";
import type { Delivery, Review } from "../../tables/deliveries.ts";
import { awaitedObjects, type RemoveReads } from "./awaited.ts";
import { catchUpOnClaims } from "./catch-up.ts";
import { dependentOf } from "./dependents.ts";
import { clearSpentApprovals } from "./spent-approvals.ts";

const BUSY_RETRY_MS = 100;
/** How often held and undecided objects are looked at again. It costs no request while nothing has changed. */
const RECHECK_MS = 2000;
/** The same for objects that wait for another placement. */
const CLAIM_RETRY_MS = 500;

function sendRemoval({ link, placement }: Delivery, keys: string[]): void {
  for (let start = 0; start < keys.length; start += LIMITS.keysPerMessage)
    link?.send({ type: "remove", placement, keys: keys.slice(start, start + LIMITS.keysPerMessage) });
}

/** Tells members to remove objects and to withdraw placements. No other part of the hub does. */
export function startRemove(ports: Ports, tables: RemoveReads, writes: { reviews: Notifier<Review> }): void {
  const { placements, bindings, selections, deliveries } = tables;
  const [{ kube, clock, log }, { reviews }] = [ports, writes];
  const learnClaims = catchUpOnClaims(ports, tables);

  /** Asks the API server what the caches cannot say: whether it was restored, and whether a kind went with its objects. */
  async function gatherEvidence(
    delivery: Delivery,
    selection: Selection,
    binding: ResourceBinding,
  ): Promise<Evidence> {
    const catalog = tables.catalog.current;
    const { keys, needsRecord } = toReview(delivery, selection);
    const evidence: Evidence = { keys, servedSince: new Map() };
    if (needsRecord) await delivery.rereadRecord(binding);
    // An object that is deleted during this scan may be missed. It then has no evidence, and waits for the next review.
    const isDeleted = (key: string): boolean => whyAbsent(delivery, selection, key) === "deleted";
    const deleted = await clock.slicer.run(filterInSteps(keys, isDeleted));
    for (const kind of new Set(deleted.map(kindOfKey))) {
      const resource = catalog.preferred(kind);
      // A kind that does not answer cannot be judged, and must not hold up the others.
      const since = resource ? await servedSince(kube, resource).catch(() => undefined) : Infinity;
      if (since !== undefined) evidence.servedSince.set(kind, since);
    }
    return evidence;
  }

  /** A member that has nothing of a placement loses nothing by its withdrawal. */
  function standstillOf({ placement, member, memberObjects }: Delivery): Problem | undefined {
    return memberObjects.isEmpty ? undefined : standstillProblem(tables, placement, member, clock.now());
  }

  /** A `withdraw` covers every object, so while some have to wait, the others are removed one by one. */
  async function reviewWithdrawal(delivery: Delivery): Promise<void> {
    const { id, placement, member, memberObjects, lastSync } = delivery;
    const standstill = standstillOf(delivery);
    const waitsFor = standstill ?? dependentOf(tables, delivery);
    if (!sameJson(waitsFor, delivery.waitsFor)) reviews.notify({ id, state: { waitsFor } });
    // `deliver` asks for another review when a standstill ends.
    if (standstill) return;
    if (waitsFor) return queue.addAfter(id, CLAIM_RETRY_MS);
    if (!awaitedObjects(tables, delivery)) return queue.addAfter(id, BUSY_RETRY_MS);
    await learnClaims(delivery, lastSync);
    const [live, awaited] = [bindings.get(placement, member), awaitedObjects(tables, delivery)];
    if (!live?.spec.withdraw || !delivery.isOpen || delivery.lastSync !== lastSync || !awaited)
      return queue.addAfter(id, BUSY_RETRY_MS);
    if (standstillOf(delivery)) return queue.add(id);
    const [{ onRemove, policy: stored }, spare] = [live.spec, fromBeforeBinding(memberObjects, live)];
    if (awaited.size === 0) {
      delivery.link?.send({ type: "withdraw", placement, onRemove, spare });
      return reviews.notify({ id, state: { withdrawing: onRemove } });
    }
    const staying = awaited.union(new Set(spare));
    const removed = [...memberObjects.keys()].filter((key) => !staying.has(key));
    if (stored && removed.length > 0) {
      // A member removes by the last policy that it got, which may be an old one.
      const policy = { ...stored, onRemove };
      const put = { type: "put", placement, stamp: delivery.boundAt, ...policyToLink(policy), objects: [] };
      delivery.link?.sendFrame(JSON.stringify(put));
      sendRemoval(delivery, removed);
      reviews.notify({ id, removed, policy });
    }
    queue.addAfter(id, CLAIM_RETRY_MS);
  }

  async function reviewUnwanted(delivery: Delivery, binding: ResourceBinding): Promise<void> {
    const { id, placement, member, target, memberObjects } = delivery;
    if (delivery.isPreparing) return queue.addAfter(id, BUSY_RETRY_MS);
    if (!target || delivery.isFrozen) return;
    if (memberObjects.unwanted.size === 0) return reviews.notify({ id, state: { inheritsHold: false } });
    const [selection, early] = [selections.current(placement), awaitedObjects(tables, delivery)];
    if (!selection || !early) return queue.addAfter(id, BUSY_RETRY_MS);
    if (early.size === memberObjects.unwanted.size) return queue.addAfter(id, CLAIM_RETRY_MS);
    const evidence = await gatherEvidence(delivery, selection, binding);
    // Nothing tells a delivery when the source of a held object is deleted.
    const endsHold = evidence.keys.some((key) => isSticky(delivery.held.get(key)));
    await learnClaims(delivery, endsHold ? clock.now() : Math.max(delivery.lastSync, delivery.lastMovement));
    if (clock.slicer.isSpent()) await clock.slicer.giveWay();
    // Nothing is awaited from here on, so the removal rests on the state that is checked.
    const awaited = awaitedObjects(tables, delivery);
    const isSame = selections.current(placement) === selection && delivery.target === target;
    if (!isSame || delivery.isFrozen || !awaited) return queue.addAfter(id, BUSY_RETRY_MS);
    const now = clock.now();
    const {
      remove: removed,
      waiting,
      ...state
    } = decideRemoval(delivery, {
      target,
      selection,
      evidence,
      awaited,
      placement: placements.get(placement),
      shares: bindings.get(placement, member)?.spec.shares,
      binding,
      now,
    });
    sendRemoval(delivery, removed);
    if (removed.length > 0) log.info({ placement, member, objects: removed.length }, "ordered a removal");
    const settling = delivery.lastMovement + SETTLE_MS - now;
    if (waiting || state.held.size > 0) queue.addAfter(id, settling > 0 ? settling : RECHECK_MS);
    reviews.notify({ id, removed, state });
  }

  const queue = controller(ports, {
    name: "removal",
    task: "decide on a removal",
    inputs: [reads(deliveries.reviewsDue, (id) => id)],
    reconcile: async (id) => {
      const { placement, member } = parseBindingId(id);
      const [delivery, binding] = [deliveries.get(placement, member), bindings.get(placement, member)];
      if (!delivery?.isOpen || !binding) return;
      if (!binding.spec.withdraw) return reviewUnwanted(delivery, binding);
      if (delivery.withdrawing !== binding.spec.onRemove) return reviewWithdrawal(delivery);
    },
  });
  clearSpentApprovals(ports, tables);
}
