import type { RolloutStatus } from "@fleetward/shared/api/rollout";
import { advance, type Situation } from "./gates.ts";
import { choosePins } from "./pins.ts";
import { pruned, type RolloutRecord } from "./record.ts";
import { retarget, type Saved } from "./retarget.ts";
import { describeRollout } from "./rollout-status.ts";
import { assignStages, type Participant } from "./stages.ts";

export interface PlanInput extends Omit<Situation, "stages"> {
  record: RolloutRecord | undefined;
  source: Saved | undefined;
  undo: string | undefined;
  members: Omit<Participant, "runsTarget">[];
  /** Whether a revision would change nothing on a member. */
  runs: (member: string, revision: string) => boolean;
}

export interface Plan {
  /** To be stored before any pin is written. */
  record: RolloutRecord;
  /** The pins that change, by member. */
  pins: Map<string, string>;
  status: RolloutStatus;
  wakeAt: number | undefined;
}

/** One step of a rollout. Undefined until there is a revision to roll out. */
export function planRollout(input: PlanInput): Plan | undefined {
  const { spec, runs } = input;
  const members = input.members.map((member) => ({ ...member, runsTarget: false }));
  const situation = { ...input, stages: assignStages(spec, members) };
  const aimed = retarget(input.record, situation);
  if (!aimed) return undefined;
  for (const member of members)
    member.runsTarget = member.pin !== aimed.target && runs(member.name, aimed.target);
  // A rollout that is added to a placement in good health has nothing to send, and so nothing to gate.
  const inPlace = ({ picked, runsTarget, standing }: Participant): boolean =>
    !picked || (runsTarget && standing === "healthy");
  const adopted = !input.record && members.some(({ picked }) => picked) && members.every(inPlace);
  const passed = adopted ? situation.stages.map(({ name }) => name) : aimed.passed;
  const progress = advance({ ...aimed, passed }, situation);
  const record = pruned(progress.record, new Set(members.map(({ pin }) => pin)));
  return {
    record,
    pins: choosePins(record, members, situation),
    status: describeRollout(record, situation),
    wakeAt: progress.wakeAt,
  };
}
