import { timestamp } from "@fleetward/shared/runtime/time";
import { nextAttempt, nextNumber, withOutcome, type RolloutRecord } from "./record.ts";
import type { Stage } from "./stages.ts";

export interface Saved {
  id: string;
  objects: number;
}

export interface Requests {
  /** The hub's objects as a stored revision, if they are known. */
  source: Saved | undefined;
  undo: string | undefined;
  stages: Stage[];
  now: number;
}

/** The id of the stored revision that an undo request names. */
export function undoTarget({ history }: RolloutRecord, request: string): string | undefined {
  const [, number] = /^(\d+)@/.exec(request) ?? [];
  return history.find(({ revision }) => revision === Number(number))?.id;
}

function begin(record: RolloutRecord, target: string, { stages, now }: Requests): RolloutRecord {
  if (target === record.target && (record.end?.phase ?? "Complete") === "Complete") return record;
  const history = record.end ? record.history : withOutcome(record.history, record.target, "Superseded");
  const returning = target === record.lastGood;
  // A stage that never left the good revision has already passed its gates with it.
  const unmoved = stages.filter(({ members }) => members.every(({ pin, empty }) => empty || pin === target));
  return {
    ...record,
    history: withOutcome(history, target, "Progressing"),
    target,
    unproven: returning ? record.unproven : [...new Set([...record.unproven, target])],
    attempt: nextAttempt(record, target, now),
    passed: returning ? unmoved.map(({ name }) => name) : [],
    unchanged: undefined,
    unasked: returning ? record.lastApproved?.map(({ stage }) => stage) : undefined,
    trials: undefined,
    stage: undefined,
    end: undefined,
  };
}

function withSource(record: RolloutRecord | undefined, source: Saved, requests: Requests): RolloutRecord {
  const { id, objects } = source;
  const { undo, now } = requests;
  const revision = nextNumber(record);
  const entry = { revision, id, created: timestamp(now), objects, outcome: "Progressing" as const };
  if (!record) {
    // An undo that is older than the record is about some other history.
    const attempt = nextAttempt(undefined, id, now);
    return { history: [entry], source: id, target: id, unproven: [id], attempt, undo, passed: [] };
  }
  if (record.source === id) return record;
  const known = record.history.some((item) => item.id === id);
  const history = known ? record.history : [...record.history, entry];
  return begin({ ...record, history, source: id }, id, requests);
}

/** Decides which revision is to roll out. Undefined until there is one. */
export function retarget(before: RolloutRecord | undefined, requests: Requests): RolloutRecord | undefined {
  const { source, undo } = requests;
  // An undo waits until the source is known. An edit from just before it would otherwise seem to come after, and cancel it.
  if (!source) return before;
  const record = withSource(before, source, requests);
  if (undo === undefined || undo === record.undo) return record;
  const target = undoTarget(record, undo);
  return target ? begin({ ...record, undo }, target, requests) : { ...record, undo };
}
