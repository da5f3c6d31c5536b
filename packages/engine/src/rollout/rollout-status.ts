import { MAX_MESSAGE, type Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import type { RolloutPhase, RolloutStatus, StageStatus } from "@fleetward/shared/api/rollout";
import { truncate } from "@fleetward/shared/errors";
import { describeKey } from "@fleetward/shared/kube/object-key";
import { parseDuration, timestamp } from "@fleetward/shared/runtime/time";
import { nameMembers } from "../schedule/reasons.ts";
import { currentStage, describeDelay, laggards, type Situation } from "./gates.ts";
import { standstillAmong } from "./held-still.ts";
import { findLoss, type Loss } from "./losses.ts";
import { approvalToken, numberOf, previousGood, type RolloutRecord } from "./record.ts";
import type { Stage } from "./stages.ts";

type Headline = Pick<RolloutStatus, "phase" | "message" | "stage" | "approval" | "skip" | "waitsFor">;

function ended(record: RolloutRecord, { phase, stage, cause }: NonNullable<RolloutRecord["end"]>): Headline {
  const revision = `revision ${numberOf(record, record.target)}`;
  const undone = record.target === record.source ? "" : " by an undo, and stays until the source changes";
  const good = numberOf(record, record.lastGood);
  const messages = {
    Complete: `${revision} is rolled out${undone}`,
    Failed: `${revision} failed: ${cause}; correct the source${good > 0 ? ", or run `fleetward rollout undo`" : ""}`,
    RolledBack: `${revision} was rolled back to revision ${good}: ${cause}; correct the source`,
  };
  return { phase, stage, message: messages[phase] };
}

/** Completes "waits at stage X,", and says how to put that right. */
function describeLoss({ unproven, matchesNothing, idle }: Loss): string {
  if (idle) {
    const workloads = nameMembers(idle.map((key) => ({ name: describeKey(key) })));
    return `which runs no replica of ${workloads}; give one of its members a share, by a weight or an override's \`replicas\``;
  }
  if (matchesNothing)
    return "whose `clusters` matches no member of the fleet; correct it in spec.rollout.stages";
  const lost = nameMembers(unproven.map((name) => ({ name })));
  const cause = lost ? `lost ${lost} before the revision was healthy there` : "has lost all its members";
  return `which ${cause}; give the stage a member again, correct the source`;
}

function headline(record: RolloutRecord, situation: Situation): Headline {
  const { stages, paused } = situation;
  if (record.end) {
    const head = ended(record, record.end);
    const late = stages.flatMap(({ members }) => members).filter(({ pin }) => pin !== record.target);
    const held = head.phase === "Complete" && standstillAmong(late, record.target);
    return held ? { ...head, message: `${head.message}; ${held.message}`, waitsFor: held.reason } : head;
  }
  const revision = `revision ${numberOf(record, record.target)}`;
  const current = currentStage(record, stages);
  const loss = findLoss(record, stages);
  const hasMembers = stages.some(({ members }) => members.length > 0);
  if (loss && hasMembers && !(paused && current)) {
    const message = `${revision} waits at stage ${loss.stage}, ${describeLoss(loss)}, or run \`fleetward rollout skip\` to go on without that proof`;
    return { phase: "Progressing", stage: loss.stage, message, skip: loss.token };
  }
  if (!current || !hasMembers)
    return { phase: "Progressing", message: `${revision} is waiting for a member to be picked` };
  const stage = current.name;
  if (paused) {
    const message = `${revision} is paused at stage ${stage}; run \`fleetward rollout resume\``;
    return { phase: "Paused", stage, message };
  }
  if (!record.stage) {
    const why = current.approval ? "" : ", since nobody was asked at the unchanged stage before it";
    const message = `${revision} needs approval to enter stage ${stage}${why}; run \`fleetward approve\``;
    return { phase: "WaitingForApproval", stage, message, approval: approvalToken(record, stage) };
  }
  if (record.stage.healthySince !== undefined) {
    const until = timestamp(record.stage.healthySince + (parseDuration(current.soak ?? "0s") ?? 0));
    return { phase: "Soaking", stage, message: `${revision} is soaking in stage ${stage} until ${until}` };
  }
  const delay = describeDelay(record, current, situation);
  const waitsFor = standstillAmong(laggards(record, stages, current), record.target)?.reason;
  const message = `${revision} is rolling out to stage ${stage} (${delay})`;
  return { phase: "Progressing", stage, message, ...(waitsFor && { waitsFor }) };
}

function stageStatus(record: RolloutRecord, { name, members }: Stage, head: Headline): StageStatus {
  const updated = members.filter(({ pin }) => pin === record.target);
  const passed =
    head.phase === "Complete" || (record.passed.includes(name) && !(head.skip && head.stage === name));
  const ending = head.phase === "RolledBack" ? "RolledBack" : "Complete";
  const done = record.unchanged?.includes(name) ? "Unchanged" : ending;
  const open = name === head.stage ? head.phase : "Pending";
  return {
    name,
    members: members.length,
    updated: updated.length,
    healthy: updated.filter(({ health }) => health === "healthy").length,
    state: passed ? done : open,
  };
}

export function describeRollout(record: RolloutRecord, situation: Situation): RolloutStatus {
  const { stages } = situation;
  const head = headline(record, situation);
  const away = stages.flatMap(({ members }) => members).filter(({ health }) => health === "unreachable");
  const note = `unreachable: ${nameMembers(away)}`;
  const states = stages.map((stage) => stageStatus(record, stage, head));
  const unchanged = states.filter(({ state }) => state === "Unchanged").map(({ name }) => name);
  const message = [
    head.message,
    away.length > 0 && !head.message.includes(note) && note,
    unchanged.length > 0 && `unchanged stages: ${unchanged.join(", ")}`,
  ]
    .filter(Boolean)
    .join("; ");
  return {
    ...head,
    message: truncate(message, MAX_MESSAGE),
    revision: numberOf(record, record.target),
    previous: numberOf(record, previousGood(record)) || undefined,
    undo: record.undo,
    stages: states,
    history: record.history,
  };
}

const REASONS: Record<RolloutPhase, string> = {
  Progressing: REASON.rollingOut,
  Soaking: REASON.rollingOut,
  WaitingForApproval: REASON.waitingForApproval,
  Paused: REASON.rolloutPaused,
  Failed: REASON.rolloutFailed,
  RolledBack: REASON.rolledBack,
  Complete: REASON.rollingOut,
};

/** What keeps the placement from being Ready. A member that was held can lag behind a complete rollout. */
export function rolloutProblem({
  phase,
  message,
  revision,
  stages,
  waitsFor,
}: RolloutStatus): Problem | undefined {
  if (waitsFor) return { reason: waitsFor, message };
  if (phase !== "Complete") return { reason: REASONS[phase], message };
  if (stages.every(({ members, updated }) => updated === members)) return undefined;
  return { reason: REASONS[phase], message: `some members have yet to get revision ${revision}` };
}
