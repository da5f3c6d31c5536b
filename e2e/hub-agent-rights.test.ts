import { HUB_NAMESPACE } from "@fleetward/shared/api/names";
import { afterAll, beforeAll, expect } from "vitest";
import { Api } from "./harness/api.ts";
import { hub, member1 } from "./harness/fleet.ts";
import { clusterPlacement, object, selecting, withMetadata } from "./harness/objects.ts";
import { DENIED, place } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

const RBAC = "rbac.authorization.k8s.io/v1";
/** None of these objects exists, so a request that is let through gets 404 and reaches nothing. */
const CONNECTIONS = [
  "nodes/absent/proxy",
  "namespaces/default/services/absent/proxy",
  ...["exec", "attach", "portforward", "proxy"].map((to) => `namespaces/default/pods/absent/${to}`),
];

let agent: Api;

const call = ({ client }: Api, method: string, path: string) =>
  client.request({ method, path: `/api/v1/${path}`, attempts: 1 });

async function doctorOnRights() {
  const { findings } = JSON.parse((await hub.tryCli("doctor", "-o", "json")).stdout);
  return findings.find(({ check }: { check: string }) => check === "rights");
}

beforeAll(async () => {
  agent = new Api("agent", await hub.cluster.serviceAccountKubeconfig(HUB_NAMESPACE, "fleetward-hub"));
});

afterAll(() => agent.client.close());

test.for([...CONNECTIONS, "namespaces/default/pods/absent/log"])(
  "the hub agent's role refuses %s",
  async (path) => {
    for (const method of ["GET", "POST", "PUT", "PATCH", "DELETE"]) {
      const refusal = { status: 403, message: expect.stringMatching(/cannot \w+ resource/) };
      await expect(call(agent, method, path), method).rejects.toMatchObject(refusal);
    }
  },
);

test("the hub agent cannot connect even with a role that allows it, and doctor warns of that role", async ({
  ns,
  onTestFinished,
}) => {
  const rules = [{ apiGroups: [""], resources: ["*"], verbs: ["get"] }];
  const role = object(RBAC, "ClusterRole", ns, { rules });
  const binding = object(RBAC, "ClusterRoleBinding", ns, {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: ns },
    subjects: [{ kind: "ServiceAccount", namespace: HUB_NAMESPACE, name: "fleetward-hub" }],
  });
  expect(await doctorOnRights()).toMatchObject({ status: "ok" });
  onTestFinished(async () => {
    await Promise.all([hub.delete(binding), hub.delete(role)]);
  });
  await hub.apply(role, binding);
  for (const path of CONNECTIONS) {
    await eventually(() => expect(call(agent, "GET", path), path).rejects.toMatchObject(DENIED));
    await expect(call(hub, "GET", path), `${path} as an admin`).rejects.toMatchObject({ status: 404 });
  }
  expect(await doctorOnRights()).toMatchObject({
    status: "warning",
    message: expect.stringContaining("get pods/log"),
  });
});

test("the hub agent cannot change the policy that keeps it from connecting, and doctor misses it when it is gone", async ({
  onTestFinished,
}) => {
  const part = (kind: string) => object("admissionregistration.k8s.io/v1", kind, "fleetward-hub-no-connect");
  const [policy, binding] = [part("ValidatingAdmissionPolicy"), part("ValidatingAdmissionPolicyBinding")];
  for (const item of [policy, binding])
    await expect(agent.patch(item, {})).rejects.toMatchObject({ status: 403 });

  const {
    metadata: { name, labels, annotations },
    spec,
  } = await hub.get(binding);
  onTestFinished(() => hub.apply({ ...binding, metadata: { name, labels, annotations }, spec }));
  await hub.delete(binding);
  expect(await doctorOnRights()).toMatchObject({ status: "warning", message: expect.stringContaining(name) });
});

test("an object that is selected later is read without `get`, whatever its name holds", async ({
  ns,
  onTestFinished,
}) => {
  const role = (name: string) => withMetadata(object(RBAC, "ClusterRole", name), { labels: { [ns]: "" } });
  const [first, later] = [role(ns), role(String.raw`${ns},b=c\d`)];
  onTestFinished(async () => {
    await Promise.all([hub.delete(first), hub.delete(later)]);
  });
  await expect(agent.get(first)).rejects.toMatchObject({ status: 403 });
  await place(clusterPlacement(ns, { resources: selecting(first) }), later, first);
  const labelSelector = { matchLabels: first.metadata.labels };
  await place(clusterPlacement(ns, { resources: [{ kind: "ClusterRole", labelSelector }] }));
  await member1.sees(later);
});
