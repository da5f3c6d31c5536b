import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import type { Placement } from "@fleetward/shared/api/placement";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { parseNameKey } from "@fleetward/shared/kube/resource";
import type { Selection } from "../select/selection.ts";

/** Fleetward's own objects on the hub, to read. */
export interface FleetView {
  members: { size: number; get(name: string): MemberCluster | undefined; values(): Iterable<MemberCluster> };
  placements: { get(key: string): Placement | undefined; keys(): Iterable<string> };
  bindings: {
    get(placement: string, member: string): ResourceBinding | undefined;
    of(placement: string): ResourceBinding[];
    placements(): Iterable<string>;
    placementsOn(member: string): ReadonlySet<string>;
  };
}

/** The same, with each placement's objects where they are known. */
export interface ObjectsView extends FleetView {
  selections: { current(key: string): Pick<Selection, "manifests" | "intended" | "hasUnknown"> | undefined };
}

/** The keys of all placements, and of those that only their bindings still name. */
export function placementKeys({ placements, bindings }: FleetView): string[] {
  return [...new Set([...placements.keys(), ...bindings.placements()])];
}

/** The keys of the placements that can select the same objects as this one, its own among them. */
export function overlappingKeys(view: FleetView, { metadata }: Placement): string[] {
  return placementKeys(view).filter((key) => {
    const { namespace = metadata.namespace } = parseNameKey(key);
    return namespace === (metadata.namespace ?? namespace);
  });
}

/** A placement's bindings that are not withdrawn. */
export function activeBindings({ bindings }: FleetView, key: string): ResourceBinding[] {
  return bindings.of(key).filter(({ spec }) => !spec.withdraw);
}
