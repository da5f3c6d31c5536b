import {
  MAX_STAGE_APPROVALS,
  revisionEntry,
  type RevisionEntry,
  type StageApproval,
} from "@fleetward/shared/api/rollout";
import { digestJson } from "@fleetward/shared/data/digest";
import * as z from "zod";

export const REVISIONS_KEPT = 10;

const valueLog = z.object({
  /** The labels and variables that the placement's Overrides and weights have read. */
  keys: z.array(z.string()),
  /** By member, oldest first: its values from one revision number on. */
  members: z.record(
    z.string(),
    z.array(z.object({ from: z.number(), values: z.record(z.string(), z.string().nullable()) })),
  ),
});
export type ValueLog = z.infer<typeof valueLog>;

const trial = z.object({
  name: z.string(),
  /** How many members the stage needs to make up for one that leaves unproven. */
  size: z.number(),
  /** The members that were given the target, and were not healthy on it when last seen. */
  unproven: z.array(z.string()),
});
export type Trial = z.infer<typeof trial>;

/** All that a rollout must remember. Revisions are named by id, and times are in milliseconds. */
export const rolloutRecord = z.object({
  history: z.array(revisionEntry),
  /** What the hub's objects were when last seen. It differs from the target after an undo. */
  source: z.string(),
  target: z.string(),
  lastGood: z.string().optional(),
  /** The good revision before that one. */
  formerGood: z.string().optional(),
  /** Revisions that were sent out since the last good one. A rollback takes members off these. */
  unproven: z.array(z.string()),
  /** Tells this attempt from any other at the same revision. */
  attempt: z.string(),
  /** The last undo request that was dealt with. */
  undo: z.string().optional(),
  passed: z.array(z.string()),
  /** The stages that have had a member, under any revision. */
  staffed: z.array(z.string()).optional(),
  /** One for each stage that this attempt has entered. */
  trials: z.array(trial).optional(),
  /** The token of the last skip that let a stage go on without replicas. */
  waived: z.string().optional(),
  /** The stages that this attempt has passed without a soak, since it changed none of their members. */
  unchanged: z.array(z.string()).optional(),
  /** The stages whose approval this attempt has gone past without asking. The target may change no member of theirs. */
  unasked: z.array(z.string()).optional(),
  /** For each stage that `lastGood` was never approved for: the last good revision that was. */
  lastApproved: z.array(z.object({ stage: z.string(), revision: z.string() })).optional(),
  /** By revision, the members to which it gives only what has passed their stage. */
  proven: z.array(z.object({ revision: z.string(), members: z.array(z.string()) })).optional(),
  /** The token of the last approval or skip that the history has. */
  noted: z.string().optional(),
  values: valueLog.optional(),
  /** Members that have the shares of a revision other than their pin. Absent if every member has the source's. */
  headStarts: z.array(z.object({ member: z.string(), pin: z.string(), revision: z.string() })).optional(),
  /** The stage that has been entered and not yet passed. */
  stage: z
    .object({
      name: z.string(),
      /** When its timeout began, moved on by the time that it has spent healthy. Absent while it is stopped. */
      clock: z.number().optional(),
      healthySince: z.number().optional(),
    })
    .optional(),
  end: z
    .object({
      phase: z.enum(["Complete", "Failed", "RolledBack"]),
      stage: z.string().optional(),
      cause: z.string().optional(),
    })
    .optional(),
});
export type RolloutRecord = z.infer<typeof rolloutRecord>;

export function numberOf({ history }: RolloutRecord, id: string | undefined): number {
  return history.find((entry) => entry.id === id)?.revision ?? 0;
}

export function nextNumber(record: RolloutRecord | undefined): number {
  return (record?.history.at(-1)?.revision ?? 0) + 1;
}

/** What an undo returns to. Numbers do not tell, since a revision that rolls out again keeps its own. */
export function previousGood({ target, lastGood, formerGood }: RolloutRecord): string | undefined {
  return lastGood === target ? formerGood : lastGood;
}

export function approvalToken(record: RolloutRecord, stage: string): string {
  return `${numberOf(record, record.target)}.${stage}.${record.attempt}`;
}

export function nextAttempt(before: RolloutRecord | undefined, target: string, now: number): string {
  return digestJson([before?.attempt ?? "", target, now]).slice(0, 10);
}

export function withOutcome(
  history: RevisionEntry[],
  id: string,
  outcome: RevisionEntry["outcome"],
): RevisionEntry[] {
  return history.map((entry) => (entry.id === id ? { ...entry, outcome } : entry));
}

/** Adds an approval or a skip to the target's entry in the history, once. */
export function withApproval(record: RolloutRecord, token: string, approval: StageApproval): RolloutRecord {
  if (record.noted === token) return record;
  const history = record.history.map((entry) =>
    entry.id === record.target
      ? { ...entry, approvals: [...(entry.approvals ?? []), approval].slice(-MAX_STAGE_APPROVALS) }
      : entry,
  );
  return { ...record, history, noted: token };
}

/** Forgets the revisions that are neither recent nor in use. */
export function pruned(record: RolloutRecord, pinned: ReadonlySet<string | undefined>): RolloutRecord {
  const { history, unproven, source, target, lastGood, headStarts = [], lastApproved = [] } = record;
  const needed = new Set([
    source,
    target,
    lastGood,
    ...[...headStarts, ...lastApproved].map(({ revision }) => revision),
  ]);
  const inUse = (id: string): boolean => pinned.has(id) || needed.has(id);
  return {
    ...record,
    history: history.filter(({ id }, index) => index >= history.length - REVISIONS_KEPT || inUse(id)),
    unproven: unproven.filter(inUse),
  };
}
