// The part of the member's guard that lets edits through for unlocked placements.
//
// CEL has no clock. But the API server dates the writer's entry in the managed fields before admission, so the guard can
// tell that an edit comes too late, also while no agent runs. A deletion, or an edit that only removes, is not dated.
import { APPLIED_BINDINGS } from "../api/applied-binding.ts";
import { ANNOTATION, GROUP, MANAGER } from "../api/names.ts";
import { recordsAt, type JsonRecord } from "../data/json.ts";
import { celEntry, celString, type Guard } from "./policy.ts";
import { changes, may } from "./rights.ts";

/** By placement, when its unlock runs out. */
export type Lifts = ReadonlyMap<string, string>;

/** The policy's variable that lists them, as one string. */
const LIFTS = "lifts";
const PROBE_MESSAGE = "this name is reserved for checking Fleetward's guard";
const LISTED = /; unlocked: \[([^\]]*)\]/;

function expressionOf(lifts: Lifts): string {
  return celString(
    Array.from(lifts, (entry) => entry.join("="))
      .sort()
      .join(),
  );
}

function parseLifts(text: string): Lifts {
  return new Map(Array.from(text.matchAll(/([^=,"]+)=([^=,"]+)/g), ([, key = "", end = ""]) => [key, end]));
}

export function withLifts<T extends Pick<Guard, "policy">>(guard: T, lifts: Lifts): T {
  const variables = recordsAt(guard.policy, "variables").map((variable) =>
    variable.name === LIFTS ? { name: LIFTS, expression: expressionOf(lifts) } : variable,
  );
  return { ...guard, policy: { ...guard.policy, variables } };
}

/** What a stored policy lists. Undefined for that of an agent which cannot unlock. */
export function liftsIn(policy: JsonRecord | undefined): Lifts | undefined {
  const variable = recordsAt(policy, "spec", "variables").find(({ name }) => name === LIFTS);
  return variable && parseLifts(String(variable.expression));
}

/** What the guard's denial of its probe lists, which is what the API server acts on. */
export function liftsInDenial(message: string): Lifts | undefined {
  const listed = LISTED.exec(message)?.[1];
  return listed === undefined ? undefined : parseLifts(listed);
}

export const PROBE_DENIAL = {
  message: PROBE_MESSAGE,
  messageExpression: `${celString(`${PROBE_MESSAGE}; unlocked: [`)} + variables.${LIFTS} + "]"`,
};

function entries(subject: string): string {
  return `dyn(${subject} == null ? [] : ${subject}.metadata.?managedFields.orValue([]))`;
}

/** A second edit by one manager within a second leaves the time of its entry as it was. */
const IS_WRITTEN = `!variables.entriesBefore.exists(o, o.?manager == e.?manager && o.?time == e.?time && (o == e || e.?manager != dyn(request.options).?fieldManager))`;

/** `kubectl rollout undo` gives a Deployment the annotations of an earlier revision, and so its digest. */
const IS_FREE = `k == ${celString(ANNOTATION.keep)} || (k == ${celString(ANNOTATION.digest)} && request.kind.group == "apps" && request.kind.kind == "Deployment")`;

function keepsOwn(map: "labels" | "annotations"): string {
  const [now, before] = ["object", "oldObject"].map((subject) => `${subject}.metadata.?${map}[?k]`);
  return `[object, oldObject].all(x, x.metadata.?${map}.orValue({}).all(k, !k.startsWith("${GROUP}/") || ${IS_FREE} || ${now} == ${before}))`;
}

const IS_CONTAINER = `(request.kind.group + "/" + request.kind.kind) in ["/Namespace", "apiextensions.k8s.io/CustomResourceDefinition"]`;
const CHANGES_MARKS = `object != null && (variables.written.exists(e, e.manager.startsWith(${celString(MANAGER.objects)})) || !has(object.metadata.managedFields) || (variables.wasPlaced ? variables.isRestored || !(${keepsOwn("labels")} && ${keepsOwn("annotations")}) : !variables.isRestored))`;
/** An owner that does not exist, or that is deleted later, has the garbage collector delete the object. */
const DELETES = `(object == null || (oldObject != null && ${changes("metadata.?ownerReferences")}))`;
const IS_LATE = `variables.written.exists(e, variables.ends.exists(end, timestamp(e.time) >= timestamp(end[0].split("=")[1])))`;

const OBJECTIONS = [
  [IS_LATE, "its unlock has run out"],
  [
    CHANGES_MARKS,
    "Fleetward's own labels, annotations and field managers cannot be changed during an unlock",
  ],
  [
    `${DELETES} && ${IS_CONTAINER}`,
    "it may hold other placements' objects, so it cannot be deleted or given an owner during an unlock",
  ],
] as const;
const UNDATED =
  "during an unlock, only those who may unlock can delete it, change its owners, or only remove fields";

/**
 * A policy's variables. `isUnlocked` says that all of an object's placements are, and `objection` why the request is
 * denied all the same, if it is. The server works out only those that are read.
 */
export const UNLOCKED: Record<string, string> = {
  [LIFTS]: expressionOf(new Map()),
  placements: `dyn(${celEntry("variables.subject", "annotations", ANNOTATION.placement)}.split(","))`,
  ends: `dyn(variables.placements.map(p, variables.${LIFTS}.split(",").filter(lift, lift.startsWith(p + "="))))`,
  isUnlocked: `variables.${LIFTS} != "" && variables.ends.all(end, size(end) > 0)`,
  entriesBefore: entries("oldObject"),
  written: `dyn(${entries("object")}.filter(e, has(e.manager) && has(e.time) && ${IS_WRITTEN}))`,
  mayUnlock: may("patch", celString(GROUP), celString(APPLIED_BINDINGS.plural)),
  objection: `${OBJECTIONS.map(([test, words]) => `(${test}) ? ${celString(words)} : `).join("")}""`,
};

/** CEL: whether an unlock lets the request through. A message cannot ask RBAC, so `objection` does not. */
export const PASSES_UNLOCKED = `variables.isUnlocked && variables.objection == "" && ((size(variables.written) > 0 && !${DELETES}) || variables.mayUnlock)`;

const NAME = `(p.contains("/") ? p.split("/")[1] + " -n " + p.split("/")[0] : "clusterplacement/" + p)`;

/** CEL: the end of the guard's denial, which points a person to the command, or says why an unlock does not help. */
export const UNLOCK_HINT = `(variables.isUnlocked ? ". Denied since " + (variables.objection != "" ? variables.objection : ${celString(UNDATED)}) : variables.byController ? "" : ". In an emergency, an admin of this cluster can run " + variables.placements.map(p, "\`fleetward member unlock " + ${NAME} + "\`").join(" and "))`;
