import { howToJoin } from "@fleetward/shared/api/declared-member";
import { hasJoined, MEMBER_CLUSTERS, type MemberCluster } from "@fleetward/shared/api/member-cluster";
import { TAINT } from "@fleetward/shared/api/names";
import { CLUSTER_PLACEMENTS, describePlacement, PLACEMENTS } from "@fleetward/shared/api/placement";
import { RESOURCE_BINDINGS } from "@fleetward/shared/api/resource-binding";
import { UserError } from "@fleetward/shared/errors";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { doubtAbout } from "../cluster/agent-state.ts";
import type { ResultFlags } from "../cluster/flags.ts";
import { requireHub } from "../cluster/hub.ts";
import { keepLooking, type Outcome } from "../cluster/keep-looking.ts";
import { AgentProbe } from "../cluster/lease.ts";
import { printResult, progress } from "../terminal/output.ts";
import { forecastDrain } from "./drain-forecast.ts";
import { drainState, type DrainState, type Fleet } from "./drain-state.ts";
import { addTaint, DRAINING, noSuchMember } from "./edit.ts";

interface DrainFlags extends ResultFlags {
  timeout: number;
  dryRun?: boolean;
}

async function readFleet(kube: Kube, drained: string): Promise<Fleet> {
  const [members, own, clusterWide, bindings] = await Promise.all([
    kube.list(MEMBER_CLUSTERS),
    kube.list(PLACEMENTS),
    kube.list(CLUSTER_PLACEMENTS),
    kube.list(RESOURCE_BINDINGS),
  ]);
  const declared = members.find((member) => member.metadata.name === drained && !hasJoined(member));
  if (declared) throw new UserError(`there is nothing to drain: ${howToJoin(declared)}`);
  return { members: members.filter(hasJoined), placements: [...own, ...clusterWide], bindings };
}

function memberIn({ members }: Fleet, name: string): MemberCluster {
  const member = members.find(({ metadata }) => metadata.name === name);
  if (!member) throw noSuchMember(name);
  return member;
}

async function look(kube: Kube, probe: AgentProbe, name: string): Promise<Outcome<DrainState>> {
  const agent = await probe.look();
  const fleet = await readFleet(kube, name);
  const member = memberIn(fleet, name);
  if (!member.spec.taints?.some(({ key }) => key === TAINT.draining))
    throw new UserError(`${name} was uncordoned meanwhile, which ends the drain`);
  const snapshot = drainState(member, fleet, agent.now);
  const reasons = snapshot.remaining.map(({ placement, why }) => `${describePlacement(placement)}: ${why}`);
  const doubt = doubtAbout("placements", agent);
  return { snapshot, reasons: doubt === undefined ? reasons : [doubt, ...reasons] };
}

export async function drain(kube: Kube, name: string, flags: DrainFlags): Promise<void> {
  await requireHub(kube);
  // Someone who may not follow the drain is refused before it starts.
  const fleet = await readFleet(kube, name);
  if (flags.dryRun) return forecastDrain(kube, memberIn(fleet, name), fleet, flags);
  await addTaint(kube, name, DRAINING);
  const probe = new AgentProbe(kube);
  const patience = { timeoutMs: flags.timeout, progress };
  const { snapshot, reasons } = await keepLooking(() => look(kube, probe, name), patience);
  const drained = reasons.length === 0;
  const { tolerating = [], staying = [] } = snapshot ?? {};
  await printResult(flags, { member: name, drained, ...snapshot }, [
    ...tolerating.map((key) => `${describePlacement(key)} tolerates the drain, and stays.`),
    ...staying.map(({ placement, why }) => `${describePlacement(placement)} stays: ${why}.`),
    ...(drained ? [`Drained ${name}. \`fleetward member uncordon ${name}\` opens it again.`] : []),
  ]);
  if (drained) return;
  for (const reason of reasons) progress(`Not moved: ${reason}`);
  throw new UserError(
    `${name} is not drained yet; the hub goes on with it until you run \`fleetward member uncordon ${name}\``,
  );
}
