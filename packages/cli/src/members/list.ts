import { suspensionFindings, windowFinding } from "@fleetward/engine/status/standstill-status";
import { findCondition, type Finding, type Condition } from "@fleetward/shared/api/conditions";
import { howToJoin } from "@fleetward/shared/api/declared-member";
import { hasJoined, MEMBER_CLUSTERS, type MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION, LABEL, REASON } from "@fleetward/shared/api/names";
import { roughDuration } from "@fleetward/shared/data/display";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { ago, doubtAbout, UNKNOWN, type HubAgent } from "../cluster/agent-state.ts";
import { requireHub } from "../cluster/hub.ts";
import { AgentProbe } from "../cluster/lease.ts";
import { printResult, progress, type OutputFlags } from "../terminal/output.ts";
import { labelList, table } from "../terminal/text.ts";

const SHOWN = [CONDITION.ready, CONDITION.guarded];

/** The labels that people set. Every member has the hub's own label, so it tells nothing. */
export function chosenLabels({ metadata }: MemberCluster): Record<string, string> {
  return Object.fromEntries(Object.entries(metadata.labels ?? {}).filter(([key]) => key !== LABEL.generated));
}

export function taintList({ spec }: MemberCluster): string {
  return (spec.taints ?? [])
    .map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`)
    .join();
}

/** A member as far as its status is known to be current. Otherwise, a condition that holds shows as Unknown. */
export function asKnown(member: MemberCluster, agent: HubAgent): MemberCluster {
  // The spec says so even while no hub agent runs to clear the status of a cluster that was removed.
  if (!hasJoined(member)) {
    const waits = { reason: REASON.notJoined, message: howToJoin(member) };
    return { ...member, status: { conditions: [{ type: CONDITION.joined, status: "False", ...waits }] } };
  }
  const doubt = doubtAbout("members", agent);
  const seen =
    agent.state === "absent" && agent.lastSeen !== undefined ? ` ${ago(agent.lastSeen, agent)}` : "";
  const conditions = member.status?.conditions?.map((item): Condition => {
    if (!SHOWN.some((type) => type === item.type)) return item;
    const message = `${doubt}; it was connected when last heard${seen}`;
    if (item.status === "True" && doubt !== undefined)
      return { ...item, status: "Unknown", reason: UNKNOWN, message };
    if (item.type !== CONDITION.ready || item.status === "True" || !item.lastTransitionTime) return item;
    return { ...item, message: `${item.message} (lost ${ago(Date.parse(item.lastTransitionTime), agent)})` };
  });
  return conditions ? { ...member, status: { ...member.status, conditions } } : member;
}

/** The first of a member's conditions that does not hold. */
export function memberTrouble(member: MemberCluster): Condition | undefined {
  if (!hasJoined(member)) return findCondition(member, CONDITION.joined);
  return SHOWN.map((type) => findCondition(member, type)).find((item) => item && item.status !== "True");
}

/** A member's suspension and the state of its maintenance windows, from its spec, so that they show without a hub agent. */
export function standstillsOf(member: MemberCluster, now: number): Finding[] {
  const window = windowFinding(member, now);
  return [...suspensionFindings(member).filter(({ holds }) => holds), ...(window ? [window] : [])];
}

/** A table of members, then a line for each condition that does not hold, suspension and maintenance window. */
function memberLines(members: readonly MemberCluster[], now: number): string[] {
  if (members.length === 0) return [];
  const rows = members.map((member) => [
    member.metadata.name,
    ...(hasJoined(member)
      ? SHOWN.map((type) => findCondition(member, type)?.status ?? "Unknown")
      : [REASON.notJoined, undefined]),
    member.status?.kubernetesVersion,
    member.status?.nodes,
    member.status?.agentVersion,
    member.metadata.creationTimestamp && roughDuration(now - Date.parse(member.metadata.creationTimestamp)),
    taintList(member),
    labelList(chosenLabels(member)),
  ]);
  const troubles = members.flatMap((member) => {
    const failing = memberTrouble(member);
    return [...(failing ? [failing] : []), ...standstillsOf(member, now)].map(
      ({ reason, message }) => `${member.metadata.name}: ${reason}: ${message}`,
    );
  });
  const header = ["NAME", "READY", "GUARDED", "KUBERNETES", "NODES", "AGENT", "AGE", "TAINTS", "LABELS"];
  return [...table([header, ...rows]), ...(troubles.length > 0 ? ["", ...troubles] : [])];
}

export async function listMembers(kube: Kube, flags: OutputFlags): Promise<void> {
  await requireHub(kube);
  const agent = await new AgentProbe(kube).look();
  const members = (await kube.list(MEMBER_CLUSTERS)).map((member) => asKnown(member, agent));
  const data = members.map((member) => ({
    name: member.metadata.name,
    labels: member.metadata.labels ?? {},
    taints: member.spec.taints ?? [],
    suspend: member.spec.suspend,
    joined: hasJoined(member),
    ready: findCondition(member, CONDITION.ready)?.status === "True",
    ...member.status,
  }));
  await printResult(flags, data, memberLines(members, agent.now));
  if (members.length === 0)
    progress("No cluster has joined. `fleetward token create --name NAME` makes a token to join with.");
}
