import type { HealthRule } from "@fleetward/shared/api/health-rule";
import { ANNOTATION } from "@fleetward/shared/api/names";
import type { ReplicaCount } from "@fleetward/shared/api/replica-count";
import { digestJson, digestText } from "@fleetward/shared/data/digest";
import { containsJson, valueAt } from "@fleetward/shared/data/json";
import { whyUnhealthy } from "@fleetward/shared/kinds/health";
import { rulesFor } from "@fleetward/shared/kinds/index";
import { replicaCountOf } from "@fleetward/shared/kinds/replica-count";
import { hasVolume } from "@fleetward/shared/kinds/storage";
import type { HealthVerdict } from "@fleetward/shared/kinds/verdict";
import { waveOf } from "@fleetward/shared/kinds/waves";
import { kindKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { controllersOf, isOurs, otherWriters, ownEntry } from "../fields/ownership.ts";
import { placedValues } from "../fields/placed.ts";
import { unknownFieldsOf } from "../fields/unknown.ts";
import { countOf, type Count } from "./count.ts";
import { inConditions, type Evidence } from "./denial-evidence.ts";
import { isLabelled, type Marks, type Provenance } from "./marks.ts";
import { isAlwaysKept, provenanceOf } from "./provenance.ts";
import { symptomOf, type Symptom } from "./symptom.ts";

/** What the agent remembers of a placed object. It holds none of its content. */
export interface Observation extends KubeObject {
  marks: Marks;
  /** Changes when someone changes, removes or takes over a field that Fleetward applied. */
  signature: string;
  /** The managers that added to `spec` or `data`. */
  addedBy: string[];
  /** When anyone but the agent last set a field outside the status, by the API server's clock. */
  writtenAt: number;
  /** Whether it has to be read before an apply, to keep what controllers have added to its atomic values. */
  mayHaveAdditions: boolean;
  unknownFields: string[] | undefined;
  /** Why it is not healthy, for each placement by its own rules. */
  unhealthy: ReadonlyMap<string, HealthVerdict | undefined>;
  /** Set while a built-in kind is not healthy by its own rules, and a placement's rules agree. */
  symptom: Symptom | undefined;
  /** The guard's denials that its conditions quote. */
  denials?: Evidence[];
  replicas: ReplicaCount | undefined;
  /** Changes with the rules that it was judged by. */
  judgedBy: string;
  /** Set for an object that has run to its end, or that will delete itself when it has. */
  run: "finished" | "expiring" | undefined;
  wave: number | undefined;
  /** Set for an object that was made as a hook. No health rule has a say in whether it failed. */
  hook: { run: string; failure: string | undefined; expires: boolean } | undefined;
  /** Set for a PVC that has been bound. */
  hasVolume: boolean;
  count: Count | undefined;
  provenance: Provenance;
  /** Whether it is released under every policy. */
  keep: boolean;
}

const CONTENT = ["f:spec", "f:data", "f:binaryData"];

/** As little of an object as a watch cache needs. */
export function stubOf({ apiVersion, kind, metadata }: KubeObject): KubeObject {
  const { name, namespace, uid, resourceVersion } = metadata;
  return { apiVersion, kind, metadata: { name, namespace, uid, resourceVersion } };
}

export function signatureOf(object: KubeObject): string {
  const entry = ownEntry(object);
  const { uid } = object.metadata;
  // The server writes keys in a fixed order, so they need no sorting.
  return digestText(
    JSON.stringify([uid, isLabelled(object), entry?.fieldsV1, entry?.time, placedValues(object)]),
  );
}

/** Each placement's health rules for one object. */
export type RulesByPlacement = [placement: string, rules: HealthRule[]][];

export function digestOfRules(rules: RulesByPlacement): string {
  return rules.some(([, list]) => list.length > 0) ? digestJson(rules) : "";
}

export function expires(object: KubeObject): boolean {
  return kindKey(object) === "batch/Job" && valueAt(object, "spec", "ttlSecondsAfterFinished") !== undefined;
}

function runOf(object: KubeObject): Observation["run"] {
  // A Pod that is deleted while it runs ends as failed, but has not run to its end.
  const cutShort = kindKey(object) === "/Pod" && object.metadata.deletionTimestamp !== undefined;
  if (!cutShort && rulesFor(kindKey(object)).finished?.(object)) return "finished";
  return expires(object) ? "expiring" : undefined;
}

function hookRunOf(object: KubeObject): Observation["hook"] {
  const run = object.metadata.annotations?.[ANNOTATION.hookRun];
  if (run === undefined) return undefined;
  return {
    run,
    expires: expires(object),
    failure: runOf(object) === "finished" ? whyUnhealthy(object, [])?.message : undefined,
  };
}

export function toObservation(
  object: KubeObject,
  marks: Marks,
  rules: RulesByPlacement,
  judge = (_placement: string, own: HealthRule[]): HealthVerdict | undefined => whyUnhealthy(object, own),
): Observation {
  const { name, namespace, uid, resourceVersion, deletionTimestamp, finalizers } = object.metadata;
  const adders = otherWriters(object).filter(({ fieldsV1 = {} }) =>
    CONTENT.some((field) => field in fieldsV1),
  );
  const unhealthy = new Map(rules.map(([placement, list]) => [placement, judge(placement, list)]));
  return {
    apiVersion: object.apiVersion,
    kind: object.kind,
    metadata: { name, namespace, uid, resourceVersion, deletionTimestamp, finalizers },
    marks,
    signature: signatureOf(object),
    addedBy: [...new Set(adders.map(({ manager }) => manager ?? "unknown"))].sort(),
    writtenAt: Math.max(0, ...otherWriters(object).map(({ time = "" }) => Date.parse(time) || 0)),
    unknownFields: unknownFieldsOf(object),
    mayHaveAdditions:
      controllersOf(object).length > 0 || ANNOTATION.added in (object.metadata.annotations ?? {}),
    unhealthy,
    symptom: unhealthy.values().some(Boolean) ? symptomOf(object) : undefined,
    denials: inConditions(object),
    replicas: replicaCountOf(object),
    judgedBy: digestOfRules(rules),
    run: runOf(object),
    wave: waveOf(object),
    hook: hookRunOf(object),
    hasVolume: hasVolume(object),
    count: countOf(object, marks.autoscaled),
    provenance: provenanceOf(object, marks),
    keep: isAlwaysKept(object, marks),
  };
}

/** Adds the health by one placement's rules, which had to wait for their turn. */
export function withHealth(
  observation: Observation,
  placement: string,
  health: HealthVerdict | undefined,
): Observation {
  const unhealthy = new Map(observation.unhealthy).set(placement, health);
  return {
    ...observation,
    unhealthy,
    symptom: unhealthy.values().some(Boolean) ? observation.symptom : undefined,
  };
}

/** False if the agent was stopped between a create or a patch and recording that as an apply. */
export function isRecorded(live: KubeObject): boolean {
  return ownEntry(live) !== undefined && live.metadata.managedFields?.filter(isOurs).length === 1;
}

/** Whether applying `marked` would change nothing, judged without any memory of an earlier apply. */
export function isUntouched(live: KubeObject, marked: KubeObject): boolean {
  // The agent's entry has no time while it holds fields that were taken over for the next apply to drop.
  const isApplied = isRecorded(live) && ownEntry(live)?.time !== undefined;
  return isApplied && otherWriters(live).length === 0 && containsJson(live, marked);
}
