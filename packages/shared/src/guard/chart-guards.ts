import { CHARTS } from "../api/chart.ts";
import { ANNOTATION, GROUP, LABEL, RIGHTS_GUARD } from "../api/names.ts";
import type { Catalog } from "../kube/discovery.ts";
import { demandReach } from "./envelope-guard.ts";
import { celEntry, celString, defineGuard, type Exemptions, type Guard } from "./policy.ts";
import { IS_FLEET_ADMIN, may, NAMESPACE, writesOrRemoves } from "./rights.ts";

const operations = ["CREATE", "UPDATE", "DELETE"];
const NOT_FLEET_ADMIN = { "not-fleet-admin": `!${IS_FLEET_ADMIN}` };

/** CEL: what `reachOf` gives for a Chart, as text with commas. */
function kindsOf(object: string): string {
  return `${object} == null ? '' : string(${object}.metadata.?annotations[?${celString(ANNOTATION.kinds)}].orValue('*')).replace(' ', '')`;
}

/** Lets a Chart be written as an envelope may, and only by someone who may read what it names. */
export function chartGuard(exemptions: Exemptions, catalog: Catalog): Guard {
  const rights = demandReach("a Chart", "a Chart that stays in its namespace needs no label", catalog);
  const takes = (kind: string): string =>
    `object.spec.?valuesFrom.orValue([]).exists(v, v.kind == '${kind}')`;
  const reads = {
    secrets: `has(object.spec.credentials) || has(object.spec.installed) || ${takes("Secret")}`,
    configmaps: takes("ConfigMap"),
  };
  return defineGuard(RIGHTS_GUARD.charts, {
    resources: [{ groups: [GROUP], plurals: [CHARTS.plural], operations }],
    conditions: {
      "changes-contents": writesOrRemoves(["spec", "metadata.?labels", "metadata.?annotations"], exemptions),
      ...NOT_FLEET_ADMIN,
    },
    variables: { after: kindsOf("object"), before: kindsOf("oldObject"), ...rights.variables },
    validations: [
      ...Object.entries(reads).map(([plural, isNamed]) => ({
        expression: `object == null || !(${isNamed}) || ${may("list", "''", celString(plural), NAMESPACE)}`,
        message: `you need the right to list ${plural} in this namespace to write a Chart that reads one`,
      })),
      ...rights.validations,
    ],
  });
}

/** Keeps the values of a cluster-wide Chart to those who could write the Chart. Envelopes have their own guard. */
export function valuesGuard(exemptions: Exemptions): Guard {
  const isEnvelope = `${celEntry("o", "labels", LABEL.envelope)} == 'true'`;
  return defineGuard(RIGHTS_GUARD.values, {
    objectLabels: { [LABEL.clusterWide]: "true" },
    resources: [{ groups: [""], plurals: ["configmaps", "secrets"], operations }],
    conditions: {
      "no-envelope": `![object, oldObject].exists(o, o != null && ${isEnvelope})`,
      "changes-contents": writesOrRemoves(["?data", "?binaryData", "metadata.?labels"], exemptions),
    },
    validations: [
      {
        expression: IS_FLEET_ADMIN,
        message: `you need the right to create clusterplacements.${GROUP} to write or delete an object with the label ${LABEL.clusterWide}: a Chart that may carry anything can take its values from it`,
      },
    ],
  });
}
