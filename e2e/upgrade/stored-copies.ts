import { APPLIED_BINDINGS } from "@fleetward/shared/api/applied-binding";
import { ANNOTATION, LABEL } from "@fleetward/shared/api/names";
import { CONFIG_MAPS, SECRETS, type DataObject } from "@fleetward/shared/kube/resource";
import { expect } from "vitest";
import type { Site } from "../harness/fleet.ts";
import { eventually } from "../harness/waiting.ts";

/** Waits until the member's stored copy of every placement is current. */
export function copiesAreSealed(site: Site): Promise<void> {
  return eventually(async () => {
    for (const { metadata } of await site.client.list(APPLIED_BINDINGS))
      expect(metadata.annotations?.[ANNOTATION.seal] ?? "behind", metadata.name).not.toBe("behind");
  });
}

/** Overwrites the values of every placed ConfigMap and Secret, and gives the objects as they were. */
export async function causeDrift(site: Site): Promise<DataObject[]> {
  const labelSelector = `${LABEL.managed}=true`;
  const lists = await Promise.all(
    [CONFIG_MAPS, SECRETS].map((kind) => site.client.list(kind, { labelSelector })),
  );
  const placed = lists.flat();
  for (const item of placed) {
    const data = Object.fromEntries(Object.keys(item.data ?? {}).map((key) => [key, btoa("drifted")]));
    await site.exempt.patch(item, { data });
  }
  return placed;
}
