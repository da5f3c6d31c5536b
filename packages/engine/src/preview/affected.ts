import { CHARTS } from "@fleetward/shared/api/chart";
import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { GROUP } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import { objectKey } from "@fleetward/shared/kube/object-key";
import { groupOf, type KubeObject } from "@fleetward/shared/kube/resource";
import type { MemberChange } from "./compare.ts";

/** Whether a proposed object, other than an Override, could change what a placement sends. */
export function couldAffect(object: KubeObject, placement: Placement): boolean {
  const { namespace } = placement.metadata;
  if (groupOf(object.apiVersion) === GROUP && object.kind !== CHARTS.kind)
    return object.kind === MEMBER_CLUSTERS.kind || objectKey(object) === objectKey(placement);
  return namespace === undefined || (object.metadata.namespace ?? namespace) === namespace;
}

/** Those of `others` that could also place an object that the changes remove. */
export function couldShareRemoved(
  others: readonly Placement[],
  changes: readonly { placement: Placement; members: MemberChange[] }[],
): Placement[] {
  const removes = ({ objects }: MemberChange): boolean => objects.some(({ action }) => action === "remove");
  const removing = changes.filter(({ members }) => members.some(removes));
  const removedFrom = new Set(removing.map(({ placement }) => placement.metadata.namespace));
  if (removedFrom.size === 0) return [];
  return others.filter(
    ({ metadata: { namespace } }) =>
      namespace === undefined || removedFrom.has(undefined) || removedFrom.has(namespace),
  );
}
