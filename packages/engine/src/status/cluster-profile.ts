import {
  CLUSTER_MANAGER,
  CONTROL_PLANE_HEALTHY,
  PROFILE_LABEL,
  type ClusterProfile,
  type ClusterProfileStatus,
} from "@fleetward/shared/api/cluster-profile";
import { findCondition, type Finding } from "@fleetward/shared/api/conditions";
import { hasJoined, MEMBER_CLUSTERS, type MemberCluster } from "@fleetward/shared/api/member-cluster";
import { ANNOTATION, CONDITION, GROUP, LABEL, MANAGER, REASON } from "@fleetward/shared/api/names";
import { LABEL_VALUE } from "@fleetward/shared/api/schema";
import type { StatusPart } from "@fleetward/shared/api/status-writer";
import { digestJson } from "@fleetward/shared/data/digest";

/** Labels that say which tool owns an object. On a profile they would have that tool prune it. */
const OWNERS_LABEL =
  /^(app\.kubernetes\.io|applyset\.kubernetes\.io|fleetward\.dev|helm\.sh|([^/]+\.)?(fluxcd|argoproj)\.io)\//;
const TOPOLOGY = ["topology.kubernetes.io/region", "topology.kubernetes.io/zone"];

type Wanted = Pick<ClusterProfile, "metadata" | "spec">;

export function isOwnProfile({ spec }: ClusterProfile): boolean {
  return spec.clusterManager.name === CLUSTER_MANAGER;
}

/** A member's profile, without its status. It has no variables, and nothing that leads into the cluster. */
export function profileOf(member: MemberCluster, namespace: string): Wanted {
  const { name, uid = "", labels = {} } = member.metadata;
  const { clusterId } = member.spec;
  const { apiVersion, kind } = MEMBER_CLUSTERS;
  return {
    metadata: {
      name,
      namespace,
      labels: {
        ...(clusterId && LABEL_VALUE.test(clusterId) && { [PROFILE_LABEL.memberId]: clusterId }),
        ...Object.fromEntries(Object.entries(labels).filter(([key]) => !OWNERS_LABEL.test(key))),
        [PROFILE_LABEL.manager]: CLUSTER_MANAGER,
        [LABEL.component]: "cluster-profile",
      },
      // It tells that a label has gone from the member, which the profile's labels cannot: others may add their own.
      annotations: { [ANNOTATION.digest]: digestJson([labels, clusterId ?? ""]) },
      // Kubernetes then removes it with the member, even if the hub agent is stopped or uninstalled. The member is
      // not named as its controller, since a namespace of templates refuses the children of one.
      ownerReferences: [{ apiVersion, kind, name, uid }],
    },
    spec: { displayName: name, clusterManager: { name: CLUSTER_MANAGER } },
  };
}

export function showsProfile(live: ClusterProfile, { metadata, spec }: Wanted): boolean {
  const has = (field: "labels" | "annotations"): boolean =>
    Object.entries(metadata[field] ?? {}).every(([key, value]) => live.metadata[field]?.[key] === value);
  const isOwned =
    live.metadata.ownerReferences?.some(({ uid }) => uid === metadata.ownerReferences?.[0]?.uid) ?? false;
  return has("labels") && has("annotations") && isOwned && live.spec.displayName === spec.displayName;
}

/** A lost link says nothing about the control plane behind it. The member's own words stay on the MemberCluster. */
function controlPlane(member: MemberCluster): Omit<Finding, "type"> {
  if (!hasJoined(member))
    return { holds: undefined, reason: REASON.notJoined, message: "no cluster has joined" };
  const { status, reason } = findCondition(member, CONDITION.ready) ?? {};
  if (status === "True")
    return { holds: true, reason: REASON.connected, message: "the member's agent can read its API server" };
  if (reason === REASON.clusterUnreachable)
    return { holds: false, reason, message: "the member's agent cannot read its API server" };
  return { holds: undefined, reason: REASON.disconnected, message: "the member's agent is not connected" };
}

/** It leaves out free resources, which would have every profile written every few seconds. */
export function profileStatus(member: MemberCluster): StatusPart<ClusterProfileStatus> {
  const { kubernetesVersion, nodes } = (hasJoined(member) && member.status) || {};
  const properties = [
    ...TOPOLOGY.map((name) => ({ name, value: member.metadata.labels?.[name] ?? "" })),
    { name: `${GROUP}/nodes`, value: String(nodes ?? "") },
  ].filter(({ value }) => value !== "");
  const joined = hasJoined(member)
    ? { holds: true, reason: REASON.joined, message: "the cluster is a member of the fleet" }
    : { holds: false, reason: REASON.notJoined, message: "the member is only declared" };
  return {
    manager: MANAGER.hub,
    fields: {
      version: kubernetesVersion ? { kubernetes: kubernetesVersion.replace(/^v/, "") } : undefined,
      properties: properties.length > 0 ? properties : undefined,
    },
    findings: [
      { type: CONTROL_PLANE_HEALTHY, ...controlPlane(member) },
      { type: CONDITION.joined, ...joined },
    ],
  };
}
