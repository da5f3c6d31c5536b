// Another agent of this member may have the link, and newer orders. So an agent overwrites work that is not its own
// only on orders from a link on which the hub has answered a ping since the agent saw that work.

import type { KubeObject } from "@fleetward/shared/kube/resource";
import { pause } from "@fleetward/shared/runtime/wait";
import { wantsObject, type Plan } from "../bindings/plan.ts";
import { BEHIND } from "../bindings/records.ts";
import { orderOf, type Assignment, type TrackedObject } from "../bindings/state.ts";
import type { BindingStore } from "../bindings/store.ts";
import type { Marks } from "../objects/marks.ts";
import type { Observation } from "../objects/observation.ts";
import type { Step } from "./context.ts";
import { postponed, type Result } from "./result.ts";

const WAITING: Result = { outcomeOf: () => undefined };
const NEVER_SEEN = "never seen";
/** A hub that answers a ping this soon is quicker to ask than the API server. */
const NEAR_HUB_MS = 10;

/** What an agent changes only on the hub's orders. */
export function versionOf({ metadata }: KubeObject, { digest, placedBy }: Marks): string {
  return [metadata.uid, digest, ...placedBy.map(({ placement }) => placement)].join();
}

/** The assignments with an order from the hub. The restorer checks a manifest from the stored copy. */
function ordered({ intents, tracked }: Step): Assignment[] {
  return intents
    .filter((intent) => intent.removal ?? (wantsObject(intent) && !intent.restored))
    .flatMap(({ placement }) => tracked.assignments.get(placement) ?? []);
}

function fromEarlierLinks(step: Step): Assignment[] {
  return ordered(step).filter((assignment) => !step.store.link?.heard.has(orderOf(assignment)));
}

async function confirm(store: BindingStore, tracked: TrackedObject, found: string): Promise<void> {
  const [{ link }, before] = [store, tracked.overrulable];
  const isAnswered = await link?.roundTrip();
  if (isAnswered && tracked.overrulable === before) tracked.overrulable = found;
  // A link that is closing fails each ping at once, so asking it again would spin.
  if (isAnswered || (store.link ?? link) !== link) store.emit("object", tracked.key);
  else store.awaitingLink.add(tracked.key);
}

/** Confirms a new object as it arrives, so that it no longer needs the hub when its turn comes. */
export function confirmIfNew(store: BindingStore, { key }: Assignment): void {
  const tracked = store.objects.get(key);
  if (tracked?.assignments.size === 1 && !tracked.seen && !tracked.overrulable)
    void confirm(store, tracked, NEVER_SEEN);
}

/** Has the hub confirm the orders. Those from an earlier link are dropped, so that the hub gives them anew. */
function askHub(step: Step, found: string): Result {
  const { store, tracked } = step;
  const earlier = fromEarlierLinks(step);
  // A new link repeats a withdrawal or calls it off, and either queues the object.
  const isRepeatable = ({ binding }: Assignment): boolean => !binding.withdrawal;
  if (!store.link) store.awaitingLink.add(tracked.key);
  else if (earlier.length === 0) void confirm(store, tracked, found);
  else if (earlier.some(isRepeatable)) {
    // This link's orders go too, or each link would find the other half to be earlier.
    for (const assignment of ordered(step).filter(isRepeatable)) store.distrust(assignment);
    return postponed(0);
  }
  return WAITING;
}

/**
 * Whether a plan would put back a manifest that arrived before another placement's, which the object has had since.
 * The hub stops updating a manifest that waits for its removal, so it is dropped, and sent again if it is still wanted.
 */
function dropsOutdated({ store, tracked }: Step, ours: Observation, plan: Plan): boolean {
  const having = (digest: string): Assignment[] =>
    [...tracked.assignments.values()].filter(({ delivered }) => delivered?.digest === digest);
  const arrivals = (some: Assignment[]): number[] => some.map(({ arrived = 0 }) => arrived);
  tracked.hasHad = Math.max(tracked.hasHad ?? 0, ...arrivals(having(ours.marks.digest)));
  if (plan.action !== "place" || plan.marks.digest === ours.marks.digest) return false;
  const winners = having(plan.marks.digest).filter(({ removal }) => !removal);
  if (winners.length === 0 || Math.max(...arrivals(winners)) >= tracked.hasHad) return false;
  for (const assignment of winners) store.distrust(assignment);
  return true;
}

/** The result while a plan would replace or remove a version that may be newer than the plan. */
export function awaitHubToChange(step: Step, ours: Observation, plan: Plan): Result | undefined {
  const { tracked } = step;
  if (dropsOutdated(step, ours, plan)) return postponed(0);
  const found = versionOf(ours, ours.marks);
  if (plan.action !== "place" || versionOf(ours, plan.marks) !== found)
    return tracked.overrulable === found ? undefined : askHub(step, found);
  if (plan.manifest) tracked.overrulable = found;
  return undefined;
}

/**
 * The result while an object may be missing because another agent has removed it. That agent would have changed the
 * seal first, so the deletion of this agent's own version is repaired without the hub too.
 */
export async function awaitHubToPlace(step: Step): Promise<Result | undefined> {
  const { clock, store, records, tracked } = step;
  const { seen, revision } = tracked;
  const found = seen ? `gone since ${seen.metadata.uid} ${seen.metadata.resourceVersion}` : NEVER_SEEN;
  if (tracked.overrulable === found) return undefined;
  for (const { binding } of ordered(step)) {
    if (!seen || tracked.overrulable !== versionOf(seen, seen.marks)) return askHub(step, found);
    const ping = fromEarlierLinks(step).length === 0 ? store.link?.roundTrip() : undefined;
    const isLinked = ping && (await Promise.race([ping, pause(clock, NEAR_HUB_MS)]));
    const seal = isLinked ? undefined : await records.readCopyDigest(binding);
    if (tracked.revision !== revision) return postponed(0);
    if (isLinked) break;
    // Every agent writes the same word during a change, so a ping is the better proof then.
    const prefersPing = seal === BEHIND && fromEarlierLinks(step).length === 0;
    if (prefersPing || !records.isOwnSeal(binding, seal)) return askHub(step, found);
  }
  return undefined;
}
