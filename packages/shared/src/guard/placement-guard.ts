import { CHARTS } from "../api/chart.ts";
import { ANNOTATION, GROUP, RIGHTS_GUARD } from "../api/names.ts";
import { rulesFor } from "../kinds/index.ts";
import type { Catalog } from "../kube/discovery.ts";
import { kindKey } from "../kube/object-key.ts";
import { celString, defineGuard, type Guard } from "./policy.ts";
import { changes, demandRights, IS_FLEET_ADMIN, may, NAMESPACE } from "./rights.ts";

const DEPENDENCIES = "['Secret', 'ConfigMap', 'ServiceAccount', 'PersistentVolumeClaim']";

/** CEL, of an entry `e` in `spec.resources`. A namespace with a wildcard counts as all namespaces. */
const KIND = "string(e.?kind.orValue('*'))";
const ENTRY_GROUP = "(has(e.apiVersion) ? string(e.apiVersion).find('^.*/').replace('/', '') : '*')";
const ENTRY_NAMESPACE = `string(e.?namespace.orValue(${NAMESPACE})).find('^[^*?]*$')`;

/** CEL: the kinds that a placement `object` can send, as `demandRights` takes them. */
function sentBy(object: string, catalog: Catalog): string {
  const referring = catalog.watchable().filter((resource) => rulesFor(kindKey(resource)).needs);
  // A ConfigMap or Secret may be an envelope, whose contents have dependencies too.
  const kinds = ["*", "ConfigMap", "Secret", CHARTS.kind, ...referring.map(({ kind }) => kind)];
  const entries = `${object}.spec.resources`;
  const follows = `${object}.spec.?dependencies.orValue(true) == true && ${KIND} in ${JSON.stringify(kinds)}`;
  const named = `${entries}.map(e, [${ENTRY_GROUP}, ${KIND}, ${ENTRY_NAMESPACE}])`;
  // The hub agent withholds a pack's Secrets from a Placement that is not checked for them, but not from a ClusterPlacement.
  // A chart's objects hold whatever Secrets its values come from.
  const packed = `${entries}.filter(e, ${KIND} == ${celString(CHARTS.kind)} || (${NAMESPACE} == '' && ${KIND} == 'ConfigMap')).map(e, ['', 'Secret', ${ENTRY_NAMESPACE}])`;
  const needed = `${entries}.filter(e, ${follows}).map(e, ${DEPENDENCIES}.map(k, k + '/' + ${ENTRY_NAMESPACE}).join(',')).join(',').split(',').filter(k, k != '').map(k, [''] + k.split('/'))`;
  return `${object} == null ? [] : ${named} + ${packed} + ${needed}`;
}

/** CEL: the request may release what the spec does not show: an earlier revision, or an object that was omitted. */
const RELEASES = `(oldObject != null && (${[
  ANNOTATION.undo,
  ANNOTATION.approvedWithheld,
  ANNOTATION.overrideRecord,
]
  .map((name) => changes(`metadata.?annotations[?${celString(name)}]`))
  .join(" || ")}))`;
const EXISTING = "spec.?apply.?existing.orValue('Refuse')";

/** Lets a placement be written only by someone who may read what it sends. */
export function placementGuard(catalog: Catalog): Guard {
  const rights = demandRights(
    {
      verb: "list",
      // What it sent before counts too: a rollout may still give that to a member that is added now.
      kinds: "(variables.after + variables.before)",
      why: "a placement sends only what its writer may read; it sends the kinds in spec.resources, in every API group unless apiVersion is given, and their dependencies unless spec.dependencies is false",
    },
    catalog,
  );
  return defineGuard(RIGHTS_GUARD.placements, {
    resources: [
      { groups: [GROUP], plurals: ["placements", "clusterplacements"], operations: ["CREATE", "UPDATE"] },
    ],
    conditions: { "changes-what-is-sent": `oldObject == null || ${changes("spec")} || ${RELEASES}` },
    variables: {
      after: sentBy("object", catalog),
      before: sentBy("oldObject", catalog),
      ...rights.variables,
    },
    validations: [
      {
        expression: `${NAMESPACE} == '' || object.${EXISTING} == 'Refuse' || (oldObject != null && !(${changes(EXISTING)} || ${changes("spec.clusters")})) || ${IS_FLEET_ADMIN}`,
        message: `you need the right to create clusterplacements.${GROUP} to set apply.existing, or to change the members of a Placement that has it: it opens a namespace that others use on those members`,
      },
      ...rights.validations,
      {
        expression: `!${RELEASES} || ${may("list", "''", "'secrets'", NAMESPACE)}`,
        message:
          "you need the right to list secrets to undo a rollout, or to approve or forget what is withheld: either may send Secrets",
      },
    ],
  });
}
