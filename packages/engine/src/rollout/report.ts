import { approverName } from "@fleetward/shared/api/approvals";
import type { Problem } from "@fleetward/shared/api/conditions";
import { ANNOTATION, REASON } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import { describeStageApproval, type RolloutStatus } from "@fleetward/shared/api/rollout";
import type { Plan } from "./plan.ts";
import type { RolloutRecord } from "./record.ts";
import { undoTarget } from "./retarget.ts";
import { rolloutProblem } from "./rollout-status.ts";
import { contentOf } from "./value-log.ts";

/** How long a new leader lets a placement's status stand while it works out the current revision. */
export const START_MS = 10_000;

/** How far this leader has come with one rollout. No gate depends on it. */
export interface Progress {
  /** The last step that was stored and carried out. */
  plan?: Plan;
  /** Whether some step knew the hub's present content. */
  sawSource?: boolean;
  /** How many changes to members' values there have been, and how many of them `plan` covers. */
  edits: { seen: number; planned: number };
}

export interface RolloutReport {
  status: RolloutStatus | undefined;
  problems: Problem[];
}

interface ReportInput {
  progress: Progress | undefined;
  /** Why the last attempt at a step failed. */
  failure: string | undefined;
  /** The id of the hub's present content. Undefined while that is changing. */
  current: string | undefined;
  /** How long this replica has led. */
  ledMs: number;
}

/** The rollout's part of a placement's status. Undefined while a new leader has nothing to correct it with. */
export function reportRollout(
  { spec, status: shown, metadata }: Placement,
  { progress, failure, current, ledMs }: ReportInput,
): RolloutReport | undefined {
  if (!spec.rollout) return { status: undefined, problems: [] };
  const { plan, sawSource, edits } = progress ?? {};
  if (shown?.rollout && !sawSource && ledMs < START_MS) return undefined;
  const status = plan?.status ?? shown?.rollout;
  if (failure) {
    const message = `the hub cannot advance the rollout, and keeps trying: ${failure}`;
    return { status, problems: [{ reason: REASON.rolloutFailed, message }] };
  }
  const undo = metadata.annotations?.[ANNOTATION.undo];
  const isCurrent =
    plan &&
    contentOf(plan.record.source) === current &&
    edits?.planned === edits?.seen &&
    (!undo || undo === plan.record.undo);
  const problem = isCurrent
    ? rolloutProblem(plan.status)
    : { reason: REASON.rollingOut, message: "waiting for the placement's objects to settle into a revision" };
  return {
    status: status && { ...status, settling: !isCurrent || undefined },
    problems: problem ? [problem] : [],
  };
}

/** The approval or skip that a step has acted on, in words. */
export function approvalNews(before: RolloutRecord | undefined, { record }: Plan): string | undefined {
  const entry = record.history.find(({ id }) => id === record.target);
  const approval = entry?.approvals?.at(-1);
  if (!entry || !approval || record.noted === before?.noted) return undefined;
  return `${approverName(approval)} approved ${describeStageApproval(entry.revision, approval)}`;
}

/** What a step is the first to show, and deserves a Warning Event. */
export function warningsOf(before: RolloutRecord, { record, status }: Plan): Problem[] {
  const problem = rolloutProblem(status);
  const warnings = problem && !before.end && record.end?.cause ? [problem] : [];
  if (record.undo && record.undo !== before.undo && !undoTarget(record, record.undo)) {
    const message = `the annotation ${ANNOTATION.undo} names no stored revision, and is ignored; see \`fleetward rollout history\``;
    warnings.push({ reason: REASON.rolloutFailed, message });
  }
  return warnings;
}
