import { isChart } from "@fleetward/shared/api/chart";
import { ANNOTATION, LABEL } from "@fleetward/shared/api/names";
import { isReservedNamespace, privilegeRule } from "@fleetward/shared/api/tenancy";
import { reachesKind, type Reach } from "@fleetward/shared/envelope/reach";
import { describeKey, describeKind, kindOfKey, parseObjectKey } from "@fleetward/shared/kube/object-key";

export interface HubRules {
  hubNamespace: string;
  /** The privileged kinds that a Placement may carry. */
  tenantKinds: readonly string[];
  /** The digests of the envelopes and Placements that were written before the guards on rights. */
  unchecked: ReadonlySet<string>;
}

/** Why an envelope may not carry an object, whichever placement selects it. */
export function beyondReach(
  origin: string,
  reach: Reach,
  key: string,
  { hubNamespace, tenantKinds }: Pick<HubRules, "hubNamespace" | "tenantKinds">,
): string | undefined {
  if (reach === "cluster") return undefined;
  const home = parseObjectKey(origin).namespace;
  const envelope = isChart(origin) ? describeKey(origin) : `the envelope ${describeKey(origin)}`;
  const isTenants =
    parseObjectKey(key).namespace === home &&
    !isReservedNamespace(home, hubNamespace) &&
    !privilegeRule(`${home}/`, key, tenantKinds);
  if (!isTenants)
    return `${envelope} carries only what a Placement in its namespace could; a writer of ClusterPlacements can label it ${LABEL.clusterWide}=true${isChart(origin) ? "" : ", or pack it with --scope cluster"}`;
  if (reachesKind(reach, kindOfKey(key))) return undefined;
  return `${envelope} does not list this kind; add ${describeKind(kindOfKey(key))} to its annotation ${ANNOTATION.kinds}`;
}

export const SECRETS_NOT_CHECKED =
  "with dependencies: false, a Placement sends a pack's Secrets only if spec.resources has an entry of kind Secret; add one with the pack's label";
