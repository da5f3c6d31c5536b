import type { Side } from "@fleetward/shared/api/crds";
import { GROUP, HUB_GUARD } from "@fleetward/shared/api/names";
import { valueAt } from "@fleetward/shared/data/json";
import { POLICIES, POLICY_BINDINGS } from "@fleetward/shared/kube/resource";
import { agentName } from "../cluster/agent-deployment.ts";
import { failed, ok, some, warning, type Verdict } from "./finding.ts";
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

/** The hub chart's admission policy that keeps the agent out of nodes, pods and services. */
const NO_CONNECT = "fleetward-hub-no-connect";

/** What the hub agent never needs. Kubernetes takes either verb for opening a connection. */
const HUB_EXCESS = [
  ...may(["get"], { group: "", resource: "pods", subresource: "log" }),
  ...Object.entries({
    nodes: ["proxy"],
    services: ["proxy"],
    pods: ["exec", "attach", "portforward", "proxy"],
  }).flatMap(([resource, subresources]) =>
    subresources.flatMap((subresource) => may(["get", "create"], { group: "", resource, subresource })),
  ),
];

function rightsOf(side: Side, namespace: string): Right[] {
  const everything = { group: "*", resource: "*" };
  const read = may(["list", "watch"], everything);
  const write = ["create", "patch", "delete"];
  if (side === "member") {
    const roles = { group: "rbac.authorization.k8s.io", resource: "clusterroles" };
    return [...read, ...may(["get", ...write], everything), ...may(["bind", "escalate"], roles)];
  }
  const records = ["memberclusters", "resourcebindings"];
  const withStatus = [
    "placements",
    "clusterplacements",
    "overrides",
    "clusteroverrides",
    "charts",
    ...records,
  ];
  return [
    ...read,
    ...may(["get"], { group: "", resource: "namespaces" }),
    ...may(["get"], { group: "apiextensions.k8s.io", resource: "customresourcedefinitions" }),
    ...may(["get"], { group: "apiregistration.k8s.io", resource: "apiservices" }),
    ...records.flatMap((resource) => may(["get", ...write], { group: GROUP, resource })),
    ...withStatus.flatMap((resource) => may(["patch"], { group: GROUP, resource, subresource: "status" })),
    ...["validatingadmissionpolicies", "validatingadmissionpolicybindings"].flatMap((resource) =>
      may(["get", "create", "patch"], { group: "admissionregistration.k8s.io", resource, name: HUB_GUARD }),
    ),
    ...may(["create"], { group: "authentication.k8s.io", resource: "tokenreviews" }),
    ...may(["create"], { group: "authorization.k8s.io", resource: "subjectaccessreviews" }),
    ...may(["get"], { group: "", resource: "services", namespace }),
    ...may(["get", ...write], { group: "", resource: "secrets", namespace }),
    ...may(["get", "create", "patch"], { group: "", resource: "configmaps", namespace }),
    ...may(["get", "create", "patch"], { group: "coordination.k8s.io", resource: "leases", namespace }),
  ];
}

function describe({ verb, resource, subresource }: Right): string {
  return `${verb} ${resource === "*" ? "every kind" : resource}${subresource ? `/${subresource}` : ""}`;
}

/** Asks the API server what the agent's service account may do. */
export async function checkRights({ kube, side, namespace, deployment }: Installation): Promise<Verdict> {
  const account = deployment?.spec.template.spec.serviceAccountName ?? agentName(side);
  const user = `system:serviceaccount:${namespace}:${account}`;
  const groups = ["system:authenticated", "system:serviceaccounts", `system:serviceaccounts:${namespace}`];
  const isAllowed = async (resourceAttributes: Right): Promise<boolean> => {
    const path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
    const body = JSON.stringify({ spec: { user, groups, resourceAttributes } });
    return valueAt(await kube.request({ method: "POST", path, body }), "status", "allowed") === true;
  };
  const answered = async (allowed: boolean, rights: Right[]): Promise<string[]> => {
    const answers = await Promise.all(rights.map(isAllowed));
    return rights.filter((_right, index) => answers[index] === allowed).map(describe);
  };
  const who = `the service account ${namespace}/${account}`;
  const upgrade = `\`helm upgrade --install\` of the ${side} chart`;
  const lacking = await answered(false, rightsOf(side, namespace));
  if (lacking.length > 0)
    return failed(`${who} cannot ${some(lacking)}`, `restore its roles with ${upgrade}`);
  if (side === "hub") {
    const excess = await answered(true, HUB_EXCESS);
    if (excess.length > 0)
      return warning(
        `${who} may ${some(excess)}, which it never needs`,
        `run ${upgrade}, and take away any other role that it has`,
      );
    const parts = await Promise.all(
      [POLICIES, POLICY_BINDINGS].map((kind) => kube.get(kind, { name: NO_CONNECT })),
    );
    if (parts.includes(undefined))
      return warning(
        `the admission policy ${NO_CONNECT}, which keeps ${who} out of nodes and pods, is missing or unbound`,
        `restore it with ${upgrade}`,
      );
  }
  return ok(`${who} has its rights`);
}
