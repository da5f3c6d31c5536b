// Lets a guard prove who did something: the writer puts their own name on the object, and any other name is denied.
import { celString, type GuardRules } from "./policy.ts";
import { changes } from "./rights.ts";

/** CEL: the user that makes the request. `ownUsername` gives a client the same name. */
export const CALLER = "request.userInfo.username";

/** An annotation as a field, in the form that `changes`, `sets` and `namesCaller` take. */
export function annotationField(name: string): string {
  return `metadata.?annotations[?${celString(name)}]`;
}

/** CEL: a create or an update gives an optional field a value that it did not have. */
export function sets(field: string): string {
  return `(object.${field}.hasValue() && (oldObject == null || ${changes(field)}))`;
}

export interface Attribution {
  /** The optional field that holds the user's name, such as `spec.?suspend.?by`. */
  by: string;
  /** The optional fields that say what that user did. While one has a value, none changes without the caller's name. */
  what: readonly string[];
  /** Names `by` in a denial, such as `spec.suspend.by`. */
  label: string;
  /** CEL: when the name may be another's, as in a restore from a backup. */
  unless?: string;
}

/** A rule for creates and updates. Leaving all the fields as they are passes it, and so does removing them all. */
export function namesCaller({ by, what, label, unless }: Attribution): GuardRules["validations"][number] {
  const fields = [by, ...what];
  const isPresent = fields.map((field) => `object.${field}.hasValue()`).join(" || ");
  const isWritten = ["oldObject == null", ...fields.map(changes)].join(" || ");
  return {
    expression: `!(${isPresent}) || !(${isWritten}) || object.${by}.orValue('') == ${CALLER} || (${unless ?? "false"})`,
    messageExpression: `${celString(`${label} must be your own user name, which is `)} + ${CALLER}`,
  };
}
