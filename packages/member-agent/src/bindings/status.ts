import type { AppliedBinding, AppliedBindingStatus } from "@fleetward/shared/api/applied-binding";
import {
  bindingProblems,
  describeProblem,
  isOnItsWay,
  type Finding,
  type Problem,
} from "@fleetward/shared/api/conditions";
import { CONDITION, MANAGER, REASON } from "@fleetward/shared/api/names";
import type { StatusPart } from "@fleetward/shared/api/status-writer";
import type { Summary } from "./outcomes.ts";
import type { Binding } from "./state.ts";
import { summaryOf } from "./unlock.ts";

type State = Omit<Finding, "type">;

function fromProblem(problem: Problem): State {
  return { holds: false, reason: problem.reason, message: describeProblem(problem) };
}

function appliedState(
  { withdrawal, digest }: Binding,
  { problems: [problem], pending, waiting }: Summary,
): State {
  if (problem) return fromProblem(problem);
  if (waiting) return { holds: false, reason: REASON.waiting, message: waiting };
  if (withdrawal)
    return { holds: false, reason: REASON.withdrawing, message: "the objects are being removed" };
  if (pending > 0 || digest === "")
    return { holds: false, reason: REASON.pending, message: "objects are being applied" };
  return { holds: true, reason: REASON.applied, message: "every object is applied" };
}

function healthyState({ unhealthy: [problem], healthy, objects }: Summary): State {
  if (problem) return fromProblem(problem);
  if (healthy < objects)
    return { holds: false, reason: REASON.pending, message: "not every object is applied" };
  return { holds: true, reason: REASON.healthy, message: "every object is healthy" };
}

function orphanedState({ orphaned }: Binding): State {
  if (orphaned) return { holds: true, reason: REASON.orphaned, message: orphaned };
  return { holds: false, reason: REASON.scheduled, message: "the hub knows this placement" };
}

function copyState({ copyProblem }: Binding): State {
  if (copyProblem) return { holds: true, reason: REASON.copyFailed, message: copyProblem };
  return { holds: false, reason: REASON.noFailure, message: "nothing keeps the copy from being stored" };
}

export function statusOf(
  binding: Binding,
  before: AppliedBindingStatus | undefined,
): StatusPart<AppliedBindingStatus> {
  const summary = summaryOf(binding);
  const { objects, applied, healthy } = summary;
  const state = appliedState(binding, summary);
  return {
    manager: MANAGER.member,
    fields: {
      appliedDigest: (state.holds && binding.digest) || before?.appliedDigest,
      objects,
      applied,
      healthy,
      inventory: objects > 0 ? binding.outcomes.inventory() : undefined,
      problems: bindingProblems(summary.problems, summary.unhealthy),
    },
    findings: [
      { type: CONDITION.applied, ...state },
      { type: CONDITION.healthy, ...healthyState(summary) },
      { type: CONDITION.orphaned, ...orphanedState(binding) },
      { type: CONDITION.copyFailed, ...copyState(binding) },
    ],
  };
}

/** Whether a record has no status yet, and its first would only say that the objects are on their way. */
export function isStarting(binding: Binding, record: AppliedBinding | undefined): boolean {
  if (!record || record.status || binding.orphaned || binding.copyProblem) return false;
  const summary = summaryOf(binding);
  const open = [appliedState(binding, summary), healthyState(summary)].filter(({ holds }) => !holds);
  return open.length > 0 && open.every(({ reason }) => isOnItsWay(reason));
}
