// Says why work has moved by itself, why it has not, and when it will. Status, Events and `explain` all show these.
import { MAX_PROBLEMS } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import type { MemberProblem } from "@fleetward/shared/api/placement";
import { counted } from "@fleetward/shared/data/plural";
import { timestamp } from "@fleetward/shared/runtime/time";
import type { Selected } from "./choose.ts";
import type { Candidate, PickInput } from "./input.ts";
import { isFailoverPaused } from "./moves.ts";
import { nameMembers } from "./reasons.ts";
import { isAtRest, isAwayFromHome, returnTime } from "./returns.ts";
import { isResting, triedInVain } from "./setbacks.ts";
import { callOffTime, isTrial } from "./trials.ts";
import { failsOnMost, isToBlame, unhealthyTime } from "./unhealthy.ts";

type Note = [reason: string, message: string];

const AFRESH = "`fleetward rebalance` forgets these failures";
const PAUSED = "most members are unreachable; check the hub's network";

/** Why no member stands in for unhealthy work. */
function lackOfStandIn(input: PickInput): string {
  const tried = triedInVain(input);
  if (tried) return `it has failed on ${nameMembers(tried)} too within a day; ${AFRESH}`;
  const resting = input.candidates.filter((one) => !one.bound && !one.barred && isResting(input, one));
  return resting.length > 0
    ? `it has failed on ${nameMembers(resting)} too, and no other member can take over; ${AFRESH}`
    : "no other member can take over; add one, or widen spec.clusters";
}

function onUnhealthy(input: PickInput, { movers }: Selected, member: Candidate): Note | undefined {
  const due = unhealthyTime(input, member);
  if (due === undefined || callOffTime(input, member) !== undefined) return undefined;
  if (member.bound?.replacedFor === "CalledOff") return undefined;
  const stays = (why: string): Note => [REASON.notMoved, `the work is unhealthy, and stays because ${why}`];
  if (!isToBlame(input, member))
    return stays(
      "this revision has not stayed healthy here, and no other member clears it, so it may be the cause; correct or undo it, or drain the member",
    );
  if (member.frozenBy) return stays(member.frozenBy);
  if (isFailoverPaused(input)) return stays(PAUSED);
  if (failsOnMost(input))
    return stays("it fails on most members that match; look for a cause that they share");
  if (input.held?.from.includes(member.name)) return stays("its move is held");
  if (movers.has(member)) return stays(lackOfStandIn(input));
  return [REASON.moveDue, `the work is unhealthy, and moves from ${timestamp(due)} unless it recovers`];
}

function onReturn(input: PickInput, member: Candidate): Note | undefined {
  const { bound, barred, preferred, reachable, isHeldStill, frozenBy, name } = member;
  const due = returnTime(input, member);
  const waits = (why: string): Note => [REASON.returnWaits, `the work's return waits, because ${why}`];
  if (due === undefined) {
    if (bound || barred || !preferred || !isAwayFromHome(input)) return undefined;
    return waits(reachable ? "the member has a taint that is not tolerated" : "the member is unreachable");
  }
  if (frozenBy) return waits(frozenBy);
  // Until the scheduler has noted the member, the time would be another at each look.
  if (member.wellSince === undefined) return undefined;
  if (due <= input.now) {
    if (input.held?.to.includes(name)) return waits("its move is held");
    if (isHeldStill) return waits("the member's maintenance window is closed");
    if (isFailoverPaused(input)) return waits(PAUSED);
    if (!isAtRest(input)) return waits("another move or removal is under way");
    const guests = input.candidates.filter((one) => one.bound && !one.preferred);
    if (guests.every((guest) => guest.frozenBy)) return waits(guests[0]?.frozenBy ?? "");
  }
  return [REASON.returnDue, `the work returns from ${timestamp(due)}, if the member stays well`];
}

function onLeaving({ candidates }: PickInput, { bound }: Candidate): Note | undefined {
  if (!isTrial(bound?.replacedFor)) return undefined;
  const takers = candidates.filter((one) => one.bound?.standIn && one.bound.replacedFor !== "CalledOff");
  const to = takers.length > 0 ? ` to ${nameMembers(takers)}` : "";
  return bound?.replacedFor === "Return"
    ? [REASON.returning, `the work is returning${to}, where spec.clusters.preferred wants it`]
    : [REASON.failingOver, `the work is moving${to}, because it stayed unhealthy past failover.unhealthyFor`];
}

function onSetback({ setback, bound }: Candidate): Note | undefined {
  if (!setback || (bound && bound.replacedFor !== "CalledOff")) return undefined;
  const when =
    timestamp(setback.at) + (setback.count > 1 ? ` (${counted(setback.count, "failure")} here)` : "");
  return setback.cause === "Unhealthy"
    ? [REASON.moved, `the work was moved away at ${when}, because it stayed unhealthy`]
    : [
        REASON.moveCalledOff,
        `a move to this member was called off at ${when}, because the work did not stay healthy`,
      ];
}

function unmatchedPreference({ candidates, returnAfterMs }: PickInput): MemberProblem[] {
  if (returnAfterMs === undefined || candidates.some(({ preferred, barred }) => preferred && !barred))
    return [];
  const message =
    "spec.clusters.preferred names no member that spec.clusters matches; correct it, or join one";
  return [{ reason: REASON.matchesNothing, message }];
}

/** A status has room for the first few, so the members that have the work come first. */
export function moveNotes(input: PickInput, selected: Selected): MemberProblem[] {
  if (input.unhealthyForMs === undefined && input.returnAfterMs === undefined) return [];
  const writers: ((member: Candidate) => Note | undefined)[] = [
    (member) => onLeaving(input, member) ?? onUnhealthy(input, selected, member),
    onSetback,
    (member) => onReturn(input, member),
  ];
  const notes = writers.flatMap((write) =>
    input.candidates.flatMap((member) => {
      const note = write(member);
      return note ? { member: member.name, reason: note[0], message: note[1] } : [];
    }),
  );
  return [...unmatchedPreference(input), ...notes].slice(0, MAX_PROBLEMS);
}

/** The notes that a stored status lacks, as Events. */
export function moveEvents(
  stored: readonly MemberProblem[] | undefined,
  notes: readonly MemberProblem[] | undefined,
): { type: "Normal" | "Warning"; reason: string; message: string }[] {
  const good: string[] = [REASON.returnDue, REASON.returnWaits, REASON.returning];
  return (notes ?? [])
    .filter((note) => !stored?.some(({ member, reason }) => member === note.member && reason === note.reason))
    .map(({ member, reason, message }) => ({
      type: good.includes(reason) ? "Normal" : "Warning",
      reason,
      message: member ? `on ${member}: ${message}` : message,
    }));
}
