import { GROUP, RIGHTS_GUARD } from "../api/names.ts";
import type { Override } from "../api/override.ts";
import { celString, defineGuard, type Exemptions, type Guard, type GuardRules } from "./policy.ts";
import { changes, may, NAMESPACE, writesOrRemoves } from "./rights.ts";

/** CEL: an entry `e` could send a Secret that is withheld, itself or as a dependency, or test or put back a value. */
const TOUCHES_SECRETS = "has(e.omit) || has(e.merge) || has(e.patches) || has(e.values)";
/** CEL: an entry `e` could name another dependency, which the hub then sends. */
const EDITS_REFERENCES = "has(e.merge) || has(e.patches) || has(e.values)";
const IS_MEMBER = "request.kind.kind == 'MemberCluster'";
/** CEL: the request gives a declared member its key, as a join or a restore does. The key's holder gets its Secrets. */
const GIVES_KEY = "oldObject != null && has(object.spec.publicKey) && !has(oldObject.spec.publicKey)";
const IS_PLACEMENT = "request.kind.kind.endsWith('Placement')";
const IS_OVERRIDE = "request.kind.kind.endsWith('Override')";
const OTHER_DEPENDENCIES = ["configmaps", "serviceaccounts", "persistentvolumeclaims"];
/** Beyond this many, every label and variable is guarded, so that the policy stays small. */
const MAX_KEYS = 100;

/** What decides, through some override, which Secrets a member gets. */
export interface GuardedKeys {
  /** `name`, `labels.KEY` and `vars.KEY` of members. They can end up in the name of a dependency. */
  members: readonly string[];
  /** Labels of placements. They decide whether an `omit`, `merge`, `patches` or `values` applies. */
  placements: readonly string[];
}

/** The labels by which overrides with `omit`, `merge`, `patches` or `values` select placements. */
export function labelsChoosingSecrets(overrides: readonly Override[]): string[] {
  const keys = overrides.flatMap(({ spec: { placements, entries } }) => {
    if (
      entries.every(({ omit, merge, patches, values }) => (omit ?? merge ?? patches ?? values) === undefined)
    )
      return [];
    const { matchLabels = {}, matchExpressions = [] } = placements?.labelSelector ?? {};
    return [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key)];
  });
  return [...new Set(keys)].sort();
}

/**
 * The rules for one version of an override, whose placement's namespace and name are in the variable `placement`.
 * Both are empty for one that selects placements, which asks for each right everywhere.
 */
function rulesFor(object: string, placement: string): GuardRules["validations"] {
  const [namespace, name] = [`${placement}[0]`, `${placement}[1]`];
  const plural = `(${namespace} == '' ? 'clusterplacements' : 'placements')`;
  const where = `(${namespace} == '' ? '' : ' in namespace ' + ${namespace})`;
  const passes = `!${IS_OVERRIDE} || ${object} == null`;
  return [
    ...["placements", "clusterplacements"].map((all) => ({
      expression: `${passes} || has(${object}.spec.placement) || ${may("update", celString(GROUP), celString(all))}`,
      message: `you need the right to update ${all}.${GROUP} in the whole cluster: with spec.placements, an override can change what any of them sends`,
    })),
    {
      expression: `${passes} || !has(${object}.spec.placement) || ${may("update", celString(GROUP), plural, namespace, name)}`,
      messageExpression: `'you need the right to update ' + ${plural} + '.${GROUP} ' + ${name} + ${where} + ': an override changes what its placement sends'`,
    },
    {
      expression: `${passes} || !${object}.spec.entries.exists(e, ${TOUCHES_SECRETS}) || ${may("list", "''", "'secrets'", namespace)}`,
      messageExpression: `'you need the right to list secrets' + ${where} + ': omit, merge, patches and values can change which Secrets a member gets'`,
    },
    ...OTHER_DEPENDENCIES.map((kind) => ({
      expression: `${passes} || !${object}.spec.entries.exists(e, ${EDITS_REFERENCES}) || ${may("list", "''", celString(kind), namespace)}`,
      messageExpression: `'you need the right to list ${kind}' + ${where} + ': merge, patches and values can change which dependencies a member gets'`,
    })),
  ];
}

function placementOf(object: string): string {
  const name = `string(${object}.spec.placement)`;
  return `${object} == null || !has(${object}.spec.placement) ? ['', ''] : ${name}.contains('/') ? ${name}.split('/') : [${NAMESPACE}, ${name}]`;
}

/** CEL: the request gives a member a value under one of these keys, which are `name`, `labels.KEY` or `vars.KEY`. */
function setsValue(keys: readonly string[]): string {
  return Object.entries({ "labels.": "metadata.?labels", "vars.": "spec.?variables" })
    .map(([prefix, field]) => {
      const names = keys.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
      const isRead = keys.length > MAX_KEYS ? "true" : `k in ${JSON.stringify(names)}`;
      return `object.${field}.orValue({}).exists(k, ${isRead} && (oldObject == null || object.${field}[?k] != oldObject.${field}[?k]))`;
    })
    .concat(keys.includes("name") ? ["oldObject == null"] : [])
    .join(" || ");
}

/** CEL: the request adds, changes or removes one of these labels. */
function relabels(keys: readonly string[]): string {
  if (keys.length > MAX_KEYS) return changes("metadata.?labels");
  return keys.map((key) => changes(`metadata.?labels[?${celString(key)}]`)).join(" || ") || "false";
}

/**
 * Lets an override be written or deleted only by someone who could edit its placements instead. Whoever sets one of
 * `keys` chooses a Secret, and so must be able to read it.
 */
export function overrideGuard(exemptions: Exemptions, keys: GuardedKeys): Guard {
  const operations = ["CREATE", "UPDATE", "DELETE"];
  return defineGuard(RIGHTS_GUARD.overrides, {
    resources: [
      { groups: [GROUP], plurals: ["overrides", "clusteroverrides"], operations },
      { groups: [GROUP], plurals: ["memberclusters"], operations: ["CREATE", "UPDATE"] },
      { groups: [GROUP], plurals: ["placements", "clusterplacements"], operations: ["UPDATE"] },
    ],
    conditions: {
      "changes-what-is-sent": `${IS_MEMBER} ? (${GIVES_KEY} || ${setsValue(keys.members)}) : ${IS_PLACEMENT} ? (${relabels(keys.placements)}) : (${writesOrRemoves(["spec"], exemptions)})`,
    },
    variables: { after: placementOf("object"), before: placementOf("oldObject") },
    validations: [
      ...rulesFor("object", "variables.after"),
      ...rulesFor("oldObject", "variables.before"),
      {
        expression: `!(${IS_MEMBER}) || !(${GIVES_KEY}) || ${may("list", "''", "'secrets'")}`,
        message:
          "you need the right to list secrets in all namespaces to give a declared member a key: its holder gets the Secrets that are placed there",
      },
      {
        expression: `!(${IS_MEMBER}) || ${may("list", "''", "'secrets'")}`,
        message:
          "you need the right to list secrets in all namespaces to set this name, label or variable: an override's merge, patches or values reads it, so it can change which Secrets the member gets",
      },
      ...["secrets", ...OTHER_DEPENDENCIES].map((kind) => ({
        expression: `!${IS_PLACEMENT} || ${may("list", "''", celString(kind), NAMESPACE)}`,
        message: `you need the right to list ${kind} to change this label: a ClusterOverride with omit, merge, patches or values selects placements by it, so it can change what is sent`,
      })),
    ],
  });
}
