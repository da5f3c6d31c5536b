import type { RolloutStatus } from "@fleetward/shared/api/rollout";
import type { MemberValues } from "../render/member-values.ts";
import { advance, type Situation } from "./gates.ts";
import { noteHeadStarts } from "./head-starts.ts";
import { noteStages, noteTrials } from "./losses.ts";
import { choosePins } from "./pins.ts";
import { pruned, type RolloutRecord } from "./record.ts";
import { retarget, type Saved } from "./retarget.ts";
import { describeRollout } from "./rollout-status.ts";
import { assignStages, type FleetMember, type Participant } from "./stages.ts";
import { dropLiftedGates, noteProven, reopenOwed } from "./unchanged.ts";
import { identify, logValues, valuesIn, type LiveValues } from "./value-log.ts";

export interface PlanInput extends Omit<Situation, "stages"> {
  record: RolloutRecord | undefined;
  /** The hub's objects and Overrides as stored content, if they are known. */
  source: Saved | undefined;
  live: LiveValues;
  undo: string | undefined;
  members: Omit<Participant, "runsTarget">[];
  /** Every MemberCluster, whether or not it has joined or the placement picks it. */
  fleet: readonly FleetMember[];
  /** Whether a revision would change nothing on a member, were its shares to stay. */
  runs: (member: string, revision: string, values: MemberValues) => boolean;
  /** Whether a record's target would give a member another weight or pin. Undefined while that is not known. */
  changesBasis: (member: string, record: RolloutRecord) => boolean | undefined;
  /** Whether a revision divides a workload. A share outlasts its workload, and the division itself. */
  divides: (revision: string, object: string) => boolean;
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
  const { spec, runs, live } = input;
  const members = input.members.map((member): Participant => ({ ...member, runsTarget: false }));
  const situation = { ...input, stages: assignStages(spec, members, input.fleet) };
  const source = input.source && identify(input.record, input.source, live);
  const next = retarget(input.record, { ...situation, source });
  if (!next) return undefined;
  const aimed = {
    ...noteStages(next, situation.stages),
    values: logValues(input.record, next, live),
    headStarts: noteHeadStarts(input.record, next, members),
  };
  for (const member of members) {
    member.shares &&= Object.fromEntries(
      Object.entries(member.shares).filter(([object]) => input.divides(aimed.target, object)),
    );
    if (member.pin === aimed.target) continue;
    const changesBasis = input.changesBasis(member.name, aimed);
    member.keepsObjects = runs(member.name, aimed.target, valuesIn(aimed, member.name, aimed.target));
    member.runsTarget = member.keepsObjects && changesBasis === false;
    member.awaitsShares = changesBasis === true;
  }
  // A rollout that is added to a placement in good health has nothing to send, and so nothing to gate.
  const inPlace = ({ picked, runsTarget, health }: Participant): boolean =>
    !picked || (runsTarget && health === "healthy");
  const adopted = !input.record && members.some(({ picked }) => picked) && members.every(inPlace);
  const passed = adopted ? situation.stages.map(({ name }) => name) : aimed.passed;
  const { stages } = situation;
  const reopened = reopenOwed(dropLiftedGates({ ...aimed, passed }, stages), stages);
  const progress = advance(noteProven(input.record, reopened, stages), situation);
  // Noted again for the stages that this step has passed.
  const record = pruned(
    noteProven(input.record, progress.record, stages),
    new Set(members.map(({ pin }) => pin)),
  );
  const pins = choosePins(record, members, situation);
  const trials = noteTrials(record, situation.stages, pins);
  const stored = { ...record, trials, headStarts: noteHeadStarts(aimed, record, members) };
  return { record: stored, pins, status: describeRollout(record, situation), wakeAt: progress.wakeAt };
}
