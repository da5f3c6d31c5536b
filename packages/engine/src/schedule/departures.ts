// What the members that leave a placement still wait for. Each answer completes "keeps its objects until".
import { findCondition } from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import { describePlacement } from "@fleetward/shared/api/placement";
import { isDivided } from "@fleetward/shared/api/replicas";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { MoveCause } from "@fleetward/shared/api/scheduling";
import { isStandstill } from "@fleetward/shared/api/standstill";
import { isUnlocked } from "@fleetward/shared/api/unlock";
import { standstillOf } from "../standstill/standstill.ts";
import { blockedFailover } from "./blocked-failover.ts";
import { causesOf, type Decision, type DecisionView } from "./decide.ts";
import { goingFirst, onDrainedMember, type DrainedPlacement } from "./drain-order.ts";
import { awaitedObjects, awaitedSuccessors, awaitedMembers, type PickedMember } from "./handover.ts";
import { leaderInput, type Leader } from "./current-picks.ts";
import type { Candidate, PickInput } from "./input.ts";
import { pickMembers } from "./pick.ts";
import { nameMembers } from "./reasons.ts";
import { isSteady, isTrial } from "./trials.ts";
import { activeBindings } from "./view.ts";

export interface DepartureView extends DecisionView {
  /** Undefined while the placement's objects are not known. */
  hasDaemonSet(key: string): boolean | undefined;
}

/** A decision, with the hub as it is now. */
type Pass = Decision & { view: DecisionView };

const CAUSES: Record<MoveCause, string> = {
  Failover: "is being replaced (failover)",
  Unhealthy: "is being replaced (unhealthy)",
  Return: "is being replaced (return to a preferred member)",
  CalledOff: "was to take over, but did not stay healthy",
  Drain: "is being replaced (drain)",
  Rebalance: "is being replaced (rebalance)",
  Unmatched: "no longer matches spec.clusters or admits the placement",
  Surplus: "is beyond spec.clusters.count",
};

function lackOfShares({ division, undivided }: Decision): string | undefined {
  const [lack] = division?.problems ?? [];
  if (lack) return `the others have room: ${lack.message}`;
  return undivided ? "the replicas are divided" : undefined;
}

function lackOfHealth(
  { view, key, placement, picks }: Pass,
  leaving: ResourceBinding[],
  awaitedOf: typeof awaitedMembers,
): string | undefined {
  const created = ({ metadata }: ResourceBinding): number => Date.parse(metadata.creationTimestamp ?? "");
  const oldest = Math.min(...leaving.map(created));
  const picked = picks.picked.map((member): PickedMember => {
    const binding = view.bindings.get(key, member);
    if (!binding || binding.metadata.deletionTimestamp) return { member, health: "unhealthy", standIn: true };
    const { standIn, shares = [] } = binding.spec;
    return {
      member,
      health: view.healthOf(binding),
      standIn: standIn || shares.some(({ rose }) => rose),
      newer: created(binding) > oldest,
    };
  });
  const awaited = [...picks.awaited, ...awaitedOf(picked, isDivided(placement.spec))];
  const describe = (member: string): string =>
    isStandstill(findCondition(view.bindings.get(key, member), CONDITION.applied)?.reason)
      ? `${member} (held still)`
      : member;
  return awaited.length > 0 ? `these are healthy: ${awaited.map(describe).join(", ")}` : undefined;
}

/** For members that a failover, a drain or a rebalance replaces. */
function waitOfReplaced(pass: Pass, leaving: ResourceBinding[]): string | undefined {
  const statuses = pass.picks.picked.map((member) => pass.view.bindings.get(pass.key, member)?.status);
  const replaced = leaving.map(({ status }) => status);
  return (
    lackOfShares(pass) ??
    awaitedObjects(replaced, statuses) ??
    lackOfHealth(pass, leaving, awaitedMembers) ??
    (statuses.length === 0 ? "another member is picked" : undefined)
  );
}

/** The members that take over in a trial, and have yet to be healthy for long enough. */
function lackOfSteadiness({ picks }: Decision, input: PickInput): string | undefined {
  const picked = new Set(picks.picked);
  const takesOver = ({ name, bound, reachable }: Candidate): boolean =>
    picked.has(name) && Boolean(bound?.standIn || (input.divided && reachable));
  const unsteady = input.candidates.filter((member) => takesOver(member) && !isSteady(input, member));
  return unsteady.length > 0 ? `these have stayed healthy for a while: ${nameMembers(unsteady)}` : undefined;
}

/**
 * A failed stand-in need not wait while the members that it was to replace still have the work. But others may have
 * given it replicas, and must have them back first.
 */
function waitOfCalledOff(pass: Pass, leaving: ResourceBinding[]): string | undefined {
  const originals = activeBindings(pass.view, pass.key).filter(({ spec }) => !spec.standIn);
  const isAsBefore =
    originals.length >= Math.max(1, pass.picks.picked.length) &&
    !originals.some(({ spec }) => spec.shares?.some(({ rose }) => rose));
  return isAsBefore ? lackOfShares(pass) : waitOfReplaced(pass, leaving);
}

/** For members that stop matching or exceed the count. */
function waitOfDropped(pass: Pass, leaving: ResourceBinding[]): string | undefined {
  if (leaving.length === 0 || pass.picks.picked.length === 0) return undefined;
  return lackOfShares(pass) ?? lackOfHealth(pass, leaving, awaitedSuccessors);
}

/** For a placement on a member that is being drained. */
function waitOfDrained(view: DepartureView, key: string, name: string): string | undefined {
  const { members, placements, bindings } = view;
  const member = members.get(name);
  if (!member) return undefined;
  const describe = (one: string, ifUnread: boolean): DrainedPlacement =>
    onDrainedMember(one, member, placements.get(one), bindings.of(one), view.hasDaemonSet(one) ?? ifUnread);
  // Objects that are not known are assumed to be whatever makes this placement leave last.
  const own = describe(key, true);
  const others = own.everywhere ? [...bindings.placementsOn(name)].filter((other) => other !== key) : [];
  const neighbours = others.sort().map((other) => describe(other, false));
  const [first, ...rest] = goingFirst(own, neighbours);
  if (!first) return undefined;
  const more = rest.length > 0 ? ` and ${rest.length} more` : "";
  return `the work that may need them has left it: ${describePlacement(first.key)}${more}`;
}

/** Whether a member whose removal has passed the check for mistakes must still wait for those that take its place. */
export function awaitsReplacement(view: DecisionView, decision: Decision, binding: ResourceBinding): boolean {
  const { member } = binding.spec;
  if (decision.picks.replaced.has(member)) return true;
  return causesOf(decision.picks).has(member) && Boolean(waitOfDropped({ ...decision, view }, [binding]));
}

/**
 * For each binding that is marked as replaced: why it stays for now, or nothing if it may go. The list is empty if the
 * decision is out of date, since the writes so far took time in which a member may have come back.
 */
export function departuresOf(
  view: DepartureView,
  decision: Decision,
  leader: Leader,
  marked: readonly ResourceBinding[],
): { binding: ResourceBinding; wait: string | undefined; reason?: string }[] {
  const { key, placement, picks } = decision;
  const latest = view.placements.get(key);
  if (!latest || latest.metadata.generation !== placement.metadata.generation) return [];
  const input = leaderInput(view, latest, leader);
  const now = pickMembers(input);
  if (now.picked.join() !== picks.picked.join()) return [];
  const causes = causesOf(now);
  const leaving = marked
    .flatMap(({ spec }) => view.bindings.get(key, spec.member) ?? [])
    .filter(({ spec }) => spec.replacedFor === causes.get(spec.member));
  const { replaced = [], dropped = [] } = Object.groupBy(leaving, ({ spec }) =>
    now.replaced.has(spec.member) ? "replaced" : "dropped",
  );
  const ofReplaced = waitOfReplaced({ ...decision, view }, replaced);
  const ofDropped = waitOfDropped({ ...decision, view }, dropped);
  return leaving.flatMap((binding) => {
    const { member } = binding.spec;
    const cause = causes.get(member);
    if (!cause) return [];
    const ofKind = now.replaced.has(member) ? ofReplaced : ofDropped;
    const until =
      (cause === "CalledOff" ? waitOfCalledOff({ ...decision, view }, replaced) : ofKind) ??
      (isTrial(cause) ? lackOfSteadiness(decision, input) : undefined) ??
      (cause === "Drain" ? waitOfDrained(view, key, member) : undefined);
    // A withdrawal that was ordered now would go ahead days later, whatever had become of the replacements by then.
    const hasWork = cause !== "Failover" && binding.status?.applied !== 0;
    const unlock = isUnlocked(binding) && { reason: REASON.failingOver, message: "its copy is unlocked" };
    const standstill =
      !until && hasWork && (standstillOf(latest, view.members.get(member), leader.now) ?? unlock);
    if (standstill) {
      const wait = `${member} ${CAUSES[cause]}, and keeps its objects for now, since ${standstill.message}`;
      return { binding, wait, reason: standstill.reason };
    }
    if (until && cause === "Failover") {
      const takers = picks.picked.flatMap((name) => view.bindings.get(key, name) ?? []);
      const blocked = blockedFailover(member, takers, (name) =>
        standstillOf(latest, view.members.get(name), leader.now),
      );
      if (blocked) return { binding, wait: blocked.message, reason: blocked.reason };
    }
    return { binding, wait: until && `${member} ${CAUSES[cause]}, and keeps its objects until ${until}` };
  });
}
