import { GROUP, RIGHTS_GUARD } from "../api/names.ts";
import { celString, defineGuard, type Exemptions, type Guard, type GuardRules } from "./policy.ts";
import { may, NAMESPACE, writesOrRemoves } from "./rights.ts";

/** CEL: an entry `e` could send a Secret that is withheld, itself or as a dependency, or test or put back a value. */
const TOUCHES_SECRETS = "has(e.omit) || has(e.merge) || has(e.patches)";

/** The rules for one version of an override, whose placement's namespace and name are in the variable `placement`. */
function rulesFor(object: string, placement: string): GuardRules["validations"] {
  const [namespace, name] = [`${placement}[0]`, `${placement}[1]`];
  const plural = `(${namespace} == '' ? 'clusterplacements' : 'placements')`;
  const where = `(${namespace} == '' ? '' : ' in namespace ' + ${namespace})`;
  return [
    {
      expression: `${object} == null || ${may("update", celString(GROUP), plural, namespace, name)}`,
      messageExpression: `'you need the right to update ' + ${plural} + '.${GROUP} ' + ${name} + ${where} + ': an override changes what its placement sends'`,
    },
    {
      expression: `${object} == null || !${object}.spec.entries.exists(e, ${TOUCHES_SECRETS}) || ${may("list", "''", "'secrets'", namespace)}`,
      messageExpression: `'you need the right to list secrets' + ${where} + ': omit, merge and patches can change which Secrets a member gets'`,
    },
  ];
}

function placementOf(object: string): string {
  const name = `string(${object}.spec.placement)`;
  return `${object} == null ? ['', ''] : ${name}.contains('/') ? ${name}.split('/') : [${NAMESPACE}, ${name}]`;
}

/** Lets an override be written or deleted only by someone who could edit its placement instead. */
export function overrideGuard(exemptions: Exemptions): Guard {
  const operations = ["CREATE", "UPDATE", "DELETE"];
  return defineGuard(RIGHTS_GUARD.overrides, {
    resources: [{ groups: [GROUP], plurals: ["overrides", "clusteroverrides"], operations }],
    conditions: { "changes-what-is-sent": writesOrRemoves(["spec"], exemptions) },
    variables: { after: placementOf("object"), before: placementOf("oldObject") },
    validations: [...rulesFor("object", "variables.after"), ...rulesFor("oldObject", "variables.before")],
  });
}
