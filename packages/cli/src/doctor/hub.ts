import { conditionHolds } from "@fleetward/shared/api/conditions";
import { findHubInfo } from "@fleetward/shared/api/hub-info";
import { qualifiedPlural } from "@fleetward/shared/api/inventory-reading";
import { hasJoined, MEMBER_CLUSTERS, type MemberCluster } from "@fleetward/shared/api/member-cluster";
import { ANNOTATION, CONDITION, RIGHTS_GUARD } from "@fleetward/shared/api/names";
import { stringAt } from "@fleetward/shared/data/json";
import { counted } from "@fleetward/shared/data/plural";
import { hubGuards } from "@fleetward/shared/guard/hub-guards";
import { DEFAULT_EXEMPTIONS } from "@fleetward/shared/guard/policy";
import { unless } from "@fleetward/shared/kube/api-error";
import { CRDS, SERVICES } from "@fleetward/shared/kube/resource";
import { fetchAuthority } from "@fleetward/shared/link/hub-requests";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { compareVersions } from "@fleetward/shared/version";
import { agentName } from "../cluster/agent-deployment.ts";
import { doubtAbout } from "../cluster/agent-state.ts";
import { AgentProbe, currentLeader } from "../cluster/lease.ts";
import { checkApprovals } from "./approvals.ts";
import { failed, ok, some, warning, type Checks, type Verdict } from "./finding.ts";
import { checkGuards, checkReach, checkVersion, seeLog, type Installation } from "./installation.ts";
import { checkRights } from "./rights.ts";

const EXPOSE = "upgrade the chart with service.type=LoadBalancer or NodePort, an ingress, or addresses";

async function listMembers({ kube }: Installation): Promise<MemberCluster[]> {
  return (await unless([404], kube.list(MEMBER_CLUSTERS)))?.filter(hasJoined) ?? [];
}

async function checkAgent(hub: Installation): Promise<Verdict> {
  const leader = await currentLeader(hub.kube, hub.namespace);
  if (leader) return ok(`the replica ${leader} leads`);
  if (hub.deployment) return failed("no hub agent holds the Lease", seeLog(hub));
  return failed(
    `the hub chart is not installed in the namespace ${hub.namespace}`,
    "install it there, and it takes its members back",
  );
}

async function checkAddress(hub: Installation): Promise<Verdict> {
  const { kube, namespace } = hub;
  const { address, pin } = await findHubInfo(kube, namespace);
  if (!address) return failed("the hub has no address yet", `wait for its load balancer, or ${EXPOSE}`);
  const service = await kube.get(SERVICES, { name: agentName("hub"), namespace });
  const clusterIP = stringAt(service, "spec", "clusterIP");
  if (address.startsWith(`${clusterIP}:`) || address.startsWith(`[${clusterIP}]:`))
    return warning(`tokens carry ${address}, a cluster IP that other clusters cannot reach`, EXPOSE);
  const verdict = await checkReach(async (signal) => ({
    address,
    ca: pin && (await fetchAuthority(systemClock, address, pin, signal)),
  }));
  // Members may well have a route that this machine lacks.
  const inUse = (await listMembers(hub)).some((member) => conditionHolds(member, CONDITION.ready));
  return verdict.status === "failed" && inUse ? { ...verdict, status: "warning" } : verdict;
}

/** What a hub's records say of its members. A hub serves older agents, but may not understand newer ones. */
export function judgeMembers(members: MemberCluster[], hubVersion: string | undefined): Verdict {
  const named = (test: (member: MemberCluster) => boolean): string =>
    some(members.filter(test).map(({ metadata }) => metadata.name));
  const unwell = named(
    (member) => !conditionHolds(member, CONDITION.ready) || !conditionHolds(member, CONDITION.guarded),
  );
  const newer = named(
    ({ status }) => hubVersion !== undefined && compareVersions(status?.agentVersion ?? "0", hubVersion) > 0,
  );
  const faults = [
    {
      names: unwell,
      what: "not Ready or not Guarded",
      fix: "see `fleetward member list`, and run `fleetward doctor` on each of them",
    },
    { names: newer, what: `agents newer than the hub's ${hubVersion}`, fix: "upgrade the hub chart" },
  ].filter(({ names }) => names !== "");
  if (faults.length === 0) return ok(`${counted(members.length, "member")}, none reported as unwell`);
  return warning(
    faults.map(({ what, names }) => `${what}: ${names}`).join("; "),
    faults.map(({ fix }) => fix).join("; "),
  );
}

async function checkMembers(hub: Installation): Promise<Verdict> {
  const doubt = doubtAbout("members", await new AgentProbe(hub.kube, hub.namespace).look());
  if (doubt !== undefined)
    return warning(
      `their state is unknown: ${doubt}`,
      "run this again once a hub agent has led for half a minute",
    );
  const crd = await hub.kube.get(CRDS, { name: qualifiedPlural(MEMBER_CLUSTERS) });
  return judgeMembers(await listMembers(hub), crd?.metadata.annotations?.[ANNOTATION.agentVersion]);
}

export function hubChecks(hub: Installation): Checks {
  const guards = [
    ...hubGuards(DEFAULT_EXEMPTIONS, hub.namespace).map(({ name }) => name),
    ...Object.values(RIGHTS_GUARD),
  ];
  return {
    version: () => checkVersion(hub),
    agent: () => checkAgent(hub),
    rights: () => checkRights(hub),
    guards: () => checkGuards(hub, guards),
    address: () => checkAddress(hub),
    members: () => checkMembers(hub),
    approvals: () => checkApprovals(hub.kube),
  };
}
