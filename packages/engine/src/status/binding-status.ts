import {
  bindingProblems,
  findCondition,
  firstProblems,
  MAX_MESSAGE,
  MAX_PROBLEMS,
  type Finding,
  type Problem,
} from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import type { BindingStatus, ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { isStandstill } from "@fleetward/shared/api/standstill";
import { counted } from "@fleetward/shared/data/plural";
import { truncate } from "@fleetward/shared/errors";
import type { Report } from "@fleetward/shared/link/protocol";
import { timestamp } from "@fleetward/shared/runtime/time";
import type { DeliveryState } from "../removal/delivery-state.ts";
import { findingFrom, unlessEmpty } from "./findings.ts";
import { healthRecord } from "./health-record.ts";
import { rendererPart } from "./rendering-status.ts";
import { withUnlockCondition } from "./unlock-status.ts";
import type { BindingPart as Part } from "./whole-status.ts";

/** How long a connected member may take to report before its binding says that it has not. */
const REPORT_MS = 30_000;

function waiting(reason: string, message: string): [Finding, Finding] {
  return [
    { type: CONDITION.applied, holds: false, reason, message },
    { type: CONDITION.healthy, holds: undefined, reason, message },
  ];
}

/** Why a member's health is unknown, and until when it was known. */
interface Silence {
  reason: string;
  message: string;
  since: number;
}

function lastReported(last: BindingStatus | undefined): Part["fields"] {
  const { appliedDigest, applied, healthy, failed, replicas, problems, warnings, notes, lastHeard } =
    last ?? {};
  const unlocks = last?.unlocks;
  return { appliedDigest, applied, healthy, failed, replicas, problems, warnings, notes, unlocks, lastHeard };
}

function unreachable(member: string): Omit<Silence, "since"> {
  return {
    reason: REASON.memberUnreachable,
    message: `${member} is unreachable, and catches up when it returns; see \`fleetward member list\``,
  };
}

/** The member's part of the status when it has not heard of the latest change. What it last said stays. */
function unheardPart(last: BindingStatus | undefined, member: string, connected: boolean): Part {
  const { reason, message } = connected
    ? { reason: REASON.pending, message: `waiting for ${member} to report` }
    : unreachable(member);
  return { fields: lastReported(last), findings: waiting(reason, message) };
}

/** The member's part of the status as it is stored. Undefined if there is none. */
function storedPart(binding: ResourceBinding): Part | undefined {
  const applied = findCondition(binding, CONDITION.applied);
  if (!applied) return undefined;
  const { type, status, reason = REASON.pending, message = "" } = applied;
  return {
    fields: lastReported(binding.status),
    findings: [{ type, holds: status === "True", reason, message }],
  };
}

/** Turns a member's part of the status into a record of its last report: the counts stay, dated, and its health is Unknown. */
function silenced(part: Part, { reason, message, since }: Silence, last: BindingStatus | undefined): Part {
  const lastHeard = part.fields.applied === undefined ? undefined : (last?.lastHeard ?? timestamp(since));
  return {
    ...part,
    fields: { ...part.fields, lastHeard },
    findings: [
      ...part.findings.filter(({ type }) => type !== CONDITION.healthy),
      { type: CONDITION.healthy, holds: undefined, reason, message },
    ],
  };
}

function healthOf({ objects, applied, healthy, unhealthy }: Report): Finding {
  return findingFrom(CONDITION.healthy, firstProblems(unhealthy), applied - healthy, {
    reason: REASON.healthy,
    message: `${counted(objects, "object")} healthy`,
  });
}

/** The member's part of the status. `desired` is undefined while the binding is being withdrawn. */
export function memberPart(
  report: Report,
  desired: string | undefined,
  last: BindingStatus | undefined,
): Part {
  const { objects, applied, healthy, failed } = report;
  const caughtUp = report.digest === desired && report.pending === 0;
  const complete = caughtUp && failed === 0;
  const all = counted(objects, "object");
  const isCurrent = desired === undefined || report.digest === desired;
  // A hook that failed under an earlier revision must not fail the rollout of this one.
  const problems = report.problems.filter(({ reason }) => isCurrent || reason !== REASON.hookFailed);
  const turn = isCurrent && failed === 0 && report.waiting;
  const causes = turn ? [{ reason: REASON.waiting, message: turn }] : problems;
  const failure = findingFrom(CONDITION.applied, firstProblems(causes), failed, {
    reason: REASON.applied,
    message: `${all} applied`,
  });
  const health = healthOf(report);
  const [notApplied, unknownHealth] =
    desired === undefined
      ? waiting(REASON.withdrawing, "objects are being removed")
      : waiting(REASON.pending, `${applied} of ${objects} objects are applied`);
  return {
    fields: {
      appliedDigest: complete ? desired : last?.appliedDigest,
      applied,
      healthy,
      failed,
      replicas: report.replicas,
      problems: bindingProblems(causes, report.unhealthy),
      warnings: unlessEmpty(firstProblems(report.warnings ?? [])),
      notes: unlessEmpty(firstProblems(report.notes)),
      unlocks: report.unlocks,
      lastHeard: undefined,
    },
    findings: [
      complete || !failure.holds ? failure : notApplied,
      complete || (caughtUp && !health.holds) ? health : unknownHealth,
    ],
  };
}

/** Whoever has carried a fix from an unlocked member to the hub must learn that the member does not have it. */
function besideUnlock({ reason, message }: Problem, report: Report | undefined): Problem {
  const isAtRisk = isStandstill(reason) && report?.unlocks?.[0]?.phase === "Unlocked";
  const risk = isAtRisk
    ? "; if the unlock ends first, the member returns to the version that it had before"
    : "";
  return { reason, message: truncate(message + risk, MAX_MESSAGE) };
}

/** The member's part of the status while the hub holds back a change or the withdrawal. */
function waitingPart(why: Problem, report: Report | undefined, last: BindingStatus | undefined): Part {
  const fields = report ? memberPart(report, undefined, last).fields : lastReported(last);
  const others = report ? (fields.problems ?? []) : [];
  const cause = besideUnlock(why, report);
  const [applied, unknownHealth] = waiting(cause.reason, cause.message);
  // A standstill can last for days, and must not hide how the version that runs is doing.
  const isKnown = report && report.objects > 0 && report.pending + report.failed === 0;
  return {
    fields: { ...fields, problems: [cause, ...others].slice(0, MAX_PROBLEMS) },
    findings: [applied, isKnown && isStandstill(cause.reason) ? healthOf(report) : unknownHealth],
  };
}

interface Circumstances {
  /** How long content must stay healthy to count as not to blame for a later failure. */
  provesInMs?: number;
  reachable: boolean;
  /** Until when an earlier leader heard from the members. */
  attendedUntil: number;
  now: number;
}

/** Why the member's health is unknown, if it is. A number is the milliseconds that the member has left to report. */
function silenceOf(
  { member, link, report, isHeard, heardUntil, openedAt }: DeliveryState,
  { reachable, attendedUntil, now }: Circumstances,
): Silence | number | undefined {
  if (isHeard) return undefined;
  const since = heardUntil ?? attendedUntil;
  if (!reachable) return { ...unreachable(member), since };
  if (report?.watchProblem !== undefined)
    return { reason: REASON.watchFailed, message: report.watchProblem, since };
  if (!link) return undefined;
  if (now < openedAt + REPORT_MS) return openedAt + REPORT_MS - now;
  const message = `${member} is connected, but has not reported on these objects`;
  return { reason: REASON.awaitingReport, message, since };
}

/** The member's part of a binding's status. Undefined when there is no news. */
function newsOf(
  { report, target, member, isOpen, withdrawing, waitsFor }: DeliveryState,
  { spec, status }: ResourceBinding,
): Part | undefined {
  if (waitsFor) return waitingPart(waitsFor, report, status);
  if (spec.withdraw) return report && withdrawing ? memberPart(report, undefined, status) : undefined;
  if (!target) return undefined;
  // A member that stays on its last good version goes on reporting on that.
  if (report) return memberPart(report, target.blocked ? report.digest : target.digest, status);
  return status?.desiredDigest === target.digest ? undefined : unheardPart(status, member, isOpen);
}

/** The parts of a binding's status that there is news of, and when time alone will change them. */
export function bindingStatus(
  delivery: DeliveryState,
  binding: ResourceBinding,
  circumstances: Circumstances,
): { parts: Part[]; recheckMs: number | undefined } {
  const { target } = delivery;
  const found = silenceOf(delivery, circumstances);
  const [silence, recheckMs] = typeof found === "number" ? [undefined, found] : [found, undefined];
  const news = newsOf(delivery, binding) ?? (silence && storedPart(binding));
  const { now, provesInMs } = circumstances;
  const record = healthRecord(delivery, binding.status, now, provesInMs);
  const said = news && { ...news, fields: { ...news.fields, ...record } };
  const parts = [
    said && withUnlockCondition(silence ? silenced(said, silence, binding.status) : said),
    target && !binding.spec.withdraw ? rendererPart(delivery, target, binding) : undefined,
  ];
  return {
    parts: parts.filter((part) => part !== undefined),
    recheckMs: record.proving ? record.proving.until - now : recheckMs,
  };
}
