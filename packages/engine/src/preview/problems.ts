import type { Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import type { Plan } from "./plan.ts";

const FAILURES = new Set<string>([
  REASON.overrideFailed,
  REASON.invalidEnvelope,
  REASON.packIncomplete,
  REASON.chartFailed,
  REASON.overrideMissing,
  REASON.overridesUnavailable,
  REASON.overLimit,
]);

/** Whether a problem leaves members on a last good version, which a preview cannot know. */
export function isFailure({ reason }: Problem): boolean {
  return FAILURES.has(reason);
}

export function problemsOf(plan: Plan | undefined, member: string): Problem[] {
  const rendering = plan?.renderings.get(member);
  if (!plan || !rendering) return [];
  const { holds, selection, division } = plan;
  return [...holds, ...selection.problems(), ...rendering.problems(), ...(division?.problems ?? [])];
}
