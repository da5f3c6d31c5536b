import { findHubNamespace } from "@fleetward/shared/api/hub-info";
import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import type { Placement } from "@fleetward/shared/api/placement";
import { unless } from "@fleetward/shared/kube/api-error";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { discover } from "@fleetward/shared/kube/discovery";
import { describeKind, kindKey } from "@fleetward/shared/kube/object-key";
import { Inputs, memberInputs } from "../selection/inputs.ts";
import { kindsToRead, selects } from "../selection/query.ts";
import { toSource } from "../selection/source.ts";

/** Kinds that the caller may not read, or that are not served at present, cannot be compared. */
const UNREADABLE = [403, 404];

/** The kinds whose live objects on the hub are not those that a placement's status describes. */
export async function changedInputs(client: KubeClient, placement: Placement): Promise<string[]> {
  const [catalog, hubNamespace] = await Promise.all([discover(client), findHubNamespace(client)]);
  const inputs = new Inputs();
  const compared: string[] = [];
  const kinds = [...kindsToRead(placement, catalog).kinds];
  const answering = kinds.filter(([, { resource }]) => !catalog.broken.includes(resource.apiVersion));
  const reads = answering.map(async ([kind, { resource }]) => {
    const objects = await unless(
      UNREADABLE,
      client.list(resource, { namespace: placement.metadata.namespace }),
    );
    if (objects) compared.push(describeKind(kind));
    for (const object of objects ?? []) {
      inputs.replace(
        kind,
        undefined,
        toSource(object, (source) => selects(placement, source, hubNamespace)).content?.input,
      );
    }
  });
  const [members] = await Promise.all([unless(UNREADABLE, client.list(MEMBER_CLUSTERS)), ...reads]);
  if (members) compared.push(describeKind(kindKey(MEMBER_CLUSTERS)));
  const live = { ...inputs.toRecord(), ...memberInputs(placement, members ?? []) };
  return compared.filter((kind) => live[kind] !== placement.status?.inputs?.[kind]).sort();
}
