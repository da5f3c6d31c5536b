import {
  APPROVAL_ANNOTATION,
  APPROVE_VERB,
  APPROVER_ROLE,
  approverAnnotation,
  type ApprovalKind,
} from "../api/approvals.ts";
import { GROUP, RIGHTS_GUARD } from "../api/names.ts";
import { annotationField, CALLER, namesCaller } from "./caller.ts";
import { celString, defineGuard, isExempt, type Exemptions, type Guard } from "./policy.ts";
import { changes, may, NAMESPACE } from "./rights.ts";

const KINDS = Object.keys(APPROVAL_ANNOTATION) as ApprovalKind[];
const PLURAL = "request.resource.resource";
/** The name comes from the object, because a request to delete a collection has none. */
const NAME = "string((object == null ? oldObject : object).metadata.name)";
const IS_UPDATE = "request.operation == 'UPDATE'";

function fieldsOf(kind: ApprovalKind): [token: string, by: string] {
  return [annotationField(APPROVAL_ANNOTATION[kind]), annotationField(approverAnnotation(kind))];
}

/** CEL: the request gives an approval, or puts another name to one. Anyone who may edit can take one back. */
function gives(kind: ApprovalKind): string {
  const [token, by] = fieldsOf(kind);
  return `object != null && object.${token}.hasValue() && (oldObject == null || ${changes(token)} || ${changes(by)})`;
}

function stagesOf(object: string): string {
  return `${object}.spec.?rollout.?stages.orValue([])`;
}

/** CEL: an update changes which members are behind which approval. Soaks and timeouts are the author's to choose. */
const MOVES_GATES = ["s.name", "s.?clusters.orValue({})", "s.?approval.orValue(false)"]
  .map((part) => `${stagesOf("object")}.map(s, ${part}) != ${stagesOf("oldObject")}.map(s, ${part})`)
  .join(" || ");

/** CEL: an update changes more than approvals. */
const EDITS = [
  ...["spec", "metadata.?labels", "metadata.?finalizers", "metadata.?ownerReferences"].map(changes),
  ...["object", "oldObject"].map(
    (object) =>
      `${object}.metadata.?annotations.orValue({}).exists(k, !(k in variables.approvalKeys) && ${changes("metadata.?annotations[?k]")})`,
  ),
].join(" || ");

function needs(verb: string, purpose: string): string {
  const where = `(${NAMESPACE} == '' ? '' : ' in namespace ' + ${NAMESPACE})`;
  return `'you need the right to ${verb} ' + ${PLURAL} + '.${GROUP} ' + ${NAME} + ${where} + ${celString(` ${purpose}`)}`;
}

/**
 * Keeps approvals, and the stages that ask for them, to those with the verb `approve` on the placement. An approval is an
 * annotation, so approvers have `patch` too. Without `update` beside it, this lets them change nothing else.
 * `agent` is the hub agent's user, which takes spent tokens out of a list.
 */
export function approvalGuard(exemptions: Exemptions, agent: string): Guard {
  const mayOnPlacement = (verb: string): string => may(verb, celString(GROUP), PLURAL, NAMESPACE, NAME);
  const role = `the role ${APPROVER_ROLE} has it`;
  return defineGuard(RIGHTS_GUARD.approvals, {
    resources: [
      {
        groups: [GROUP],
        plurals: ["placements", "clusterplacements"],
        operations: ["CREATE", "UPDATE", "DELETE"],
      },
    ],
    conditions: { "not-the-agent": `${CALLER} != ${celString(agent)}` },
    variables: {
      approvalKeys: JSON.stringify(
        KINDS.flatMap((kind) => [APPROVAL_ANNOTATION[kind], approverAnnotation(kind)]),
      ),
      mayApprove: mayOnPlacement(APPROVE_VERB),
      mayUpdate: mayOnPlacement("update"),
      // A backup holds other people's approvals. Only the agent, an admin or a backup tool creates bindings everywhere.
      isRestore: `oldObject == null && ${may("create", celString(GROUP), "'resourcebindings'")}`,
      ...Object.fromEntries(KINDS.map((kind) => [`gives${kind}`, gives(kind)])),
      approves: KINDS.map((kind) => `variables.gives${kind}`).join(" || "),
      isGated: `oldObject != null && !has(oldObject.metadata.deletionTimestamp) && ${stagesOf("oldObject")}.exists(s, s.?approval.orValue(false) == true)`,
      // An owner that does not exist has the placement deleted. Exempt callers collect garbage and empty namespaces.
      removes: `!${isExempt(exemptions)} && (object == null || ${changes("metadata.?ownerReferences")})`,
    },
    validations: [
      {
        expression: "!variables.approves || variables.mayApprove || variables.isRestore",
        messageExpression: `${needs(APPROVE_VERB, `to give an approval; ${role}`)} + (oldObject == null ? ', or leave out the annotations ${GROUP}/approved-*' : '')`,
      },
      ...KINDS.map((kind) => {
        const [token, by] = fieldsOf(kind);
        const label = `an approval names who gives it, as \`fleetward approve\` of the hub's version does: the annotation ${approverAnnotation(kind)}`;
        const { expression, messageExpression } = namesCaller({
          by,
          what: [token],
          label,
          unless: "variables.isRestore",
        });
        return { expression: `!variables.gives${kind} || ${expression}`, messageExpression };
      }),
      {
        expression: `!(${IS_UPDATE}) || !variables.isGated || !(${MOVES_GATES}) || variables.mayApprove`,
        messageExpression: needs(
          APPROVE_VERB,
          `to change or remove spec.rollout.stages, since one of them asks for approval; ${role}`,
        ),
      },
      {
        expression: "!variables.isGated || !variables.removes || variables.mayApprove",
        messageExpression: needs(
          APPROVE_VERB,
          `to delete it or change its owners, since one of its stages asks for approval; ${role}`,
        ),
      },
      {
        expression: `!(${IS_UPDATE}) || !(${EDITS}) || variables.mayUpdate || !variables.mayApprove`,
        messageExpression: needs("update", "to change more than its approvals"),
      },
    ],
  });
}
