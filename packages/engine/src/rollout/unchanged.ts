// A stage that a revision does not change is neither approved nor soaked. This file keeps that from opening a way round either gate.
//
// A soak tests what the stage's own members run, so it is left out only if what they run has passed one before.
// An approval guards its stage and those after it, up to the next that has one. If nobody is asked, it stays owed: it is
// asked for before the revision changes a member in any of those stages, even after the rollout is complete.
import { IMPLICIT_STAGE, type RolloutStage } from "@fleetward/shared/api/rollout";
import { withOutcome, type RolloutRecord } from "./record.ts";
import type { Participant, Stage } from "./stages.ts";

function keepsWhatItRuns({ target }: RolloutRecord, { pin, runsTarget }: Participant): boolean {
  return pin === target || runsTarget;
}

/** The names of the stages that one approval opens: its own, and those after it that have none. */
function openedBy(stages: readonly RolloutStage[], name: string): string[] {
  const later = stages.slice(stages.findIndex((stage) => stage.name === name) + 1);
  const end = later.findIndex(({ approval }) => approval);
  // The members that no stage takes have none until the first of them comes.
  const names = later.slice(0, end < 0 ? undefined : end).map((stage) => stage.name);
  return [...new Set([name, ...names, ...(end < 0 ? [IMPLICIT_STAGE.remaining] : [])])];
}

export function owesApproval({ unasked = [] }: RolloutRecord, stage: string): boolean {
  return unasked.includes(stage);
}

/** The last good revision that a member of a stage may be given without an approval. */
export function goodFor({ lastApproved, lastGood }: RolloutRecord, stage: string): string | undefined {
  return lastApproved?.find((one) => one.stage === stage)?.revision ?? lastGood;
}

/** The record on entering a stage that nobody has approved. Undefined if it has to wait for that. */
export function enterUnapproved(
  record: RolloutRecord,
  stages: Stage[],
  { name, approval, members }: Stage,
): RolloutRecord | undefined {
  if (!approval && !owesApproval(record, name)) return record;
  if (!members.every((member) => keepsWhatItRuns(record, member))) return undefined;
  if (!approval) return record;
  // A stage without members may be there only for its approval. Before any good revision, a new member could be given nothing.
  if (members.length === 0 || record.lastGood === undefined) return undefined;
  const owed = openedBy(stages, name).filter((stage) => goodFor(record, stage) !== record.target);
  return { ...record, unasked: [...new Set([...(record.unasked ?? []), ...owed])] };
}

/** The record once a person has approved a stage. */
export function settleApproval(record: RolloutRecord, stages: Stage[], name: string): RolloutRecord {
  const opened = openedBy(stages, name);
  return { ...record, unasked: record.unasked?.filter((stage) => !opened.includes(stage)) };
}

/** The `lastApproved` of a record whose target becomes the good revision. */
export function approvedBefore(record: RolloutRecord): RolloutRecord["lastApproved"] {
  return record.unasked?.flatMap((stage) => {
    const revision = goodFor(record, stage);
    return revision === undefined ? [] : { stage, revision };
  });
}

/** Forgets what is owed for stages that are gone, or that the spec no longer puts behind an approval. */
export function dropLiftedGates(record: RolloutRecord, stages: Stage[]): RolloutRecord {
  const gated = new Set(stages.flatMap(({ name, approval }) => (approval ? openedBy(stages, name) : [])));
  return {
    ...record,
    unasked: record.unasked?.filter((stage) => gated.has(stage)),
    lastApproved: record.lastApproved?.filter(({ stage }) => gated.has(stage)),
  };
}

/**
 * Takes a rollout back to the stages that owe an approval and have gained a member that the target would change. A member
 * that has nothing yet is first given `goodFor` its stage, and judged against that.
 */
export function reopenOwed(record: RolloutRecord, stages: Stage[]): RolloutRecord {
  if (record.end && record.end.phase !== "Complete") return record;
  const isChanged = (member: Participant): boolean => !member.empty && !keepsWhatItRuns(record, member);
  const due = stages
    .filter(({ name, members }) => owesApproval(record, name) && members.some(isChanged))
    .map(({ name }) => name);
  if (due.length === 0) return record;
  const others = (names: string[]): string[] => names.filter((name) => !due.includes(name));
  return {
    ...record,
    history: withOutcome(record.history, record.target, "Progressing"),
    passed: others(record.end ? stages.map(({ name }) => name) : record.passed),
    unchanged: record.unchanged && others(record.unchanged),
    stage: due.includes(record.stage?.name ?? "") ? undefined : record.stage,
    end: undefined,
  };
}

function provenUnder({ proven }: RolloutRecord, revision: string): Set<string> {
  return new Set(proven?.find((one) => one.revision === revision)?.members);
}

/** Whether a healthy stage is passed as unchanged. To go without its soak, all that its members run must have had one. */
export function passesUnchanged(record: RolloutRecord, stage: Stage): boolean {
  if (stage.members.length === 0) return false;
  if (stage.soak === undefined && owesApproval(record, stage.name)) return true;
  const proven = provenUnder(record, record.target);
  return stage.members.every(({ name }) => proven.has(name));
}

/**
 * Notes whose objects have been through their stage, under the pin that they have and under the target. A pin alone does
 * not tell: a revision that cuts another's soak short changes nothing on the members that were soaking.
 */
export function noteProven(
  before: RolloutRecord | undefined,
  record: RolloutRecord,
  stages: Stage[],
): RolloutRecord {
  if (!before || record.end?.phase === "Complete") return { ...record, proven: undefined };
  const known = new Map(before.proven?.map(({ revision, members }) => [revision, new Set(members)]));
  const good = new Set([before.lastGood, ...(before.lastApproved ?? []).map(({ revision }) => revision)]);
  // A return to a good revision has to soak on the members that it changes.
  if (before.end?.phase !== "Complete") good.delete(before.target);
  const entries = stages.flatMap((stage) =>
    stage.members.flatMap(({ name, pin, health, runsTarget }) => {
      if (pin === undefined) return [];
      const hasPassed = pin === record.target && health === "healthy" && record.passed.includes(stage.name);
      if (!hasPassed && !good.has(pin) && !known.get(pin)?.has(name)) return [];
      return (runsTarget ? [pin, record.target] : [pin]).map((revision) => ({ revision, name }));
    }),
  );
  // That a member has a good revision shows in its pin.
  const telling = entries.filter(
    ({ revision }) => revision === record.target || revision !== record.lastGood,
  );
  const proven = [...Map.groupBy(telling, ({ revision }) => revision)].map(([revision, some]) => ({
    revision,
    members: some.map(({ name }) => name),
  }));
  return { ...record, proven };
}
