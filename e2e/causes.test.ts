import { EVENTS, PODS, type KubeObject } from "@fleetward/shared/kube/resource";
import { describe, expect } from "vitest";
import { hub, member1 } from "./harness/fleet.ts";
import { bindingOf, configMap, deployment, object, placement } from "./harness/objects.ts";
import { place, ready } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

const KINDS = ["DaemonSet", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet"];
const GATED = { schedulingGates: [{ name: "example.com/wait" }] };

/** All have the same labels, so that each one's selector also matches the others' pods. */
function workload(ns: string, kind: string, image: string): KubeObject {
  const labels = { app: "web" };
  const podSpec = {
    containers: [{ name: "main", image }],
    ...(kind === "Job" && { restartPolicy: "Never" }),
  };
  const selector = kind === "ReplicationController" ? labels : { matchLabels: labels };
  const apiVersion = { Job: "batch/v1", ReplicationController: "v1" }[kind] ?? "apps/v1";
  const spec = { template: { metadata: { labels }, spec: podSpec }, ...(kind !== "Job" && { selector }) };
  return object(apiVersion, kind, `${ns}/${kind.toLowerCase()}`, { spec });
}

function placing(ns: string, kinds: string[]): KubeObject {
  return placement(ns, { resources: kinds.map((kind) => ({ kind })) });
}

async function seesCauses(app: KubeObject, kinds: string[], message: (kind: string) => string) {
  const problems = kinds.map((kind) => ({
    object: `${kind} ${app.metadata.namespace}/${kind.toLowerCase()}`,
    reason: "Unhealthy",
    message: message(kind),
  }));
  await hub.sees(bindingOf(app), { status: { problems } });
}

const cannotPull = (image: string) => `container main cannot pull the image ${image} (ImagePullBackOff)`;

describe.concurrent("a workload that is not healthy", () => {
  test("names its own pods' cause, whatever its kind", async ({ ns }) => {
    // A bare ReplicaSet would be adopted by the Deployment.
    const kinds = KINDS.filter((kind) => kind !== "ReplicaSet");
    const app = placing(ns, kinds);
    await hub.apply(...kinds.map((kind) => workload(ns, kind, `broken:${kind}`)), app);
    await seesCauses(app, kinds, (kind) => cannotPull(`broken:${kind}`));
  });

  test("is judged by its current revision", async ({ ns }) => {
    const kinds = ["DaemonSet", "Deployment"];
    const app = placing(ns, kinds);
    for (const image of ["broken:1", "broken:2"]) {
      await hub.apply(...kinds.map((kind) => workload(ns, kind, image)), app);
      await seesCauses(app, kinds, () => cannotPull(image));
    }
    await hub.apply(...kinds.map((kind) => workload(ns, kind, "shop:3")));
    await ready(app);
  });

  test("names the quota that refuses its pods", async ({ ns }) => {
    const quota = object("v1", "ResourceQuota", `${ns}/none`, { spec: { hard: { pods: "0" } } });
    const app = await place(placing(ns, ["ConfigMap", ...KINDS]), configMap(ns));
    await member1.apply(quota);
    await member1.sees(quota, { status: { used: { pods: "0" } } });
    const kinds = KINDS.filter((kind) => kind !== "Deployment");
    await hub.apply(...kinds.map((kind) => workload(ns, kind, "shop:1")));
    await seesCauses(app, kinds, () => "its pods cannot be made: exceeded quota none for pods");
  });

  test("is Progressing and no problem, until its pod alone shows a cause", async ({ ns }) => {
    const app = placing(ns, ["Deployment"]);
    await hub.apply(deployment(ns, "web", "shop:1", GATED), app);
    const message = `on member-1: Deployment ${ns}/web: 0 of 1 replicas are available`;
    const starting = await hub.seesCondition(app, "Ready", {
      status: "False",
      reason: "Progressing",
      message,
    });
    expect(starting.status).not.toHaveProperty("problems");
    const text = await hub.cli("status", "app", "-n", ns);
    expect(text).toMatch(/member-1 +Progressing +1 +1 +0 +0\/1/);
    expect(text).not.toContain("Problems");
    const [view] = JSON.parse(await hub.cli("status", "app", "-n", ns, "-o", "json"));
    const replicas = { ready: 0, wanted: 1 };
    expect(view).toMatchObject({ ready: false, problems: [], replicas, members: [{ replicas }] });
    const events = await hub.client.list(EVENTS, { namespace: ns, fieldSelector: "reason=Progressing" });
    expect(events).toEqual([]);

    // The simulated nodes leave a gated pod alone, so the test can report for its kubelet.
    const [pod] = await member1.client.list(PODS, { namespace: ns });
    const lastState = { terminated: { exitCode: 137, reason: "OOMKilled", message: "password=hunter2" } };
    const state = { waiting: { reason: "CrashLoopBackOff" } };
    const container = { name: "main", image: "shop:1", imageID: "", ready: false, restartCount: 2 };
    const status = { containerStatuses: [{ ...container, state, lastState }] };
    await member1.client.applyStatus(PODS, pod!.metadata, status, "kubelet");
    await eventually(async () =>
      expect(await hub.cli("status", "app", "-n", ns)).toContain(
        `Problems:\n    member-1: Unhealthy: Deployment ${ns}/web: container main ran out of memory, with exit code 137 (OOMKilled)\n`,
      ),
    );
  });
});
