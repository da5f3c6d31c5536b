import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { HUB_NAMESPACE } from "@fleetward/shared/api/names";
import { unless } from "@fleetward/shared/kube/api-error";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { hub } from "./fleet.ts";
import { secret } from "./objects.ts";

export const HUB_IDENTITY = secret(HUB_NAMESPACE, "fleetward-hub-identity");

/** What a backup tool keeps of these hub objects: no status, and nothing that the server assigned. */
export function backUp(...objects: KubeObject[]): Promise<KubeObject[]> {
  return Promise.all(
    objects.map(async (object) => {
      const { status: _status, metadata, ...rest } = await hub.get(object);
      const { name, namespace, labels, annotations, finalizers } = metadata;
      return { ...rest, metadata: { name, namespace, labels, annotations, finalizers } };
    }),
  );
}

export async function backUpMembers(): Promise<KubeObject[]> {
  return backUp(...(await hub.client.list(MEMBER_CLUSTERS)));
}

/** Creates what is missing and leaves the rest, as a backup tool does. */
export async function restore(...objects: KubeObject[]): Promise<void> {
  await Promise.all(objects.map((object) => unless([409], hub.create(object))));
}

/** Makes objects vanish without the hub agent seeing it, and leaves the agent stopped. */
export async function lose(...objects: KubeObject[]): Promise<void> {
  await hub.agent.stop();
  await Promise.all(
    objects.map(async (object) => {
      await unless([404], hub.exempt.patch(object, { metadata: { finalizers: null } }));
      await hub.exempt.delete(object);
    }),
  );
  await hub.loses(...objects);
}
