import { DEFAULT_TIMEOUT, type RolloutSpec } from "@fleetward/shared/api/rollout";
import { parseDuration, timestamp } from "@fleetward/shared/runtime/time";
import { nameMembers } from "../schedule/reasons.ts";
import { awaitsStandstill, standstillAmong } from "./held-still.ts";
import { acceptLoss, findLoss } from "./losses.ts";
import { approvalToken, previousGood, withApproval, withOutcome, type RolloutRecord } from "./record.ts";
import { budgetOf, type Participant, type Stage } from "./stages.ts";
import { approvedBefore, enterUnapproved, passesUnchanged, settleApproval } from "./unchanged.ts";

export interface Situation {
  spec: RolloutSpec;
  stages: Stage[];
  paused: boolean;
  /** The token that a person has approved. */
  approved: string | undefined;
  /** Who that was. Earlier releases did not record it. */
  approver?: string | undefined;
  now: number;
  /** When this leader's term began. No timeout counts the time before it. */
  termStart: number;
}

export interface Progress {
  record: RolloutRecord;
  /** When time alone will change something. */
  wakeAt?: number | undefined;
}

export function currentStage({ passed }: RolloutRecord, stages: Stage[]): Stage | undefined {
  return stages.find(({ name }) => !passed.includes(name));
}

/** The members that keep a stage from being healthy: its own, and any of an earlier stage that has since broken. */
export function laggards({ target }: RolloutRecord, stages: Stage[], stage: Stage): Participant[] {
  const earlier = stages.slice(0, stages.indexOf(stage)).flatMap(({ members }) => members);
  return [...earlier.filter(({ health }) => health !== "unreachable"), ...stage.members].filter(
    ({ pin, health }) => pin !== target || health !== "healthy",
  );
}

/** Says what the members that a stage waits for are waiting for themselves. */
export function describeDelay(record: RolloutRecord, stage: Stage, { spec, stages }: Situation): string {
  const { target } = record;
  const { held = [], behind = [] } = Object.groupBy(laggards(record, stages, stage), (member) =>
    awaitsStandstill(member, target) ? "held" : "behind",
  );
  const away = behind.filter(({ health }) => health === "unreachable");
  const present = behind.filter(({ health }) => health !== "unreachable");
  const updated = present.filter(({ pin }) => pin === target);
  const waiting = present.filter(({ pin }) => pin !== target);
  const { limit, unavailable } = budgetOf(spec, stages);
  const spent = `, as maxUnavailable (${limit}) is used up by ${nameMembers(unavailable)}`;
  return [
    updated.length > 0 && `not healthy: ${nameMembers(updated)}`,
    away.length > 0 && `unreachable: ${nameMembers(away)}`,
    waiting.length > 0 && `not updated: ${nameMembers(waiting)}${unavailable.length >= limit ? spent : ""}`,
    standstillAmong(held, target)?.message,
  ]
    .filter(Boolean)
    .join("; ");
}

/** Whether only unlocked members, and those that wait behind them, hold a stage up. An unlock ends by itself, so no timeout runs. */
function awaitsLock(behind: Participant[], target: string): boolean {
  return (
    behind.some(({ isUnlocked }) => isUnlocked) &&
    behind.every((member) => member.isUnlocked || member.pin !== target || awaitsStandstill(member, target))
  );
}

function finish(record: RolloutRecord, end: NonNullable<RolloutRecord["end"]>): RolloutRecord {
  const history = withOutcome(record.history, record.target, end.phase);
  const formerGood = previousGood(record);
  const good = end.phase === "Complete" && {
    formerGood,
    lastGood: record.target,
    lastApproved: approvedBefore(record),
    unproven: [],
  };
  return { ...record, ...good, history, stage: undefined, end };
}

function awaitHealth(record: RolloutRecord, stage: Stage, situation: Situation): Progress {
  const { spec, paused, now, termStart } = situation;
  const { name } = stage;
  if (paused || standstillAmong(laggards(record, situation.stages, stage), record.target))
    return { record: { ...record, stage: { name } } };
  const { clock: before, healthySince = now } = record.stage ?? {};
  const clock = before === undefined ? now : before + (now - healthySince);
  const timeout = spec.timeout ?? DEFAULT_TIMEOUT;
  const wakeAt = Math.max(clock, termStart) + (parseDuration(timeout) ?? 0);
  if (awaitsLock(laggards(record, situation.stages, stage), record.target))
    return { record: { ...record, stage: { name } } };
  const broken = laggards(record, situation.stages, stage).filter(
    ({ pin, hookFailed }) => hookFailed && pin === record.target,
  );
  if (now < wakeAt && broken.length === 0) return { record: { ...record, stage: { name, clock } }, wakeAt };
  const canReturn = spec.autoRollback && record.lastGood !== undefined && record.lastGood !== record.target;
  const delay = describeDelay(record, stage, situation);
  const cause =
    broken.length > 0
      ? `in stage ${name}, a hook failed on ${nameMembers(broken)}`
      : `stage ${name} was not healthy within ${timeout} (${delay})`;
  return { record: finish(record, { phase: canReturn ? "RolledBack" : "Failed", stage: name, cause }) };
}

/** While a stage lacks the members to prove the revision, no soak counts. The timeout runs only for members that still have the revision and are not healthy. */
function awaitMembers(record: RolloutRecord, stage: Stage | undefined, situation: Situation): Progress {
  if (!stage || record.stage?.name !== stage.name) return { record: { ...record, stage: undefined } };
  return laggards(record, situation.stages, stage).some(({ pin }) => pin === record.target)
    ? awaitHealth(record, stage, situation)
    : { record: { ...record, stage: { name: stage.name } } };
}

/** The record once a stage's approval, if it needs one, is given. Undefined until then. */
function admit(record: RolloutRecord, stage: Stage, situation: Situation): RolloutRecord | undefined {
  const { stages, approved, approver, now } = situation;
  const { name } = stage;
  if (approved !== approvalToken(record, name)) return enterUnapproved(record, stages, stage);
  const approval = { stage: name, by: approver, at: timestamp(now) };
  return withApproval(settleApproval(record, stages, name), approved, approval);
}

/** Takes a rollout through every gate that is open, and stops at the first that is not. */
export function advance(record: RolloutRecord, situation: Situation): Progress {
  const { stages, paused, approved, approver, now, termStart } = situation;
  if (record.end) return { record };
  const stage = currentStage(record, stages);
  // With no member, every stage would pass unproven, and the first members to come would get the revision at once.
  if (stages.every(({ members }) => members.length === 0) && record.target !== record.lastGood)
    return { record: { ...record, stage: record.stage && { name: record.stage.name } } };
  const loss = findLoss(record, stages);
  if (loss && approved === loss.token) {
    const skip = { stage: loss.stage, by: approver, at: timestamp(now), skip: true };
    return advance(withApproval(acceptLoss(record, stages, loss), approved, skip), situation);
  }
  if (loss) return awaitMembers(record, stage, situation);
  if (!stage) return { record: finish(record, { phase: "Complete" }) };
  const { name } = stage;
  if (record.stage?.name !== name) {
    const admitted = paused ? undefined : admit(record, stage, situation);
    return admitted
      ? advance({ ...admitted, stage: { name } }, situation)
      : { record: { ...record, stage: undefined } };
  }
  const behind = laggards(record, stages, stage);
  const soaking = record.stage.healthySince !== undefined;
  // A report that is merely late neither ends a soak nor starts it over.
  const isLate = ({ pin, unconfirmed, isUnsent }: Participant): boolean =>
    unconfirmed && !isUnsent && pin === record.target;
  if (soaking && behind.length > 0 && behind.every(isLate)) return { record };
  if (behind.length > 0) return awaitHealth(record, stage, situation);
  const passed = { ...record, passed: [...record.passed, name], stage: undefined };
  if (!soaking && passesUnchanged(record, stage)) {
    return paused
      ? { record: { ...record, stage: { name } } }
      : advance({ ...passed, unchanged: [...(record.unchanged ?? []), name] }, situation);
  }
  const { clock, healthySince = now } = record.stage;
  const wakeAt = healthySince + (parseDuration(stage.soak ?? "0s") ?? 0);
  if (now >= wakeAt && !paused) return advance(passed, situation);
  const stopped = soaking || clock === undefined ? clock : Math.max(clock, termStart);
  return {
    record: { ...record, stage: { name, clock: stopped, healthySince } },
    wakeAt: paused ? undefined : wakeAt,
  };
}
