import { conditionHolds } from "@fleetward/shared/api/conditions";
import { CONDITION } from "@fleetward/shared/api/names";
import type { Override } from "@fleetward/shared/api/override";
import type { Omission } from "@fleetward/shared/api/override-record";
import type { Placement } from "@fleetward/shared/api/placement";
import { isDivided, type Share } from "@fleetward/shared/api/replicas";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { nameKey } from "@fleetward/shared/kube/resource";
import { isUpToDate } from "../status/up-to-date.ts";
import type { Picks } from "./pick.ts";
import { divideReplicas, type Division, type DivisionInput } from "./replicas/division.ts";
import type { ObjectsView } from "./view.ts";

/** All that a division reads of the hub. */
export interface SharesView extends ObjectsView {
  overrides: { of(key: string): readonly Override[] };
  omissions: { of(key: string): readonly Omission[]; holds(key: string): readonly unknown[] };
  shareBases: { of(key: string, members: readonly string[]): DivisionInput["bases"] };
  scalableKinds: DivisionInput["hubKinds"];
  /** The id of the hub's own cluster. */
  ownCluster: string;
}

/** The shares and resources that the leader has assigned, and that bindings and members' reports may not show yet. */
export type Assigned = Pick<DivisionInput, "given" | "reserved">;

/** Undefined while the objects, Overrides or revisions are not known. With Duplicate, no member has an entry. */
export function draftDivision(
  view: SharesView,
  placement: Placement,
  { picked, awaited, rebalancing }: Pick<Picks, "picked" | "awaited" | "rebalancing">,
  assigned: Assigned,
): Division | undefined {
  if (!isDivided(placement.spec)) return { byMember: new Map(), problems: [], accounts: [], moves: [] };
  // Dividing in the middle of a restore would give away the shares of the members that are yet to come.
  if (awaited.length > 0) return undefined;
  const key = nameKey(placement.metadata);
  const { manifests: source, hasUnknown } = view.selections.current(key) ?? {};
  // A workload that is not known would be left without a share. The first division has none to lose.
  if (
    hasUnknown &&
    view.bindings.of(key).some(({ spec }) => spec.shares?.some(({ object }) => !source?.get(object)))
  )
    return undefined;
  if (!source || view.omissions.holds(key).length > 0) return undefined;
  const bases = placement.spec.rollout && view.shareBases.of(key, picked);
  if (placement.spec.rollout && !bases) return undefined;
  return divideReplicas({
    placement,
    source,
    hubKinds: view.scalableKinds,
    overrides: view.overrides.of(key),
    omissions: view.omissions.of(key),
    members: picked.flatMap((member) => view.members.get(member) ?? []),
    bindings: view.bindings.of(key),
    ownCluster: view.ownCluster,
    rebalance: rebalancing,
    bases,
    ...assigned,
  });
}

/** Whether news of a member's free resources could change a division. */
export function wantsResources({ accounts }: Division): boolean {
  return accounts.some(
    ({ problem, portions }) =>
      problem !== undefined || portions.some(({ replicas }) => replicas === undefined),
  );
}

/** Whether a binding will start no more pods. */
export function startsNoPods(binding: ResourceBinding | undefined): boolean {
  if (!binding || binding.spec.withdraw) return true;
  return isUpToDate(binding, binding.status?.desiredDigest) && conditionHolds(binding, CONDITION.healthy);
}

/** The shares for a picked member's binding. `divided` is undefined while the objects are not known. */
export function sharesToWrite(
  spec: Placement["spec"],
  divided: Share[] | undefined,
  before: Share[] | undefined,
): Share[] | undefined {
  // A member may still be pinned, or be rolled back, to a revision from when the replicas were divided.
  return spec.rollout !== undefined && !isDivided(spec) ? before : (divided ?? before);
}
