// A move that the hub starts on its own judgement is a trial: the stand-in must stay healthy for a while before the old
// copy goes, and is called off if it fails.
import type { MoveCause } from "@fleetward/shared/api/scheduling";
import { SOAK_MS } from "../status/health-record.ts";
import type { Candidate, PickInput } from "./input.ts";

/** How much longer than its patience and its soak a stand-in may go on failing and recovering. */
const FLAPPING_MS = 600_000;
/** A Job or a custom resource can be Progressing for ever, so a stand-in that takes this long to start has failed. */
const STARTING_MS = 3_600_000;

export function isTrial(cause: MoveCause | "None" | undefined): boolean {
  return cause === "Unhealthy" || cause === "Return";
}

/** How long a stand-in may fail. */
function patience({ unhealthyForMs, returnAfterMs }: PickInput): number {
  return unhealthyForMs ?? returnAfterMs ?? 0;
}

/** A preferred member on which the work has failed can only show that it is well by running it. */
function soakOf(input: PickInput, { preferred, setback, bound }: Candidate): number {
  if (preferred && setback && bound?.standIn) return input.returnAfterMs ?? 0;
  return Math.min(patience(input), SOAK_MS);
}

/** When a member's work will have been healthy for long enough to count on. Undefined while it is not healthy. */
export function steadyTime(input: PickInput, member: Candidate): number | undefined {
  const since = member.reachable ? member.work?.healthySince : undefined;
  if (since === undefined) return undefined;
  // Such a time is from before the clock was set back.
  return since > input.now + SOAK_MS ? 0 : since + soakOf(input, member);
}

export function isSteady(input: PickInput, member: Candidate): boolean {
  return (steadyTime(input, member) ?? Infinity) <= input.now;
}

/** When a stand-in is given up on, unless it recovers first. */
export function callOffTime(input: PickInput, member: Candidate): number | undefined {
  const { bound, work, awaySince, boundAt = Infinity } = member;
  if (!bound?.standIn || isTrial(bound.replacedFor)) return undefined;
  if (!input.candidates.some((one) => isTrial(one.bound?.replacedFor))) return undefined;
  if (awaySince !== undefined) return awaySince + patience(input);
  const { failingSince, notHealthySince } = work ?? {};
  const latest = boundAt + soakOf(input, member) + FLAPPING_MS;
  const from =
    failingSince === undefined
      ? notHealthySince && notHealthySince + STARTING_MS
      : Math.min(failingSince, latest);
  return from && Math.max(input.countFrom, from + patience(input));
}

export function isCalledOff(input: PickInput, member: Candidate): boolean {
  if (member.bound?.replacedFor === "CalledOff") return true;
  return !member.frozenBy && (callOffTime(input, member) ?? Infinity) <= input.now;
}
