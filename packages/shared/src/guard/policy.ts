import { LABEL, MANAGER } from "../api/names.ts";
import type { JsonRecord } from "../data/json.ts";

/** Who may pass a guard. A trailing `*` makes an entry a prefix. */
export interface Exemptions {
  users: readonly string[];
  groups: readonly string[];
}

export const DEFAULT_EXEMPTIONS: Exemptions = {
  users: ["system:kube-controller-manager", "system:kube-scheduler", "system:apiserver", "eks:*"],
  groups: [
    "system:masters",
    "system:nodes",
    "system:serviceaccounts:kube-system",
    "system:serviceaccounts:openshift-infra",
  ],
};

/** The specs of a ValidatingAdmissionPolicy and of its binding, which share a name. */
export interface Guard {
  name: string;
  annotations?: Record<string, string>;
  policy: JsonRecord;
  binding: JsonRecord;
}

export const GUARD_LABELS = { [LABEL.component]: "guard" };

export interface GuardRules {
  resources: { groups: string[]; plurals: string[]; names?: string[]; operations: string[] }[];
  objectLabels?: Record<string, string>;
  namespaceLabels?: Record<string, string>;
  conditions?: Record<string, string>;
  variables?: Record<string, string>;
  validations: { expression: string; message?: string; messageExpression?: string }[];
}

/** Text as a CEL string literal. CEL reads every escape that JSON writes. */
export function celString(value: string): string {
  return JSON.stringify(value.toWellFormed());
}

/** CEL: one label or annotation of an object, or empty text. */
export function celEntry(subject: string, map: "labels" | "annotations", key: string): string {
  return `${subject}.metadata.?${map}[?${celString(key)}].orValue("")`;
}

/** CEL: whether `e`, an entry of an object's managed fields, is the member agent's apply. */
export const IS_OWN_APPLY = `e.?manager.orValue("") == ${celString(MANAGER.objects)} && e.?operation.orValue("") == "Apply"`;

function matchesAny(subject: string, patterns: readonly string[]): string {
  const tests = patterns.map((pattern) =>
    pattern.endsWith("*")
      ? `${subject}.startsWith(${celString(pattern.slice(0, -1))})`
      : `${subject} == ${celString(pattern)}`,
  );
  return tests.join(" || ") || "false";
}

/** A CEL expression that is true for an exempt caller. */
export function isExempt({ users, groups }: Exemptions): string {
  const user = matchesAny("request.userInfo.username", users);
  return `(${user} || request.userInfo.?groups.orValue([]).exists(g, ${matchesAny("g", groups)}))`;
}

function named(expressions: Record<string, string> | undefined): JsonRecord[] | undefined {
  return expressions && Object.entries(expressions).map(([name, expression]) => ({ name, expression }));
}

/** Rotating encryption keys and migrating storage write every object back as it is. */
const CHANGES_SOMETHING = "request.operation != 'UPDATE' || object != oldObject";

/** The server evaluates every condition. As one, they spare it the comparison of the objects for an exempt caller. */
function onlyChanges(conditions: Record<string, string> = {}): Record<string, string> {
  const all = [...Object.values(conditions), CHANGES_SOMETHING];
  return {
    [[...Object.keys(conditions), "changes-something"].join(".")]: all.map((one) => `(${one})`).join(" && "),
  };
}

/** Spells out the server's defaults too, so that a stored guard can be compared with the wanted one. */
export function defineGuard(name: string, rules: GuardRules): Guard {
  const seesUpdates = rules.resources.some(({ operations }) => operations.includes("UPDATE"));
  const policy = {
    failurePolicy: "Fail",
    matchConstraints: {
      matchPolicy: "Equivalent",
      namespaceSelector: { matchLabels: rules.namespaceLabels },
      objectSelector: { matchLabels: rules.objectLabels },
      resourceRules: rules.resources.map(({ groups, plurals, names, operations }) => ({
        apiGroups: groups,
        apiVersions: ["*"],
        resources: plurals,
        resourceNames: names,
        operations,
        scope: "*",
      })),
    },
    matchConditions: named(seesUpdates ? onlyChanges(rules.conditions) : rules.conditions),
    variables: named(rules.variables),
    validations: rules.validations.map((validation) => ({ ...validation, reason: "Forbidden" })),
  };
  return { name, policy, binding: { policyName: name, validationActions: ["Deny"] } };
}
