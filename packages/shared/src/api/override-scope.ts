// Which overrides a placement has. The hub agent, the commands and the dashboard all ask here.
import { nameKey, type ObjectMeta } from "../kube/resource.ts";
import { matchesAnyGlob, matchesGlob, matchesLabels } from "./matching.ts";
import type { Override, OverrideEntry } from "./override.ts";
import type { PlacementSelector } from "./placement-selector.ts";

/** Stands in for an entry about other namespaces, so that the rest keep their positions. It picks no member. */
export const FOREIGN_ENTRY: OverrideEntry = { clusters: {} };

/** The key of the placement in `spec.placement`. An Override's is always in its own namespace. */
export function placementNamedBy({ metadata, spec }: Override): string | undefined {
  return spec.placement && nameKey({ namespace: metadata.namespace, name: spec.placement });
}

/** Whether it is a ClusterOverride with `spec.placements`. */
export function selectsPlacements({ spec }: Override): boolean {
  return spec.placements !== undefined;
}

function matchesPlacement(
  { names, labelSelector, exclude }: PlacementSelector,
  placement: ObjectMeta,
): boolean {
  const key = nameKey(placement);
  return (
    (!names || matchesAnyGlob(names, key)) &&
    matchesLabels(labelSelector, placement.labels) &&
    !matchesAnyGlob(exclude, key)
  );
}

/**
 * An override as it holds for one placement, or undefined if it does not. A Placement's record of omissions quotes
 * entries and its tenant reads that, so a selecting override loses the entries about other namespaces.
 */
export function overrideFor(placement: ObjectMeta, override: Override): Override | undefined {
  const [{ namespace }, { spec }] = [placement, override];
  if (!spec.placements) return placementNamedBy(override) === nameKey(placement) ? override : undefined;
  if (!matchesPlacement(spec.placements, placement)) return undefined;
  const isForeign = ({ target }: OverrideEntry): boolean =>
    namespace !== undefined && target?.namespace !== undefined && !matchesGlob(target.namespace, namespace);
  if (!spec.entries.some(isForeign)) return override;
  if (spec.entries.every(isForeign)) return undefined;
  const entries = spec.entries.map((entry) => (isForeign(entry) ? FOREIGN_ENTRY : entry));
  return { ...override, spec: { ...spec, entries } };
}
