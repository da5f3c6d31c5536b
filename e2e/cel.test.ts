import { EXPRESSIONS, SUBJECT } from "@fleetward/shared/cel/test-expressions";
import { messageOf } from "@fleetward/shared/errors";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { expect } from "vitest";
import { member1 } from "./harness/fleet.ts";
import { namespace, object } from "./harness/objects.ts";
import { test, uniqueName } from "./harness/test.ts";

const ADMISSION = "admissionregistration.k8s.io/v1";

// The unit tests hold health rules to the same table.
test("Kubernetes gives each expression the outcome that a health rule does", async ({ onTestFinished }) => {
  const name = uniqueName();
  const policy = (expressions: string[]) =>
    object(ADMISSION, "ValidatingAdmissionPolicy", name, {
      spec: {
        matchConstraints: {
          namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } },
          resourceRules: [
            { apiGroups: ["apps"], apiVersions: ["v1"], operations: ["CREATE"], resources: ["deployments"] },
          ],
        },
        validations: expressions.map((text) => ({
          expression: text.replaceAll("self", "object"),
          message: "is false",
        })),
      },
    });
  const refusal = async (path: string, body: object): Promise<string | undefined> => {
    try {
      await member1.client.request({
        method: "POST",
        path,
        query: { dryRun: "All" },
        body: JSON.stringify(body),
      });
      return undefined;
    } catch (error) {
      if (hasStatus(error, 422)) return messageOf(error);
      throw error;
    }
  };
  const compiles = async (expression: string): Promise<boolean> =>
    !(await refusal(`/apis/${ADMISSION}/validatingadmissionpolicies`, policy([expression])));
  const run = async (index: number): Promise<string> => {
    const subject = { ...SUBJECT, metadata: { ...SUBJECT.metadata, name: `n${index}` } };
    const why = await refusal(`/apis/apps/v1/namespaces/${name}/deployments`, subject);
    if (why === undefined) return "true";
    if (why.endsWith("is false")) return "false";
    return why.includes("resulted in error") ? "error" : why;
  };

  const valid: string[] = [];
  for (const { expression } of EXPRESSIONS) if (await compiles(expression)) valid.push(expression);
  // The Deployment's name picks the one expression that runs.
  const all = policy(
    [...valid, "false"].map((text, index) => `self.metadata.name != 'n${index}' || (${text})`),
  );
  const binding = object(ADMISSION, "ValidatingAdmissionPolicyBinding", name, {
    spec: { policyName: name, validationActions: ["Deny"] },
  });
  onTestFinished(async () => {
    await Promise.all([member1.delete(binding), member1.delete(all)]);
  });
  await member1.apply(namespace(name), all, binding);
  await expect.poll(() => run(valid.length), { timeout: 30_000 }).toBe("false");

  for (const { expression, outcome } of EXPRESSIONS) {
    const index = valid.indexOf(expression);
    expect.soft(index < 0 ? "invalid" : await run(index), expression).toBe(outcome);
  }
});
