import { currentStage, type Situation } from "./gates.ts";
import { findLoss } from "./losses.ts";
import type { RolloutRecord } from "./record.ts";
import { budgetOf, stageNameOf, type Participant, type Stage } from "./stages.ts";
import { goodFor, owesApproval } from "./unchanged.ts";

function entered(record: RolloutRecord, stages: Stage[]): Stage[] {
  if (record.end) return record.end.phase === "Complete" ? stages : [];
  const stage = currentStage(record, stages);
  const count = stage ? stages.indexOf(stage) + (record.stage?.name === stage.name ? 1 : 0) : stages.length;
  return stages.slice(0, count);
}

/** The members that the target is allowed to change. */
function admitted(record: RolloutRecord, stages: Stage[]): Set<Participant> {
  const open = entered(record, stages).filter(({ name }) => !owesApproval(record, name));
  return new Set(open.flatMap(({ members }) => members));
}

/** The pins that are to change now, by member. */
export function choosePins(
  record: RolloutRecord,
  members: Participant[],
  { spec, stages, paused }: Situation,
): Map<string, string> {
  const { target, lastGood, unproven, end } = record;
  const pins = new Map<string, string>();
  const open = admitted(record, stages);
  const picked = stages.flatMap((stage) => stage.members);
  const stopped = paused || findLoss(record, stages) !== undefined;
  const goodOn = (member: Participant): string | undefined => goodFor(record, stageNameOf(spec, member));
  for (const member of picked.filter(({ empty, standstill }) => empty && !standstill)) {
    // While a rollout is stopped, a new member gets the target only if there is nothing else to give it.
    const first = open.has(member) && !(stopped && lastGood !== undefined) ? target : goodOn(member);
    if (first !== undefined) pins.set(member.name, first);
  }
  if (end?.phase === "RolledBack" && lastGood !== undefined) {
    for (const member of members)
      if (member.pin !== undefined && unproven.includes(member.pin))
        pins.set(member.name, goodOn(member) ?? lastGood);
  }
  if (stopped || (end && end.phase !== "Complete")) return pins;

  const { limit, unavailable } = budgetOf(spec, stages);
  const starting = picked.filter(({ name, health }) => pins.has(name) && health !== "unreachable");
  let room = limit - unavailable.length - starting.length;
  for (const member of picked) {
    const { name, pin, empty, health, unconfirmed, runsTarget } = member;
    // A pin that waited would be sent when the standstill ends, even if the revision had failed by then.
    if (pin === target || empty || (member.standstill && !runsTarget)) continue;
    const broken = health === "unhealthy" && !unconfirmed;
    if (runsTarget || (open.has(member) && (broken || (health === "healthy" && room-- > 0))))
      pins.set(name, target);
  }
  return pins;
}
