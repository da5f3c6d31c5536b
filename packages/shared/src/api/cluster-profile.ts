// SIG-Multicluster's ClusterProfile, as far as the hub writes it. Its CRD is not Fleetward's to install.
import type { Condition } from "./conditions.ts";
import type { CustomObject } from "./schema.ts";

const GROUP = "multicluster.x-k8s.io";

export const CLUSTER_PROFILE_KIND = `${GROUP}/ClusterProfile`;
/** The versions that are known to have the fields below. */
export const CLUSTER_PROFILE_VERSIONS = [`${GROUP}/v1alpha2`, `${GROUP}/v1alpha1`];

/** Fleetward's name in `spec.clusterManager`, which cannot be changed, and so says whose a profile is. */
export const CLUSTER_MANAGER = "fleetward";

export const PROFILE_LABEL = {
  manager: "x-k8s.io/cluster-manager",
  /** The same on every profile of one cluster, whoever manages it. */
  memberId: `${GROUP}/inventory-member-id`,
} as const;

export const CONTROL_PLANE_HEALTHY = "ControlPlaneHealthy";

export interface ClusterProfileStatus {
  conditions?: Condition[];
  version?: { kubernetes: string } | undefined;
  properties?: { name: string; value: string }[] | undefined;
}

export type ClusterProfile = CustomObject<
  { displayName?: string; clusterManager: { name: string } },
  ClusterProfileStatus
>;
