import type { JsonRecord } from "@fleetward/shared/data/json";
import { expect } from "vitest";
import { Api } from "./api.ts";
import { hub } from "./fleet.ts";
import { object } from "./objects.ts";
import { uniqueName } from "./test.ts";
import { eventually } from "./waiting.ts";

const RBAC = "rbac.authorization.k8s.io";

/** A ClusterRole's name, or verbs and resources as kubectl takes them: `get,list deployments.apps,secrets`. */
type Grant = string;

function rulesOf(grant: Grant): JsonRecord[] {
  const [verbs = "", resources = ""] = grant.split(" ");
  return resources.split(",").map((resource) => {
    const [plural, ...group] = resource.split(".");
    return { verbs: verbs.split(","), apiGroups: [group.join(".")], resources: [plural] };
  });
}

/** Binds a ClusterRole to a user's account, in a namespace or, if that is empty, in the whole cluster. */
export async function bind({ name }: Api, ns: string, role: string, site: Api = hub): Promise<void> {
  const id = `${ns && `${ns}/`}${name}-${role.replace("fleetward-", "")}`;
  await site.apply(
    object(`${RBAC}/v1`, ns ? "RoleBinding" : "ClusterRoleBinding", id, {
      roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: role },
      subjects: [{ kind: "ServiceAccount", namespace: "default", name }],
    }),
  );
}

export type User = Api & { kubeconfig: string };

/** A new user of the hub with these rights in a namespace, or in the whole cluster if it is empty. */
export async function userWith(ns: string, ...grants: Grant[]): Promise<User> {
  const name = uniqueName();
  const kubeconfig = await hub.accountKubeconfig("default", name);
  const user = Object.assign(new Api(name, kubeconfig), { kubeconfig });
  const rules = [...grants.filter((grant) => grant.includes(" ")), "get markers.example.com"].flatMap(
    rulesOf,
  );
  await hub.apply(object(`${RBAC}/v1`, "ClusterRole", name, { rules }));
  for (const role of [...grants.filter((grant) => !grant.includes(" ")), name]) await bind(user, ns, role);
  // The last binding is in force once this is allowed, and so are those before it.
  const resourceAttributes = { verb: "get", group: "example.com", resource: "markers", namespace: ns };
  await eventually(async () => {
    const path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
    const body = JSON.stringify({ spec: { resourceAttributes } });
    expect(await user.client.request({ method: "POST", path, body })).toMatchObject({
      status: { allowed: true },
    });
  });
  return user;
}

/** Waits for a write to be denied by a guard, for want of a right such as `list secrets`. */
export async function lacks(right: string, write: Promise<unknown>): Promise<void> {
  const message = expect.stringContaining(`you need the right to ${right}`);
  await expect(write).rejects.toMatchObject({ status: 403, message });
}
