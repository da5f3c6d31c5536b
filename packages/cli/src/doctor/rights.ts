import type { Side } from "@fleetward/shared/api/crds";
import { GROUP, HUB_GUARD } from "@fleetward/shared/api/names";
import { valueAt } from "@fleetward/shared/data/json";
import { agentName } from "../cluster/agent-deployment.ts";
import { failed, ok, some, type Verdict } from "./finding.ts";
import type { Installation } from "./installation.ts";

interface Right {
  verb: string;
  group: string;
  resource: string;
  subresource?: string;
  namespace?: string;
  name?: string;
}

function may(verbs: string[], on: Omit<Right, "verb">): Right[] {
  return verbs.map((verb) => ({ verb, ...on }));
}

function rightsOf(side: Side, namespace: string): Right[] {
  const everything = { group: "*", resource: "*" };
  const read = may(["get", "list", "watch"], everything);
  const write = ["create", "patch", "delete"];
  if (side === "member") {
    const roles = { group: "rbac.authorization.k8s.io", resource: "clusterroles" };
    return [...read, ...may(write, everything), ...may(["bind", "escalate"], roles)];
  }
  return [
    ...read,
    ...["memberclusters", "resourcebindings"].flatMap((resource) => may(write, { group: GROUP, resource })),
    ...[
      "placements",
      "clusterplacements",
      "overrides",
      "clusteroverrides",
      "memberclusters",
      "resourcebindings",
    ].flatMap((resource) => may(["patch"], { group: GROUP, resource, subresource: "status" })),
    ...["validatingadmissionpolicies", "validatingadmissionpolicybindings"].flatMap((resource) =>
      may(["create", "patch"], { group: "admissionregistration.k8s.io", resource, name: HUB_GUARD }),
    ),
    ...may(["create"], { group: "authentication.k8s.io", resource: "tokenreviews" }),
    ...may(["create"], { group: "authorization.k8s.io", resource: "subjectaccessreviews" }),
    ...may(write, { group: "", resource: "secrets", namespace }),
    ...may(["create", "patch"], { group: "", resource: "configmaps", namespace }),
    ...may(["create", "patch"], { group: "coordination.k8s.io", resource: "leases", namespace }),
  ];
}

function describe({ verb, resource, subresource }: Right): string {
  return `${verb} ${resource === "*" ? "every kind" : resource}${subresource ? `/${subresource}` : ""}`;
}

/** Asks the API server what the agent's service account may do. */
export async function checkRights({ client, side, namespace, deployment }: Installation): Promise<Verdict> {
  const account = deployment?.spec.template.spec.serviceAccountName ?? agentName(side);
  const user = `system:serviceaccount:${namespace}:${account}`;
  const groups = ["system:authenticated", "system:serviceaccounts", `system:serviceaccounts:${namespace}`];
  const answers = await Promise.all(
    rightsOf(side, namespace).map(async (resourceAttributes) => {
      const review = await client.request({
        method: "POST",
        path: "/apis/authorization.k8s.io/v1/subjectaccessreviews",
        body: JSON.stringify({ spec: { user, groups, resourceAttributes } }),
      });
      return valueAt(review, "status", "allowed") === true ? [] : [describe(resourceAttributes)];
    }),
  );
  const lacking = answers.flat();
  if (lacking.length === 0) return ok(`the service account ${namespace}/${account} has its rights`);
  return failed(
    `the service account ${namespace}/${account} cannot ${some(lacking)}`,
    `restore its roles with \`helm upgrade --install\` of the ${side} chart`,
  );
}
