import { conditionHolds, type Problem } from "@fleetward/shared/api/conditions";
import type { Amounts, MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import type { Override } from "@fleetward/shared/api/override";
import type { Omission } from "@fleetward/shared/api/override-record";
import type { Placement } from "@fleetward/shared/api/placement";
import { MAX_SHARES, type Position, type Share } from "@fleetward/shared/api/replicas";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { ShareBasis, WorkloadBasis } from "@fleetward/shared/api/share-basis";
import { digestJson } from "@fleetward/shared/data/digest";
import { sortedBy } from "@fleetward/shared/data/order";
import { amountsOf } from "@fleetward/shared/kinds/requests";
import { nameKey } from "@fleetward/shared/kube/resource";
import { problemWith } from "../../objects/problem.ts";
import { renderInputsFor, type RenderInputs } from "../../render/rendering.ts";
import { objectOf, type ManifestSet } from "../../objects/manifest-set.ts";
import { accountFor, type Account, type MemberDemand } from "./account.ts";
import { stagedDemand, weightOf } from "./basis.ts";
import { autoscalersIn, positionDuring, positionsOf } from "../../render/bounds.ts";
import { demandOfVersion, type Demand, type Workload } from "./demand.ts";
import { replicaPath, type HubKinds } from "../../objects/scalable.ts";
import { settled } from "./shift.ts";

/** How many shares are kept for workloads that have left the source. */
const MAX_RETIRED = 100;
export const MAX_WORKLOADS = MAX_SHARES - MAX_RETIRED;

export interface DivisionInput {
  placement: Placement;
  source: ManifestSet;
  hubKinds: HubKinds;
  overrides: readonly Override[];
  omissions?: readonly Omission[];
  /** The picked members. */
  members: readonly MemberCluster[];
  /** The placement's bindings. */
  bindings: readonly ResourceBinding[];
  ownCluster: string | undefined;
  rebalance: boolean;
  /** By member: shares that were given, and that its binding may not show yet. */
  given?: ReadonlyMap<string, Share[]>;
  /** Under a rollout, by member: the weight and pins of its revision, which outrank the live ones. */
  bases?: ReadonlyMap<string, ShareBasis> | undefined;
  /** What a member was assigned that its report does not cover yet. */
  reserved?: (member: string) => Amounts;
}

/** A share that grew or shrank. */
export interface Move {
  member: string;
  object: string;
  by: number;
  each: Amounts;
}

export interface Division {
  /** Empty when the placement duplicates its workloads. */
  byMember: Map<string, Share[]>;
  problems: Problem[];
  accounts: Account[];
  moves: Move[];
  bases?: DivisionInput["bases"];
}

interface Recipient extends Omit<MemberDemand, keyof Demand | "placed"> {
  renderInputs: RenderInputs;
  inputsDigest: string;
  staged: Map<string, WorkloadBasis>;
  held: Map<string, Share>;
  shares: Share[];
}

/** Whether a member runs the full count, from before the placement was divided. */
export function isDuplicating(binding: ResourceBinding | undefined): boolean {
  return !binding?.spec.shares?.length && binding?.status?.appliedDigest !== undefined;
}

function recipientOf(
  input: DivisionInput,
  cluster: MemberCluster,
  binding: ResourceBinding | undefined,
): Recipient {
  const [member, reported] = [cluster.metadata.name, cluster.status?.free];
  const basis = input.bases?.get(member);
  const held = input.given?.get(member) ?? binding?.spec.shares;
  const reserved = input.reserved?.(member);
  const renderInputs = renderInputsFor(input.overrides, cluster, input.ownCluster, {
    omissions: input.omissions,
  });
  return {
    member,
    weight: basis?.weight ?? weightOf(input.placement.spec.replicas?.weights, cluster),
    duplicating: !input.given?.has(member) && isDuplicating(binding),
    free: reported && amountsOf((name) => reported[name] - (reserved?.[name] ?? 0)),
    reachable: conditionHolds(cluster, CONDITION.ready),
    renderInputs,
    inputsDigest: digestJson(renderInputs),
    staged: new Map(basis?.workloads.map((one) => [one.object, one])),
    held: new Map(held?.map((share) => [share.object, settled(share)])),
    shares: [],
  };
}

export function workloadsOf(source: ManifestSet, hubKinds: HubKinds): Workload[] {
  const autoscalers = autoscalersIn(source);
  const found = [...source.values()].flatMap((manifest) => {
    const path = replicaPath(manifest, source, hubKinds);
    return path
      ? { manifest, path, object: objectOf(manifest), autoscaler: autoscalers.get(manifest.key) }
      : [];
  });
  return sortedBy(found, ({ manifest }) => manifest.key);
}

function demandsFor(workload: Workload, recipients: readonly Recipient[]): MemberDemand[] {
  const demands = new Map<string, Demand>();
  return recipients.map(({ renderInputs, inputsDigest, staged, held, shares: _shares, ...recipient }) => {
    const version = workload.manifest.on?.(recipient.member) ?? workload.manifest;
    const id = inputsDigest + (typeof version === "string" ? version : version.digest);
    const demand = demands.get(id) ?? demandOfVersion(workload, version, renderInputs);
    demands.set(id, demand);
    const { key } = workload.manifest;
    return { ...recipient, ...stagedDemand(demand, staged.get(key)), placed: held.get(key)?.replicas };
  });
}

/** With a count of 0, an autoscaler that can start the workload may do so on every member that could have a share. */
function positionsIn({ total, portions }: Account, demands: readonly MemberDemand[]): Position[] {
  const isOpen = ({ omitted, pin, weight }: MemberDemand): boolean => !omitted && !pin && weight > 0;
  return positionsOf(
    demands.map((demand, i) => portions[i]?.replicas || Number(total === 0 && isOpen(demand))),
  );
}

/** A workload that has left the source may still run: its removal may be held, or a pinned revision may have it. */
function keepRetired(recipients: readonly Recipient[], source: ManifestSet): void {
  const held = recipients.flatMap((recipient) => [...recipient.held].filter(([key]) => !source.get(key)));
  for (const [key, share] of [...new Map(held)].slice(0, MAX_RETIRED)) {
    const none = { ...share, replicas: 0, position: share.position && { ...share.position, part: 0 } };
    for (const recipient of recipients) recipient.shares.push(recipient.held.get(key) ?? none);
  }
}

/** Divides each of a placement's workloads among its picked members, and says how. */
export function divideReplicas(input: DivisionInput): Division {
  const { placement, source, rebalance } = input;
  const mode = placement.spec.replicas?.mode ?? "Duplicate";
  const division: Division = { byMember: new Map(), problems: [], accounts: [], moves: [] };
  if (mode === "Duplicate") return division;
  const active = input.bindings.filter(({ spec }) => !spec.withdraw);
  const bindings = new Map(active.map((binding) => [binding.spec.member, binding]));
  const recipients = sortedBy(input.members, ({ metadata }) => metadata.name).map((member) =>
    recipientOf(input, member, bindings.get(member.metadata.name)),
  );
  const workloads = workloadsOf(source, input.hubKinds);
  if (workloads.length > MAX_WORKLOADS) {
    const message = `a placement divides at most ${MAX_WORKLOADS} workloads, and this has ${workloads.length}; split it`;
    division.problems.push({ reason: REASON.unschedulable, message });
  }
  for (const workload of workloads.slice(0, MAX_WORKLOADS)) {
    const demands = demandsFor(workload, recipients);
    const account = accountFor(workload, demands, { mode, rebalance, seed: nameKey(placement.metadata) });
    const { object, portions, problem } = account;
    division.accounts.push(account);
    if (problem) division.problems.push(problemWith(object, REASON.unschedulable, problem));
    // A member's revision may still have an autoscaler that has left the hub.
    const wasAutoscaled = placement.spec.rollout && recipients.some(({ held }) => held.get(object)?.position);
    const positions = workload.autoscaler || wasAutoscaled ? positionsIn(account, demands) : [];
    for (const [i, { member, each, placed, duplicating }] of demands.entries()) {
      // Under a rollout, the override that omits a workload may not have reached the member yet.
      const left = placement.spec.rollout || placed === undefined ? placed : 0;
      const omitted = portions[i]?.replicas === undefined;
      const replicas = portions[i]?.replicas ?? left;
      const recipient = recipients[i];
      if (!recipient || replicas === undefined) continue;
      const share = { object, path: workload.path, replicas, ...(omitted && { omitted }) };
      const present = recipient.held.get(object)?.position;
      const position = positionDuring({ ...share, position: positions[i] }, replicas, present);
      recipient.shares.push({ ...share, ...(position && { position }) });
      const by = replicas - (duplicating ? account.total : (placed ?? 0));
      if (by !== 0) division.moves.push({ member, object, by, each });
      const { free } = recipient;
      if (free && by > 0) recipient.free = amountsOf((name) => free[name] - by * each[name]);
    }
  }
  keepRetired(recipients, source);
  for (const { member, shares } of recipients) division.byMember.set(member, shares);
  return { ...division, bases: input.bases };
}
