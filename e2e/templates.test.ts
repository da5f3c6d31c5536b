import { LABEL } from "@fleetward/shared/api/names";
import { EVENTS } from "@fleetward/shared/kube/resource";
import { afterAll, expect } from "vitest";
import { Api } from "./harness/api.ts";
import { hub, member1 } from "./harness/fleet.ts";
import {
  configMap,
  deployment,
  object,
  placement,
  resourceOf,
  secret,
  withMetadata,
} from "./harness/objects.ts";
import { DENIED, restoreFleet } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { userWith } from "./harness/users.ts";
import { eventually } from "./harness/waiting.ts";

afterAll(restoreFleet);

const ALL = { resources: [{ kind: "*" }] };

test("controllers make nothing in a templates namespace, and all of it on a member", async ({ ns }) => {
  const { selector, template } = deployment(ns, "db").spec;
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const set = object("apps/v1", "StatefulSet", `${ns}/db`, {
    spec: { selector, template, volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }] },
  });
  const jobTemplate = { spec: { template: { spec: { ...template.spec, restartPolicy: "Never" } } } };
  const cron = object("batch/v1", "CronJob", `${ns}/tick`, {
    spec: { schedule: "@every 2s", concurrencyPolicy: "Forbid", jobTemplate },
  });
  await hub.apply(deployment(ns), set, cron, placement(ns, ALL));
  const made = (site) =>
    Promise.all(
      ["batch/v1 Job", "apps/v1 ReplicaSet", "apps/v1 ControllerRevision", "v1 PersistentVolumeClaim"].map(
        async (type) => {
          const resource = resourceOf(object(...type.split(" "), `${ns}/any`));
          return (await site.client.list(resource, { namespace: ns })).length > 0;
        },
      ),
    );
  await eventually(async () => expect(await made(member1)).toEqual([true, true, true, true]));
  await eventually(async () => {
    const denied = (await hub.client.list(EVENTS, { namespace: ns })).filter(({ message }) =>
      message.includes(LABEL.templates),
    );
    expect(denied.map(({ involvedObject }) => involvedObject.kind)).toEqual(
      expect.arrayContaining(["CronJob", "Deployment"]),
    );
  });
  expect(await made(hub)).toEqual([false, false, false, false]);
  await hub.delete(cron);
});

test("an operator makes no child in a templates namespace, but for a Secret", async ({ ns }) => {
  const operator = await userWith(ns, "edit");
  const { uid } = (await hub.create(configMap(ns))).metadata;
  const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "settings", uid, controller: true }];
  const child = (item) => operator.create(withMetadata(item, { ownerReferences }), { dryRun: true });
  await expect(child(configMap(ns, "child"))).rejects.toMatchObject(DENIED);
  expect(await child(secret(ns, "child"))).toMatchObject({ kind: "Secret" });
});

/** Acts as Kubernetes' own controller, since a retry that is denied leaves nothing to wait for. */
async function deploymentController() {
  const kubeconfig = await hub.cluster.serviceAccountKubeconfig("kube-system", "deployment-controller");
  return new Api("deployment-controller", kubeconfig);
}

test("a Deployment with no replicas gets its ReplicaSet, which cannot grow", async ({ ns }) => {
  const web = deployment(ns);
  await hub.apply({ ...web, spec: { ...web.spec, replicas: 0 } });
  await hub.seesCondition(web, "Progressing", { reason: "NewReplicaSetAvailable" });
  const replicaSets = resourceOf(object("apps/v1", "ReplicaSet", `${ns}/any`));
  const [set] = await hub.client.list(replicaSets, { namespace: ns });
  const controller = await deploymentController();
  await expect(controller.patch(set, { spec: { replicas: 1 } })).rejects.toMatchObject(DENIED);
  await controller.patch(set, { metadata: { annotations: { note: "other changes pass" } } });

  const startOfRollingUpdate = withMetadata(
    object("apps/v1", "ReplicaSet", `${ns}/next`, { spec: set.spec }),
    {
      ownerReferences: set.metadata.ownerReferences,
      annotations: { "deployment.kubernetes.io/desired-replicas": "1" },
    },
  );
  await expect(controller.create(startOfRollingUpdate, { dryRun: true })).rejects.toMatchObject(DENIED);

  const own = { ...deployment(ns, "own"), kind: "ReplicaSet" };
  await hub.create(own);
  await (await userWith(ns, "edit")).patch(own, { spec: { replicas: 2 } });
  await hub.delete(own);
});

test("the Event of a denial is stored once, and other Events as ever", async ({ ns }) => {
  await hub.apply(deployment(ns));
  const denial = await eventually(async () => {
    const [event] = await hub.client.list(EVENTS, { namespace: ns });
    expect(event).toMatchObject({ message: expect.stringContaining(LABEL.templates) });
    return event;
  });
  const controller = await deploymentController();
  await expect(controller.patch(denial, { count: 100 })).rejects.toMatchObject(DENIED);
  expect(await hub.get(denial)).toMatchObject({ count: 1 });

  const user = await userWith(ns, "patch events");
  expect(await user.patch(denial, { count: 100 })).toMatchObject({ count: 100 });
  const other = { ...denial, metadata: { name: "other", namespace: ns }, message: "something else" };
  await controller.create(other);
  expect(await controller.patch(other, { count: 2 })).toMatchObject({ count: 2 });
});
