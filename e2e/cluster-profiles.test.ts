import { HUB_NAMESPACE } from "@fleetward/shared/api/names";
import { afterEach, expect } from "vitest";
import { clusterProfile, profileCrd } from "./harness/cluster-profiles.ts";
import { hub, member1 } from "./harness/fleet.ts";
import { configMap, declaration, memberCluster, placement } from "./harness/objects.ts";
import { ScriptedMember } from "./harness/scripted-member.ts";
import { newToken } from "./harness/spare.ts";
import { atRest, barrier, place, restoreFleet, seesEvent } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

const REGION = "topology.kubernetes.io/region";
const profile = (name: string) => clusterProfile(HUB_NAMESPACE, name);

async function removeCrd(): Promise<void> {
  await hub.delete(profileCrd());
  await hub.loses(profileCrd());
}

afterEach(removeCrd);

test("profiles follow the members from when the CRD comes, and again after it has gone", async ({
  ns,
  onTestFinished,
}) => {
  onTestFinished(async () => {
    await hub.delete(memberCluster(ns));
  });
  await hub.apply(profileCrd("v1alpha1"));
  await hub.seesCondition(profile("member-1"), "ControlPlaneHealthy");
  await hub.sees(profile("member-1"), {
    metadata: { labels: { "x-k8s.io/cluster-manager": "fleetward" } },
    spec: { displayName: "member-1", clusterManager: { name: "fleetward" } },
    status: { version: { kubernetes: expect.stringMatching(/^1\.\d+/) } },
  });

  await hub.apply(declaration(ns, { [REGION]: "eu", tier: "gold" }));
  await hub.seesCondition(profile(ns), "Joined", { status: "False" });
  await hub.sees(profile(ns), {
    metadata: { labels: { tier: "gold" } },
    status: { properties: [{ name: REGION, value: "eu" }] },
  });
  await hub.patch(profile(ns), { metadata: { labels: { added: "yes" } } });
  await hub.apply(declaration(ns, { [REGION]: "eu" }));
  await eventually(async () =>
    expect((await hub.get(profile(ns))).metadata.labels).not.toHaveProperty("tier"),
  );
  await hub.sees(profile(ns), { metadata: { labels: { added: "yes" } } });
  await using member = await ScriptedMember.join(await newToken(`--name=${ns}`), ns);
  const link = await member.connect();
  await hub.seesCondition(profile(ns), "ControlPlaneHealthy");
  link.socket.terminate();
  await hub.seesCondition(profile(ns), "ControlPlaneHealthy", { status: "Unknown" });
  await hub.delete(profile(ns));
  await hub.seesCondition(profile(ns), "Joined");
  await atRest();

  await removeCrd();
  await barrier(ns);
  await hub.apply(profileCrd("v1alpha1", "v1alpha2"));
  await hub.seesCondition(profile(ns), "Joined");
  await hub.delete(memberCluster(ns));
  await hub.loses(profile(ns));
});

test("in a shared namespace, others' profiles stay untouched, and no placement takes the hub's", async ({
  ns,
  onTestFinished,
}) => {
  await hub.apply(profileCrd("v1alpha1", "v1alpha2"));
  const foreign = [clusterProfile(ns, "member-1", "other"), clusterProfile(ns, "elsewhere", "other")];
  const leftover = clusterProfile(ns, "long-gone", "fleetward");
  await eventually(() => hub.apply(...foreign, leftover));
  const before = await Promise.all(foreign.map((one) => hub.get(one)));
  const publishIn = async (namespace: string) => {
    await hub.agent.install({ clusterProfiles: { namespace } });
    await hub.restartAgent();
    await restoreFleet();
  };
  onTestFinished(() => publishIn(""));
  await publishIn(ns);

  await hub.seesCondition(clusterProfile(ns, "member-2"), "ControlPlaneHealthy");
  await hub.loses(leftover);
  await seesEvent(memberCluster("member-1"), {
    reason: "AlreadyExists",
    message: expect.stringContaining(ns),
  });
  expect(await Promise.all(foreign.map((one) => hub.get(one)))).toEqual(before);

  await Promise.all(foreign.map((one) => hub.delete(one)));
  await hub.sees(foreign[0]!, { spec: { clusterManager: { name: "fleetward" } } });
  const app = await place(
    placement(ns, { resources: [{ kind: "ClusterProfile" }, { kind: "ConfigMap" }] }),
    configMap(ns),
  );
  await hub.sees(app, { status: { objects: 1 } });
  await member1.sees(configMap(ns));
});
