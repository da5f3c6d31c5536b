import { ANNOTATION, LABEL } from "../api/names.ts";
import { CHANGED_ACCESS } from "./access.ts";
import { DENIAL } from "./denial.ts";
import { ONLY_ADDS } from "./only-adds.ts";
import { celEntry, celString, defineGuard, isExempt, type Exemptions, type Guard } from "./policy.ts";
import { celHasRestoredMarks } from "./restored.ts";
import { PASSES_UNLOCKED, PROBE_DENIAL, UNLOCKED } from "./unlocked.ts";

export const MEMBER_GUARD = "fleetward-member-managed";

/** A ConfigMap that nobody may create, so that even an exempt caller can see whether the guard is in force. */
export const GUARD_PROBE = {
  name: "fleetward-guard-probe",
  namespace: "default",
  labels: { [LABEL.managed]: "true" },
};

const IS_PROBE = `(${[
  'request.operation == "CREATE"',
  'request.kind.group == ""',
  'request.kind.kind == "ConfigMap"',
  `object.metadata.namespace == ${celString(GUARD_PROBE.namespace)}`,
  `object.metadata.name == ${celString(GUARD_PROBE.name)}`,
].join(" && ")})`;

/** The name comes from the object, because a request to delete a collection has none. */
function isPlaced(subject: string): string {
  const key = `request.kind.group + "/" + request.kind.kind + "/" + ${subject}.metadata.?namespace.orValue("") + "/" + ${subject}.metadata.name`;
  return `${subject} != null && ${celEntry(subject, "labels", LABEL.managed)} == "true" && ${celEntry(subject, "annotations", ANNOTATION.object)} == ${key}`;
}

/** The guard goes by these annotations, so a controller may not even add them. */
const KEEPS_MARKS = [ANNOTATION.guard, ANNOTATION.added, ANNOTATION.ignored, ANNOTATION.ignoredInAtomic]
  .map(
    (name) => `${celEntry("object", "annotations", name)} == ${celEntry("oldObject", "annotations", name)}`,
  )
  .join(" && ");

/** Kubernetes reserves `system:` for its components and the cloud's. These names stand for people all the same. */
const SYSTEM_PEOPLE = ["system:anonymous", "system:unsecured", "system:admin"];
const IS_CONTROLLER = `request.userInfo.username.startsWith("system:") && !(request.userInfo.username in ${JSON.stringify(SYSTEM_PEOPLE)})`;

/** A restored object is unguarded until the agent takes it up, and nobody else may make its marks count. */
const FORGES_NO_MARKS =
  "!variables.isPlaced || variables.isRestored || (variables.wasPlaced && !variables.wasRestored)";
const MAY_WRITE =
  "(!variables.wasPlaced && !variables.isPlaced) || variables.unguarded || variables.wasRestored || (variables.byController && (oldObject == null || variables.onlyAdds))";

/** The guard on a member's placed objects. The exemptions must include the agent's own user. */
export function memberGuard(exemptions: Exemptions): Guard {
  return defineGuard(MEMBER_GUARD, {
    resources: [{ groups: ["*"], plurals: ["*"], operations: ["CREATE", "UPDATE", "DELETE"] }],
    objectLabels: { [LABEL.managed]: "true" },
    conditions: { "not-exempt": `!${isExempt(exemptions)} || ${IS_PROBE}` },
    variables: {
      wasPlaced: isPlaced("oldObject"),
      isPlaced: isPlaced("object"),
      subject: "variables.wasPlaced ? oldObject : object",
      unguarded: `variables.wasPlaced && ${celEntry("oldObject", "annotations", ANNOTATION.guard)} == "Disabled"`,
      ...ONLY_ADDS,
      changedAccess: CHANGED_ACCESS,
      onlyAdds: `variables.wasPlaced && variables.isPlaced && ${KEEPS_MARKS} && size(variables.changedAccess) == 0 && variables.keepsValues`,
      byController: IS_CONTROLLER,
      isRestored: `variables.isPlaced && ${celHasRestoredMarks("object")}`,
      wasRestored: `variables.wasPlaced && ${celHasRestoredMarks("oldObject")}`,
      ...UNLOCKED,
    },
    validations: [
      { expression: `!${IS_PROBE}`, ...PROBE_DENIAL },
      // One validation, since the server compiles each message, and evaluates it for every request.
      { expression: `(${FORGES_NO_MARKS}) && (${MAY_WRITE} || (${PASSES_UNLOCKED}))`, ...DENIAL },
    ],
  });
}
