import { ANNOTATION, GROUP, LABEL, RIGHTS_GUARD } from "../api/names.ts";
import { KIND_LINE, LAST_WORD, ORDINARY_KINDS } from "../envelope/reach.ts";
import type { Catalog } from "../kube/discovery.ts";
import { celString, defineGuard, type Exemptions, type Guard } from "./policy.ts";
import { celMap, demandRights, IS_FLEET_ADMIN, NAMESPACE, writesOrRemoves } from "./rights.ts";

function label(object: string, name: string): string {
  return `${object}.metadata.?labels[?${celString(name)}].orValue('') == 'true'`;
}

/** CEL: what `reachOf` gives, as text with commas. */
function kindsOf(object: string): string {
  const annotation = (name: string): string => `${object}.metadata.?annotations[?${celString(name)}]`;
  const isOpaque = `request.kind.kind == 'Secret' || has(${object}.binaryData) || ${annotation(ANNOTATION.packDigest)}.hasValue()`;
  const inText = `!has(${object}.data) ? '' : ${object}.data.map(key, string(${object}.data[key]).findAll(${celString(KIND_LINE)}).map(line, variables.ordinary[?line.find(${celString(LAST_WORD)})].orValue('*')).join(',')).join(',')`;
  const listed = annotation(ANNOTATION.kinds);
  return `${object} == null || !(${label(object, LABEL.envelope)}) ? '' : ${listed}.hasValue() ? string(${listed}.value()).replace(' ', '') : ${isOpaque} ? '*' : ${inText}`;
}

/** Demands `create` on the kinds in the variables `after` and `before`, and that no version is cluster-wide. */
export function demandReach(what: string, remedy: string, catalog: Catalog): ReturnType<typeof demandRights> {
  // What an opaque envelope held cannot be told, but a writer of Placements could remove all of it already.
  const before = `variables.before.split(',').map(k, k == '*' ? 'Placement.${GROUP}' : k)`;
  const { variables, validations } = demandRights(
    {
      verb: "create",
      kinds: `(variables.after.split(',') + ${before}).filter(k, k != '').map(k, k == '*' ? ['*', '*', ${NAMESPACE}] : [(k + '.').split('.', 2)[1].find('.*[^.]'), k.split('.')[0], ${NAMESPACE}])`,
      why: `${what} carries only what its writer may create; if it holds less, list its kinds in the annotation ${ANNOTATION.kinds}, such as "Job.batch,Service"`,
    },
    catalog,
  );
  const staysHome = {
    expression: `![object, oldObject].exists(o, o != null && ${label("o", LABEL.clusterWide)})`,
    message: `you need the right to create clusterplacements.${GROUP} to write or delete ${what} with the label ${LABEL.clusterWide}; ${remedy}`,
  };
  return { variables, validations: [staysHome, ...validations] };
}

/** Lets an envelope be written, changed or deleted only by someone with the rights that its reach stands for. */
export function envelopeGuard(exemptions: Exemptions, catalog: Catalog): Guard {
  const contents = ["?data", "?binaryData", "metadata.?labels", "metadata.?annotations"];
  const remedy = "for a pack of your own that stays in its namespace, run `fleetward pack --scope namespace`";
  const rights = demandReach("an envelope", remedy, catalog);
  return defineGuard(RIGHTS_GUARD.envelopes, {
    objectLabels: { [LABEL.envelope]: "true" },
    resources: [
      { groups: [""], plurals: ["configmaps", "secrets"], operations: ["CREATE", "UPDATE", "DELETE"] },
    ],
    conditions: {
      "changes-contents": writesOrRemoves(contents, exemptions),
      "not-fleet-admin": `!${IS_FLEET_ADMIN}`,
    },
    variables: {
      ordinary: celMap([...ORDINARY_KINDS].map(([kind, group]) => [kind, `${kind}.${group}`])),
      after: kindsOf("object"),
      before: kindsOf("oldObject"),
      ...rights.variables,
    },
    validations: rights.validations,
  });
}
