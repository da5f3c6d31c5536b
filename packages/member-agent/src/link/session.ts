import { digestJson } from "@fleetward/shared/data/digest";
import { messageOf, truncate } from "@fleetward/shared/errors";
import { describeKind } from "@fleetward/shared/kube/object-key";
import { listen } from "@fleetward/shared/link/channel";
import { INVENTORY_FEATURE } from "@fleetward/shared/link/inventory";
import {
  LIMITS,
  ORDER_FEATURE,
  toMember,
  type Held,
  type ToHub,
  type ToMember,
} from "@fleetward/shared/link/protocol";
import type { Channel } from "@fleetward/shared/runtime/channel";
import { every } from "@fleetward/shared/runtime/wait";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import { STREAMS_FEATURE } from "@fleetward/shared/streams/names";
import { confirmIfNew } from "../apply/overtaken.ts";
import type { Workloads } from "../apply/workloads.ts";
import { isPending, orderOf, type Binding, type Assignment, type Order } from "../bindings/state.ts";
import { summaryOf } from "../bindings/unlock.ts";
import { shareInventory, type Sharing } from "../inventory/source.ts";
import { isPlacedBy } from "../objects/marks.ts";
import type { Observation } from "../objects/observation.ts";
import { serveStreams, type StreamOptions } from "../streams/server.ts";
import type { Facts } from "./facts.ts";

const REPORT_MS = 100;
const RECOUNT_MS = 1000;
const OUTAGE_CHECK_MS = 1000;
/** Half the limit, so that a message of the longest keys still fits. */
const KEYS_PER_MESSAGE = LIMITS.keysPerMessage / 2;
/** No placement has this key. */
const FACTS = "(facts)";
const NORMAL_CLOSURE = 1000;

const UNKNOWN_PLACEMENT =
  "the hub no longer knows this placement, so its objects are left running; restore it on the hub, or run `fleetward member leave` to release them";

export interface SessionOptions extends Workloads, Sharing {
  facts: Facts;
  streams?: Pick<StreamOptions, "api" | "access" | "agentNamespace" | "dial"> | undefined;
}

function held(assignment: Assignment, seen: Observation | undefined): Held {
  const { binding, key, since, origin, delivered, removal, receipt } = assignment;
  // A change that waits for its turn may be made only on an order from the present link, so it is asked for again.
  const isWaiting = binding.turns.isOrdered && isPending(assignment);
  // An object that is being removed has no digest, so that the hub sends it again if it wants it after all.
  if (delivered && !removal && !isWaiting) return { key, since, origin, digest: delivered.digest };
  // While the placement is held still, the hub sends no other version than this.
  const placed = isPlacedBy(seen?.marks, binding.placement) ? seen?.marks.digest : receipt?.digest;
  return { key, since, origin, digest: "", had: removal ? "" : (delivered?.digest ?? placed ?? "") };
}

/** Holds the conversation on one open link, until it closes. */
export function startSession(channel: Channel, options: SessionOptions): void {
  const { store, live, facts, clock, log } = options;
  const closed = new AbortController();
  /** For each binding: the hub has sent `open`, the member has answered, or the hub has gone on and wants reports. */
  const phases = new Map<string, "asked" | "answered" | "reporting">();
  const lastSent = new Map<string, string>();
  const recorded = store.bindings
    .values()
    .filter(({ policy, assignments }) => policy || assignments.size > 0);
  const announced = new Set(recorded.map(({ placement }) => placement).take(LIMITS.bindingsPerMember));
  const heard = new WeakSet<Order>();
  let lateAssignments: Assignment[] = [];
  /** The kinds that cannot be watched, each with the cause. */
  let outages = live.outages();
  const outbox = new WorkQueue({
    clock,
    signal: closed.signal,
    reconcile: flush,
    onError: (_key, error) => log.warn(`cannot report to the hub: ${messageOf(error)}`),
  });
  const inventory = shareInventory(channel, options, closed.signal);
  const placed: StreamOptions["placed"] = (placement) => store.bindings.get(placement)?.assignments;
  const dial =
    options.streams && serveStreams({ ...options, ...options.streams, placed, signal: closed.signal });
  const send = (message: ToHub): void => channel.sendText(JSON.stringify(message));

  function handle(message: ToMember): void {
    if (message.type === "welcome") {
      const known = new Set(message.placements);
      for (const binding of store.bindings.values()) {
        if (!known.has(binding.placement)) store.setOrphaned(binding, UNKNOWN_PLACEMENT);
      }
      return;
    }
    if (message.type === "namespace") return store.setHubNamespace(message);
    if (message.type === "inventory") return inventory.ask(message);
    if (message.type === "inventoryAck") return inventory.acknowledge(message);
    if (message.type === "dial") return dial?.(message.id);
    const { placement } = message;
    const binding = store.binding(placement);
    announced.add(placement);
    switch (message.type) {
      case "open":
        store.setOrphaned(binding, undefined);
        phases.set(placement, "asked");
        return answer(placement);
      case "put":
        startReporting(placement);
        return store.put(binding, message);
      case "remove":
        return store.remove(binding, message.keys);
      case "withdraw":
        phases.set(placement, "reporting");
        lastSent.delete(placement);
        store.withdraw(binding, message.onRemove, message.spare);
        // It also covers the objects that a watch has yet to find.
        if (binding.withdrawal) heard.add(binding.withdrawal);
        return;
      case "orphan":
        phases.delete(placement);
        return store.setOrphaned(binding, UNKNOWN_PLACEMENT);
    }
  }

  function startReporting(placement: string): void {
    // A put that comes while an answer is owed must not cancel that answer.
    if (phases.get(placement) !== "answered") return;
    phases.set(placement, "reporting");
    lastSent.delete(placement);
  }

  /** Answers `open`, once the lists that say what the binding holds have ended. */
  function answer(placement: string): void {
    const binding = store.bindings.get(placement);
    if (phases.get(placement) !== "asked" || !binding || live.hasKind(binding, "listing")) return;
    phases.set(placement, "answered");
    binding.told = true;
    const objects = [...binding.assignments.values()].map((one) =>
      held(one, store.objects.get(one.key)?.seen),
    );
    const policyDigest = binding.policy && digestJson(binding.policy);
    do {
      const part = objects.splice(0, KEYS_PER_MESSAGE);
      send({ type: "holding", placement, objects: part, more: objects.length > 0, policyDigest });
    } while (objects.length > 0);
  }

  /** The hub asks what is placed only when a link opens, so reconnect when a watch finds an object later. */
  function onFound(assignment: Assignment): void {
    const { placement, withdrawal } = assignment.binding;
    const phase = phases.get(placement);
    const late = phase === undefined ? !announced.has(placement) : phase !== "asked";
    if (!late || withdrawal || lateAssignments.push(assignment) > 1) return;
    const recount = (): void => {
      const untold = lateAssignments.some(
        (one) => one.binding.assignments.get(one.key) === one && !one.delivered,
      );
      lateAssignments = [];
      if (untold) channel.close(NORMAL_CLOSURE, "found more placed objects");
    };
    clock.after(RECOUNT_MS, recount, { unref: true });
  }

  /** A watch that stays down raises no event, and the hub must not take the last observation for the present. */
  function checkOutages(): void {
    outbox.add(FACTS);
    const [before, now] = [outages, live.outages()];
    if (before.size === now.size && now.keys().every((kind) => before.has(kind))) return;
    outages = now;
    for (const placement of phases.keys()) outbox.add(placement);
  }

  function watchProblem({ kinds }: Binding): string | undefined {
    const [kind, cause] = outages.entries().find(([one]) => kinds.has(one)) ?? [];
    return (
      kind &&
      truncate(`the member cannot watch ${describeKind(kind)} objects: ${cause}`, LIMITS.problemLength)
    );
  }

  function flush(key: string): void {
    // Only the latest state matters, so nothing piles up behind a slow link.
    if (channel.backlog > LIMITS.bytesToHub) return outbox.addAfter(key, REPORT_MS);
    const message = key === FACTS ? facts.message() : report(key);
    const text = JSON.stringify(message);
    if (!message || lastSent.get(key) === text) return;
    lastSent.set(key, text);
    channel.sendText(text);
  }

  function report(placement: string): ToHub | undefined {
    const binding = store.bindings.get(placement);
    if (!binding || phases.get(placement) !== "reporting") return undefined;
    return {
      type: "report",
      placement,
      digest: binding.digest ?? "",
      ...summaryOf(binding),
      watchProblem: watchProblem(binding),
    };
  }

  function onDistrusted({ placement }: Binding): void {
    // The hub has been told that the manifest is here, and asks again only on a new link.
    if ((phases.get(placement) ?? "asked") !== "asked")
      channel.close(NORMAL_CLOSURE, "a stored manifest is out of date");
  }

  function onInstructed(assignment: Assignment): void {
    heard.add(orderOf(assignment));
    confirmIfNew(store, assignment);
  }

  function onWithdrawn(placement: string): void {
    if (phases.get(placement) !== "reporting") return;
    phases.delete(placement);
    lastSent.delete(placement);
    send({ type: "withdrawn", placement });
  }

  const onBinding = ({ placement }: Binding): void => outbox.addAfter(placement, REPORT_MS);
  const onListed = (): void => phases.forEach((_phase, placement) => answer(placement));
  store.on("binding", onBinding).on("found", onFound).on("distrusted", onDistrusted);
  store.on("listed", onListed).on("withdrawn", onWithdrawn).on("instructed", onInstructed);
  facts.changes.onChange(() => outbox.addAfter(FACTS, REPORT_MS), closed.signal);
  const stopChecks = every(clock, OUTAGE_CHECK_MS, checkOutages);
  channel.once("close", () => {
    stopChecks();
    closed.abort();
    store.link = undefined;
    store.off("binding", onBinding).off("found", onFound).off("distrusted", onDistrusted);
    store.off("listed", onListed).off("withdrawn", onWithdrawn).off("instructed", onInstructed);
  });
  store.link = { heard, roundTrip: listen(options, channel, toMember, handle) };
  for (const key of store.awaitingLink) store.emit("object", key);
  store.awaitingLink.clear();
  send({
    type: "hello",
    features: [INVENTORY_FEATURE, ORDER_FEATURE, ...(dial ? [STREAMS_FEATURE] : [])],
    placements: [...announced],
  });
  flush(FACTS);
}
