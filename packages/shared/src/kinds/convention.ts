import { REASON } from "../api/names.ts";
import { isRecord, numberAt, recordAt, recordsAt, stringAt, valueAt, type JsonRecord } from "../data/json.ts";
import type { KubeObject } from "../kube/resource.ts";
import { explained, UNSEEN } from "./conditions.ts";
import { failing, progressing, type HealthVerdict } from "./verdict.ts";
import { mentions, toneOf, wordsOf, type Tone } from "./wording.ts";

/** The most fields, items or conditions that are read in one place, and the most parts at each level. */
const MAX_ITEMS = 100;
const MAX_PARTS = 50;
/** The conditions that sum an object up, by rank. */
const SUMMARIES = ["ready", "available", "healthy"];
/** Conditions that count when False, even though the summary is True. */
const ESSENTIAL = /^(healthy|synced|reconciled|accepted|programmed|resolvedrefs)$/i;
/** Conditions that are False in normal life, as between two runs. */
const ACTIVITY = /^(active|running|complete|completed|found|stable)$/;
const DELIBERATE =
  /^(disabled|paused|suspended|stopped|skipped|idle|required|requested|needed|enabled|configured)$/;
const STATE_FIELD = /^(phase|state|status|health|result)$/;
/** Fields about another time than the present. */
const NOT_PRESENT = /^(history|previous|prev|last|desired|target|deprecated)$/;
/** Bad in a state, though harmless in a name such as `ScaleDown`. */
const BAD_STATE =
  /^(red|yellow|down)$|\bwarn(ing)?$|\bout of\b|\bnot (?!applicable|enabled|needed|requested|required)/;
/** Such as `1/3`. */
const FRACTION = /^(\d{1,9})\/(\d{1,9})$/;
const OUTCOME_FIELDS = ["pass", "passed", "success", "succeeded"];
const ERROR_FIELDS = ["error", "errors", "errorMessage", "failureMessage", "failureReason"];

interface State {
  path: string;
  value: string;
  tone: Tone | undefined;
  parent: JsonRecord;
}

/** What says that an object is well: its summary condition, or failing that only its state. */
type Assurance = "summary" | "state" | undefined;

function statusOf({ status }: JsonRecord): string {
  return typeof status === "string" || typeof status === "boolean" ? String(status).toLowerCase() : "unknown";
}

function summaryOf(conditions: readonly JsonRecord[]): JsonRecord | undefined {
  return SUMMARIES.values()
    .map((name) => conditions.find(({ type }) => stringAt(type)?.toLowerCase() === name))
    .find(Boolean);
}

function conditionsOf(parent: unknown): JsonRecord[] {
  const all = recordsAt(parent, "conditions").filter(({ type }) => typeof type === "string");
  const timeOf = (condition: JsonRecord | undefined): number =>
    Date.parse(stringAt(condition, "lastTransitionTime") ?? "") || 0;
  const byTime = all.slice(-MAX_ITEMS).toSorted((a, b) => timeOf(a) - timeOf(b));
  const latest = [...new Map(byTime.map((condition) => [condition.type, condition])).values()];
  if (latest.length === byTime.length) return all.slice(-MAX_ITEMS);
  // A list that repeats a type is a log, in which becoming ready ends all that came before.
  const summary = summaryOf(latest);
  if (!summary || statusOf(summary) !== "true") return latest;
  return latest.filter((condition) => byTime.indexOf(condition) >= byTime.indexOf(summary));
}

/** Once the summary or the state says that an object is well, another condition counts only if it clearly says otherwise. */
function judgeCondition(
  condition: JsonRecord,
  isSummary: boolean,
  assurance: Assurance,
): HealthVerdict | undefined {
  const { reason, severity } = condition;
  const [type, status] = [String(condition.type), statusOf(condition)];
  const [tone, why] = [toneOf(type), toneOf(reason)];
  if (status === "true") {
    if (type === "Reconciling") return progressing(explained("it is being reconciled", condition));
    if (type === "Stalled" || type === "Degraded")
      return failing(explained(`it is ${type.toLowerCase()}`, condition));
    if (tone !== "bad" || severity === "Info") return undefined;
    return (why === "busy" ? progressing : failing)(explained(`its condition ${type} is True`, condition));
  }
  const isStarting = why === "busy" || (status === "unknown" && why !== "bad");
  if (isSummary) return (isStarting ? progressing : failing)(explained(`it is not ${type}`, condition));
  if (tone === "bad" || severity === "Info" || (why !== "bad" && mentions(reason, DELIBERATE)))
    return undefined;
  const hasFailed = assurance ? why === "bad" && mentions(reason, /^(fail|err|exceeded)/) : why === "bad";
  if (!assurance && why !== "bad" && /^Completed?$/.test(type))
    return progressing(explained("it has not completed", condition));
  const isExpected =
    assurance === "summary" ? ESSENTIAL.test(type) : tone === "good" && !mentions(type, ACTIVITY);
  const isAwaited = isExpected && (status === "false" || !assurance);
  if (!hasFailed && !isAwaited) return undefined;
  const summary = `its condition ${type} is ${status === "false" ? "False" : "Unknown"}`;
  return (isStarting ? progressing : failing)(explained(summary, condition));
}

function assuranceOf(summary: JsonRecord | undefined, hasGoodState: boolean): Assurance {
  if (summary) return statusOf(summary) === "true" ? "summary" : undefined;
  return hasGoodState ? "state" : undefined;
}

function judgeConditions(parent: unknown, hasGoodState: boolean): (HealthVerdict | undefined)[] {
  const conditions = conditionsOf(parent);
  const summary = summaryOf(conditions);
  const assurance = assuranceOf(summary, hasGoodState);
  // The summary comes first, since it has the best message. While it is not True, it alone says what is awaited.
  const others = conditions.filter(
    (other) =>
      other !== summary &&
      (assurance || !summary || statusOf(other) === "true" || toneOf(other.reason) === "bad"),
  );
  return [
    summary && judgeCondition(summary, true, assurance),
    ...others.map((other) => judgeCondition(other, false, assurance)),
  ];
}

function presentFields(parent: JsonRecord): [string, unknown][] {
  return Object.entries(parent)
    .slice(0, MAX_ITEMS)
    .filter(([key]) => !key.startsWith("condition") && !mentions(key, NOT_PRESENT));
}

function statesIn(parent: JsonRecord, path: string): State[] {
  return Object.entries(parent)
    .slice(0, MAX_ITEMS)
    .flatMap(([key, value]) => {
      const words = wordsOf(key);
      // The last operation is the present one, when nothing else has happened since.
      const isPast = words.some((word) => word !== "last" && NOT_PRESENT.test(word));
      if (typeof value !== "string" || isPast) return [];
      const tone = toneOfState(words, value);
      return tone === null ? [] : [{ path: `${path}.${key}`, value, tone, parent }];
    });
}

/** Null for a field that holds no state. */
function toneOfState(field: readonly string[], value: string): Tone | undefined | null {
  const last = field.at(-1) ?? "";
  const [, part, whole] = FRACTION.exec(value) ?? [];
  if (whole && (last === "replicas" || last === "ready")) return Number(part) < Number(whole) ? "busy" : null;
  // A field may also be named for what it should say, as in `compliant: NonCompliant`.
  if (!STATE_FIELD.test(last) && !(field.length === 1 && toneOf(last) === "good")) return null;
  const [clause] = value.split(/[,:;]/, 1);
  return BAD_STATE.test(wordsOf(clause).join(" ")) ? "bad" : toneOf(clause);
}

/** The objects directly inside a status, and with `inLists` those in its lists, such as a route's parents. */
function partsOf(parent: JsonRecord, inLists: boolean): [key: string, part: JsonRecord][] {
  return presentFields(parent)
    .flatMap(([key, value]) =>
      (inLists && Array.isArray(value) ? value.slice(0, MAX_ITEMS) : [value])
        .filter((part) => isRecord(part))
        .map((part): [string, JsonRecord] => [key, part]),
    )
    .slice(0, MAX_PARTS);
}

function nestedStates(status: JsonRecord, inLists: boolean): State[] {
  const near = partsOf(status, inLists);
  const far = near
    .values()
    .flatMap(([outer, part]) =>
      partsOf(part, false).map(([key, inner]) => [`${outer}.${key}`, inner] as const),
    )
    .take(MAX_PARTS);
  return [...near, ...far].flatMap(([path, part]) => statesIn(part, `status.${path}`));
}

function judgeState({ path, value, tone, parent }: State): HealthVerdict | undefined {
  const message = explained(`its ${path} is ${value}`, parent);
  if (tone === "bad") return failing(message);
  return tone === "busy" || /^unknown$/i.test(value) ? progressing(message) : undefined;
}

/** For an object that has neither a good summary nor a good state. */
function judgeOtherFields(live: KubeObject, status: JsonRecord): (HealthVerdict | undefined)[] {
  const errors = ERROR_FIELDS.map((field) => {
    const error: unknown = Array.isArray(status[field]) ? status[field][0] : status[field];
    const text = stringAt(error) ?? stringAt(error, "message");
    return text ? failing(`it reports an error: ${text}`) : undefined;
  });
  const flags = ["ready", "readyToUse", "healthy"].map((field) =>
    status[field] === false ? progressing(`its status.${field} is false`) : undefined,
  );
  const [ready, wanted] = [numberAt(status, "readyReplicas"), numberAt(live, "spec", "replicas")];
  const isShort = ready !== undefined && wanted !== undefined && ready < wanted;
  return [...errors, ...flags, isShort ? progressing(`${ready} of ${wanted} replicas are ready`) : undefined];
}

/** Judges any object by the API conventions and by the words in its status. One that reports nothing is healthy. */
export function byConvention(live: KubeObject): HealthVerdict | undefined {
  const reported = valueAt(live, "status");
  if (reported === undefined) return undefined;
  const status = recordAt(reported) ?? { status: reported };
  const summary = summaryOf(conditionsOf(status));
  const behind = [status, summary].some((parent) => {
    // Some controllers write it as text, and a few write a hash, which is not a number and so never behind.
    const seen = numberAt(parent, "observedGeneration") ?? stringAt(parent, "observedGeneration");
    return Number(seen) < (live.metadata.generation ?? 0);
  });
  // A controller that has never succeeded may record the generation only in the condition that says so.
  const hasSpoken =
    summary &&
    statusOf(summary) !== "true" &&
    summary.observedGeneration === live.metadata.generation &&
    summary.observedGeneration !== undefined;
  if (behind && !hasSpoken) return progressing(UNSEEN);

  const states = statesIn(status, "status");
  const hasGoodState = states.some(({ tone }) => tone === "good");
  const isWell = assuranceOf(summary, hasGoodState) !== undefined;
  // A part may be busy, as with a backup, while the whole is well.
  const nested = nestedStates(status, !isWell).filter(
    ({ tone }) => tone === "bad" || (!isWell && tone === "busy"),
  );
  const verdicts = [
    ...judgeConditions(status, hasGoodState),
    ...[...states, ...nested].map(judgeState),
    ...(isWell ? [] : partsOf(status, true)).flatMap(([, part]) => judgeConditions(part, false)),
    ...OUTCOME_FIELDS.map((field) =>
      status[field] === false ? (isWell ? failing : progressing)(`its status.${field} is false`) : undefined,
    ),
    ...(isWell ? [] : judgeOtherFields(live, status)),
  ].filter((verdict) => verdict !== undefined);
  return verdicts.find(({ reason }) => reason === REASON.unhealthy) ?? verdicts[0];
}
