import type { Problem } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { REASON } from "@fleetward/shared/api/names";
import type { Override } from "@fleetward/shared/api/override";
import { EMPTY_RECORD, readOverrideRecord, type Omission } from "@fleetward/shared/api/override-record";
import type { Placement } from "@fleetward/shared/api/placement";
import { isDivided } from "@fleetward/shared/api/replicas";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { ShareBasis } from "@fleetward/shared/api/share-basis";
import { isReservedNamespace } from "@fleetward/shared/api/tenancy";
import { digestJson } from "@fleetward/shared/data/digest";
import { nameKey, type KubeObject } from "@fleetward/shared/kube/resource";
import type { ChartService } from "../charts/service.ts";
import { holdsOf } from "../render/overrides/holds.ts";
import { candidatesOf, omitEntriesFor, remember } from "../render/overrides/omissions.ts";
import { Quota } from "../render/growth.ts";
import { Rendering, renderInputsFor } from "../render/rendering.ts";
import { isEligible } from "../select/member-eligibility.ts";
import { pickInput } from "../schedule/input.ts";
import { pickMembers } from "../schedule/pick.ts";
import { divideReplicas, type Division } from "../schedule/replicas/division.ts";
import type { HubKinds } from "../objects/scalable.ts";
import { scalingOf } from "../objects/placed-kinds.ts";
import type { Selection } from "../select/selection.ts";

/** What the hub agent would make of one placement. */
export interface Plan {
  placement: Placement;
  selection: Selection;
  omissions: readonly Omission[];
  /** Why no member is sent any change. */
  holds: Problem[];
  /** By member. Members with equal render inputs share one. */
  renderings: Map<string, Rendering>;
  /** How the replicas were divided. Undefined for a placement that is on no member at all. */
  division?: Division | undefined;
  /** Under a rollout: the division by the weights and pins of the revisions that the members have now. */
  staged?: Division | undefined;
}

export interface PlanInput {
  placement: Placement;
  selection: Selection;
  overrides: readonly Override[];
  /** False if the caller may not read some Overrides. */
  hasAllOverrides: boolean;
  members: MemberCluster[];
  /** The placement's own, if it `needsBindings`. */
  bindings: ResourceBinding[];
  /** The hub's, if the placement divides its replicas. */
  crds: readonly KubeObject[];
  hubNamespace: string;
  ownCluster: string;
  now: number;
  /** The one that the selection asked. */
  charts?: ChartService | undefined;
}

type Assignment = Pick<Plan, "division" | "staged"> & { members: MemberCluster[] };

function isOnNoMember({ metadata }: Placement, hubNamespace: string): boolean {
  const { namespace, deletionTimestamp } = metadata;
  return Boolean(deletionTimestamp || (namespace && isReservedNamespace(namespace, hubNamespace)));
}

/** Whether a placement's bindings bear on its picks or its shares. */
export function needsBindings(
  placement: Placement,
  hub: Pick<PlanInput, "members" | "hubNamespace">,
): boolean {
  const { spec } = placement;
  if (isOnNoMember(placement, hub.hubNamespace)) return false;
  return (
    Boolean(spec.clusters.count) || isDivided(spec) || hub.members.some((one) => one.spec.taints?.length)
  );
}

/** The members that a placement is on, and how its replicas are divided among them. */
function assign(hub: PlanInput, hubKinds: HubKinds, omissions: readonly Omission[]): Assignment {
  const { placement, bindings, selection, now } = hub;
  if (isOnNoMember(placement, hub.hubNamespace)) return { members: [] };
  const { picked, rebalancing: rebalance } = pickMembers(pickInput(placement, hub.members, bindings, now));
  const members = hub.members.filter(({ metadata }) => picked.includes(metadata.name));
  const input = { ...hub, source: selection.manifests, hubKinds, omissions, members, rebalance };
  // Revisions are Secrets that few may read, so each binding repeats what the division needs of its own.
  const bases = new Map<string, ShareBasis>();
  for (const { spec } of bindings)
    if (spec.shareBasis && !spec.withdraw) bases.set(spec.member, spec.shareBasis);
  const staged = placement.spec.rollout && divideReplicas({ ...input, bases });
  return { members, division: divideReplicas(input), staged };
}

function previewHolds({ placement, overrides, hasAllOverrides }: PlanInput): Problem[] {
  const lost = (placement.status?.withheld?.lostOverrides ?? []).filter(
    (key) => !overrides.some(({ metadata }) => nameKey(metadata) === key),
  );
  const hasRecord = readOverrideRecord(placement) !== undefined;
  const holds = holdsOf({ placement, overrides, lost, hasRecord, isRead: true });
  // An Override that the caller may not read is not missing, and a graver hold is shown alone.
  const graver = holds.filter(({ reason }) => reason !== REASON.overrideMissing);
  return graver.length > 0 || !hasAllOverrides ? graver : holds;
}

/** `before` is the plan that this one would follow. What it omits is remembered, as it would be by the hub agent. */
export function planOf(hub: PlanInput, before?: Plan): Plan {
  const { placement, selection, overrides } = hub;
  const record = readOverrideRecord(placement) ?? EMPTY_RECORD;
  const eligible = hub.members.filter((member) => isEligible(placement, member));
  const isNew = (key: string): boolean => before !== undefined && !before.selection.manifests.get(key);
  const omissions = remember(before?.omissions ?? record.omissions, {
    omitEntries: new Map(eligible.map((member) => [member.metadata.name, omitEntriesFor(overrides, member)])),
    objects: candidatesOf(selection.manifests, isNew),
    since: hub.now,
  });
  const shared = new Map<string, Rendering>();
  const renderings = new Map<string, Rendering>();
  const hubKinds = new Map(hub.crds.map(scalingOf).map((scaling) => [scaling.kind, scaling]));
  const quota = new Quota(undefined, hubKinds, hub.charts);
  const { members, ...divisions } = assign(hub, hubKinds, omissions);
  for (const member of members) {
    const shares = divisions.division?.byMember.get(member.metadata.name);
    const renderInputs = renderInputsFor(overrides, member, hub.ownCluster, {
      shares,
      omissions,
      source: selection.manifests,
    });
    const id = digestJson(renderInputs);
    const rendering = shared.get(id) ?? new Rendering(selection.manifests, renderInputs, undefined, quota);
    shared.set(id, rendering);
    renderings.set(member.metadata.name, rendering);
  }
  return { placement, selection, omissions, holds: previewHolds(hub), renderings, ...divisions };
}
