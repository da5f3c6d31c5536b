import { CHARTS } from "../api/chart.ts";
import { GROUP } from "../api/names.ts";
import type { Catalog } from "../kube/discovery.ts";
import { kindKey } from "../kube/object-key.ts";
import { groupOf } from "../kube/resource.ts";
import { celString, isExempt, type Exemptions, type GuardRules } from "./policy.ts";

/** An API server lets one policy ask RBAC 28 questions, and one expression two. */
const MAX_CHECKED_KINDS = 20;
/** An expression has at most 100,000 characters. Kubernetes' own kinds come first in a catalog. */
const MAX_TABLE_CHARS = 90_000;

/** CEL: the request's namespace, which is empty for a cluster-wide object. */
export const NAMESPACE = "request.?namespace.orValue('')";

/** CEL: whether the caller may use a verb. `group`, `resource`, `namespace` and `name` are expressions. */
export function may(verb: string, group: string, resource: string, namespace = "''", name = "''"): string {
  return `authorizer.group(${group}).resource(${resource}).namespace(${namespace}).name(${name}).check('${verb}').allowed()`;
}

/** CEL: whether the caller could have anything placed anywhere already. */
export const IS_FLEET_ADMIN = may("create", celString(GROUP), "'clusterplacements'");

/** CEL: an optional value of the new object differs from that of the old one. */
export function changes(field: string): string {
  return `object.${field} != oldObject.${field}`;
}

/**
 * CEL: the request writes one of these fields, or has the object deleted, which giving it an owner that does not
 * exist also does. Exempt callers collect garbage, so they may delete, but they write with their own rights only.
 */
export function writesOrRemoves(fields: string[], exemptions: Exemptions): string {
  const writes = `oldObject == null || (object != null && (${fields.map(changes).join(" || ")}))`;
  return `${writes} || (!${isExempt(exemptions)} && (object == null || ${changes("metadata.?ownerReferences")}))`;
}

export function celMap(entries: Iterable<[string, string]>): string {
  return `{${[...entries].map(([key, value]) => `${celString(key)}:${celString(value)}`).join()}}`;
}

/** RBAC speaks of resources, not kinds. By `group/Kind`, or `*` for the group, this gives `group/plural,…`. */
function resourceTable(catalog: Catalog): string {
  const table = new Map<string, string>();
  let size = 0;
  const others = catalog.watchable().filter(({ apiVersion }) => groupOf(apiVersion) !== GROUP);
  for (const resource of [CHARTS, ...others]) {
    const { apiVersion, kind, plural } = resource;
    const name = `${groupOf(apiVersion)}/${plural}`;
    const isRegular = plural === `${kind.toLowerCase()}s` && !/[hsxy]$/.test(kind);
    for (const key of [`*/${kind}`, ...(isRegular ? [] : [kindKey(resource)])]) {
      size += key.length + name.length + 6;
      if (size < MAX_TABLE_CHARS) table.set(key, [table.get(key) ?? [], name].flat().join());
    }
  }
  return celMap(table);
}

/** CEL: the usual plural of a kind, for one that the hub does not serve. */
function pluralOf(kind: string): string {
  const lower = `${kind}.lowerAscii()`;
  return `(${kind} == '*' ? '*' : ${kind}.matches('[^aeiou]y$') ? ${lower}.substring(0, size(${kind}) - 1) + 'ies' : ${lower} + (${kind}.matches('([sx]|[cs]h)$') ? 'es' : 's'))`;
}

export interface KindRights {
  verb: string;
  /** CEL: a list of `[group, kind, namespace]`. `*` is any group or kind, and an empty namespace is all of them. */
  kinds: string;
  /** Follows the missing right in a denial. */
  why: string;
}

/** Rules that demand a verb on each of some kinds. CEL has no loop that can afford it, so each takes a rule. */
export function demandRights(
  { verb, kinds, why }: KindRights,
  catalog: Catalog,
): Required<Pick<GuardRules, "variables" | "validations">> {
  const resources = `variables.resources[?(k[0] + '/' + k[1])].orValue(k[0] + '/' + ${pluralOf("k[1]")})`;
  const variables: Record<string, string> = {
    resources: resourceTable(catalog),
    mayAll: may(verb, "'*'", "'*'", NAMESPACE),
    left0: `${kinds}.map(k, ${resources}.split(',').map(r, r + '/' + k[2]).join(',')).join(',').split(',').filter(r, r != '')`,
  };
  const validations: GuardRules["validations"] = [];
  const passes = (index: number): string => `variables.mayAll || size(variables.left${index}) == 0`;
  for (let index = 0; index < MAX_CHECKED_KINDS; index++) {
    const left = `variables.left${index}`;
    const [group, plural, namespace] = [0, 1, 2].map((part) => `${left}[0].split('/')[${part}]`);
    variables[`left${index + 1}`] = `${left}.filter(r, r != ${left}[0])`;
    validations.push({
      expression: `${passes(index)} || ${may(verb, `${group}`, `${plural}`, namespace)}`,
      messageExpression: `size(${left}) == 0 ? '' : 'you need the right to ${verb} ' + ${plural} + (${group} == '' ? '' : '.' + ${group}) + (${namespace} == '' ? ' in all namespaces' : ' in namespace ' + ${namespace}) + ${celString(`: ${why}`)}`,
    });
  }
  validations.push({
    expression: passes(MAX_CHECKED_KINDS),
    message: `you need the right to ${verb} *.* to name more than ${MAX_CHECKED_KINDS} kinds; split this object`,
  });
  return { variables, validations };
}
