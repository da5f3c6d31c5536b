import type { Problem } from "../api/conditions.ts";
import type { HealthRule } from "../api/health-rule.ts";
import { matchesObject } from "../api/matching.ts";
import { REASON } from "../api/names.ts";
import { Meter } from "../cel/meter.ts";
import { kindKey } from "../kube/object-key.ts";
import { groupOf, type KubeObject } from "../kube/resource.ts";
import { withoutEnv } from "../redaction/env.ts";
import { byConvention } from "./convention.ts";
import { expressionFault, whyNotTrue } from "./expression.ts";
import { rulesFor } from "./index.ts";
import { failing, type HealthVerdict } from "./verdict.ts";

/** Why a member's object is not healthy: by the first rule that matches, else its kind's, else the conventions. */
export function whyUnhealthy(live: KubeObject, rules: readonly HealthRule[]): HealthVerdict | undefined {
  const verdict = judge(live, rules);
  // It may quote a controller, which may quote the object.
  return verdict && { ...verdict, message: withoutEnv(verdict.message, live) };
}

function judge(live: KubeObject, rules: readonly HealthRule[]): HealthVerdict | undefined {
  const kind = kindKey(live);
  // Even a yes or no would let a rule's author read a Secret, a bit at a time.
  if (kind === "/Secret") return undefined;
  const rule = rules.find((candidate) => matchesObject(candidate, live));
  if (!rule) return (rulesFor(kind).unhealthy ?? byConvention)(live);
  const cause = whyNotTrue(rule.expression, live);
  return failing(cause && `its health rule ${cause}`);
}

/** A placement's rules are asked about at each of its reports. */
const checked = new WeakMap<readonly HealthRule[], Problem[]>();

/** The rules that can never work. */
export function healthRuleProblems(rules: readonly HealthRule[]): Problem[] {
  const meter = new Meter();
  const problems =
    checked.get(rules) ??
    rules.flatMap(({ apiVersion = "v1", kind, expression }, index) => {
      const isSecret = kind === "Secret" && groupOf(apiVersion) === "";
      const fault = isSecret
        ? "has no effect, since rules never read Secrets"
        : expressionFault(expression, meter);
      if (!fault) return [];
      const message = `health rule ${index + 1}, for ${kind}, ${fault.slice(0, 300)}; correct or remove it`;
      return [{ reason: REASON.invalidHealthRule, message }];
    });
  checked.set(rules, problems);
  return problems;
}
