import type { JsonRecord } from "@fleetward/shared/data/json";
import { PODS, type KubeObject } from "@fleetward/shared/kube/resource";
import { expect } from "vitest";
import { hub, member1, member2, type Site } from "../../harness/fleet.ts";
import { deployment } from "../../harness/objects.ts";
import { approve, naming } from "../../harness/reports.ts";
import { annotate, awaitsApproval, completes, rollsTo, valueOn, version } from "../../harness/rollouts.ts";
import { ready } from "../../harness/steps.ts";
import { eventually } from "../../harness/waiting.ts";
import { arrive, BOTH_MEMBERS, kubectlApply, releasedObject, type Scenario } from "../scenario.ts";
import { newCommand, releasedCommand } from "../versions.ts";

/** member-1 first, and member-2 after an approval. */
function staged(ns: string, spec: JsonRecord = {}): KubeObject {
  const stages: JsonRecord[] = [
    { name: "canary", clusters: { names: ["member-1"] } },
    { name: "rest", approval: true },
  ];
  return releasedObject("Placement", `${ns}/app`, {
    resources: [{ kind: "ConfigMap" }, { kind: "Deployment" }],
    clusters: BOTH_MEMBERS,
    rollout: { timeout: "1h", stages },
    ...spec,
  });
}

/** Make each later revision with one write: on a slow machine, two writes can become two revisions. */
async function completeFirstRevision(app: KubeObject, ns: string): Promise<void> {
  await kubectlApply([deployment(ns), version(ns, 1)]);
  await kubectlApply([app]);
  await awaitsApproval(app, 1);
  await releasedCommand(["approve", ...naming(app), "--yes"]);
  await completes(app, 1);
}

export function rolloutInMidStage(): Scenario {
  const ns = "mid-stage";
  const app = staged(ns);
  // Its pod waits at a scheduling gate, so a stage is unhealthy for as long as the test likes.
  const worker = deployment(ns, "worker", "shop:1", { schedulingGates: [{ name: "example.com/wait" }] });
  const workerPod = ({ client }: Site) =>
    eventually(async () => {
      const pods = await client.list(PODS, { namespace: ns, labelSelector: "app=worker" });
      expect(pods).toHaveLength(1);
      return pods[0]!;
    });
  const startWorker = async (site: Site) =>
    site.patch(await workerPod(site), { spec: { schedulingGates: null } });
  return {
    name: "a rollout in mid-stage",
    namespace: ns,
    async make() {
      await completeFirstRevision(app, ns);
      await kubectlApply([worker]);
      await workerPod(member1);
    },
    async holds() {
      await rollsTo(app, { phase: "Progressing", revision: 2 });
      expect(await member2.find(worker), "the worker on member-2, whose stage has not begun").toBeUndefined();
    },
    async finish() {
      await startWorker(member1);
      await awaitsApproval(app, 2);
      await approve(app);
      await startWorker(member2);
      await completes(app, 2);
      await ready(app);
    },
  };
}

export function rolloutBetweenStages(): Scenario {
  const ns = "between-stages";
  const app = staged(ns);
  const approveToEnd = async (revision: number) => {
    await awaitsApproval(app, revision);
    await approve(app);
    await completes(app, revision);
    await arrive(version(ns, revision));
    await ready(app);
  };
  return {
    name: "a rollout that waits for approval, and its history",
    namespace: ns,
    async make() {
      await completeFirstRevision(app, ns);
      await kubectlApply([version(ns, 2)]);
    },
    async holds() {
      await awaitsApproval(app, 2);
      await member1.sees(version(ns, 2), { data: { value: "2" } });
      expect(await valueOn(member2, ns), "the value on member-2, whose stage is not approved").toBe("1");
    },
    async finish() {
      await approveToEnd(2);
      // Revision 1 now exists only as the release stored it.
      await newCommand(["rollout", "undo", ...naming(app)]);
      await approveToEnd(1);
    },
  };
}

/** A pause keeps the release from acting on the approval, which names no user. */
export function storedApproval(): Scenario {
  const ns = "stored-approval";
  const app = staged(ns);
  return {
    name: "an approval that has yet to be acted on",
    namespace: ns,
    async make() {
      await completeFirstRevision(app, ns);
      await kubectlApply([version(ns, 2)]);
      const { approval } = await awaitsApproval(app, 2);
      await annotate(app, { "fleetward.dev/paused": "true", "fleetward.dev/approved-stage": approval });
    },
    async holds() {
      await rollsTo(app, { phase: "Paused", revision: 2 });
      expect(await valueOn(member2, ns), "the value on member-2, whose stage is paused").toBe("1");
    },
    async finish() {
      await newCommand(["rollout", "resume", ...naming(app)]);
      await completes(app, 2);
      await arrive(version(ns, 2));
    },
  };
}

/** The release gave an edited pin to every member at once, ahead of the revision that has it. */
export function dividedRollout(): Scenario {
  const ns = "divided";
  const [app, web] = [staged(ns, { replicas: { mode: "Weighted" } }), deployment(ns)];
  const pinning = (replicas: number) =>
    releasedObject("Override", `${ns}/pins`, {
      placement: "app",
      entries: [
        { clusters: { names: ["member-1"] }, target: { kind: "Deployment" }, replicas: 1 },
        { clusters: { names: ["member-2"] }, target: { kind: "Deployment" }, replicas },
      ],
    });
  const raised = { spec: { replicas: 2 } };
  return {
    name: "a divided workload whose edited pin waits for approval",
    namespace: ns,
    async make() {
      await kubectlApply([pinning(1)]);
      await completeFirstRevision(app, ns);
      await hub.patch(web, { spec: { replicas: 3 } });
      await kubectlApply([pinning(2)]);
      await member2.sees(web, raised);
    },
    async holds() {
      expect(await member2.get(web), "the share of member-2").toMatchObject(raised);
      await rollsTo(app, { revision: 2 });
    },
    async finish() {
      // member-2 has its share already, so nothing is left to approve.
      expect((await completes(app, 2)).stages[1]).toMatchObject({ state: "Unchanged" });
      await ready(app);
      expect(await member2.get(web)).toMatchObject(raised);
    },
  };
}
