import { APPLIED_BINDINGS, type AppliedBinding } from "@fleetward/shared/api/applied-binding";
import { MEMBER_CLUSTERS, type MemberCluster } from "@fleetward/shared/api/member-cluster";
import { HUB_NAMESPACE, MEMBER_NAMESPACE } from "@fleetward/shared/api/names";
import { placementKind, type Placement } from "@fleetward/shared/api/placement";
import { RESOURCE_BINDINGS, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import {
  nameKey,
  POLICIES,
  POLICY_BINDINGS,
  SECRETS,
  type KubeObject,
} from "@fleetward/shared/kube/resource";
import { resourceOf } from "../harness/objects.ts";
import { valued } from "./manifests.ts";
import type { Rig, Site } from "./rig.ts";
import { SLOTS } from "./world.ts";

export interface MemberSurvey {
  /** The objects of the kinds in play, by `namespace/name`. */
  objects: Record<string, KubeObject>;
  records: AppliedBinding[];
  guards: KubeObject[];
  /** The metadata of those in the agent's namespace. */
  secrets: KubeObject[];
}

/** What is on the clusters, read straight from their API servers. */
export interface Survey {
  placements: Placement[];
  bindings: ResourceBinding[];
  memberClusters: MemberCluster[];
  guards: KubeObject[];
  secrets: KubeObject[];
  members: Record<string, MemberSurvey>;
}

const KINDS = [...new Map(SLOTS.map((slot) => [slot.kind, resourceOf(valued(slot, 0))])).values()];

async function guardsOf({ admin }: Site): Promise<KubeObject[]> {
  const lists = [POLICIES, POLICY_BINDINGS].map((kind) => admin.list(kind, { metadataOnly: true }));
  return (await Promise.all(lists)).flat();
}

async function surveyMember(site: Site): Promise<[string, MemberSurvey]> {
  const { admin } = site;
  const fieldSelector = `metadata.namespace!=${MEMBER_NAMESPACE},metadata.namespace!=kube-system`;
  const objects = (await Promise.all(KINDS.map((kind) => admin.list(kind, { fieldSelector })))).flat();
  return [
    site.name,
    {
      objects: Object.fromEntries(objects.map((item) => [nameKey(item.metadata), item])),
      records: await admin.list(APPLIED_BINDINGS),
      guards: await guardsOf(site),
      secrets: await admin.list(SECRETS, { namespace: MEMBER_NAMESPACE, metadataOnly: true }),
    },
  ];
}

export async function survey({ hub, members }: Rig): Promise<Survey> {
  const { admin } = hub;
  return {
    placements: [...(await admin.list(placementKind("a/b"))), ...(await admin.list(placementKind("a")))],
    bindings: await admin.list(RESOURCE_BINDINGS),
    memberClusters: await admin.list(MEMBER_CLUSTERS),
    guards: await guardsOf(hub),
    secrets: await admin.list(SECRETS, { namespace: HUB_NAMESPACE, metadataOnly: true }),
    members: Object.fromEntries(await Promise.all(members.map(surveyMember))),
  };
}
