import { ANNOTATION, LABEL, MANAGER } from "../api/names.ts";
import { celString, defineGuard, isExempt, type Exemptions, type Guard } from "./policy.ts";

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

function entry(subject: string, map: "labels" | "annotations", key: string): string {
  return `${subject}.metadata.?${map}[?${celString(key)}].orValue("")`;
}

/** The name comes from the object, because a request to delete a collection has none. */
function isPlaced(subject: string): string {
  const key = `request.kind.group + "/" + request.kind.kind + "/" + ${subject}.metadata.?namespace.orValue("") + "/" + ${subject}.metadata.name`;
  return `${subject} != null && ${entry(subject, "labels", LABEL.managed)} == "true" && ${entry(subject, "annotations", ANNOTATION.object)} == ${key}`;
}

function guardMark(subject: string): string {
  return entry(subject, "annotations", ANNOTATION.guard);
}

/** By the time of admission, a field that the request changes has already left its old manager's entry. */
function ownedFields(subject: string): string {
  const ours = `e.?manager.orValue("") == ${celString(MANAGER.objects)} && e.?operation.orValue("") == "Apply"`;
  return `${subject}.metadata.?managedFields.orValue([]).filter(e, ${ours})`;
}

/** The guard on a member's placed objects. The exemptions must include the agent's own user. */
export function memberGuard(exemptions: Exemptions): Guard {
  const placements = entry("variables.subject", "annotations", ANNOTATION.placement);
  return defineGuard(MEMBER_GUARD, {
    resources: [{ groups: ["*"], plurals: ["*"], operations: ["CREATE", "UPDATE", "DELETE"] }],
    objectLabels: { [LABEL.managed]: "true" },
    conditions: { "not-exempt": `!${isExempt(exemptions)} || ${IS_PROBE}` },
    variables: {
      wasPlaced: isPlaced("oldObject"),
      isPlaced: isPlaced("object"),
      subject: "variables.wasPlaced ? oldObject : object",
      unguarded: `variables.wasPlaced && ${guardMark("oldObject")} == "Disabled"`,
      onlyAdds: `variables.wasPlaced && variables.isPlaced && ${guardMark("object")} == ${guardMark("oldObject")} && ${ownedFields("object")} == ${ownedFields("oldObject")}`,
      byServiceAccount: 'request.userInfo.username.startsWith("system:serviceaccount:")',
    },
    validations: [
      { expression: `!${IS_PROBE}`, message: "this name is reserved for checking Fleetward's guard" },
      {
        expression:
          "(!variables.wasPlaced && !variables.isPlaced) || variables.unguarded || (variables.byServiceAccount && variables.onlyAdds)",
        message: "this object is managed by Fleetward; make the change on the hub",
        messageExpression: `"this object is managed by Fleetward; make the change on the hub, where it belongs to the placement " + ${placements}`,
      },
    ],
  });
}
