import { CHARTS } from "@fleetward/shared/api/chart";
import { ANNOTATION, LABEL, MANAGER } from "@fleetward/shared/api/names";
import { parseNameKey, SECRETS } from "@fleetward/shared/kube/resource";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { timestamp } from "@fleetward/shared/runtime/time";
import { archivesOf, COMPONENT } from "./store.ts";

/** A Chart that is deleted by mistake, or has yet to be restored, must find its passwords again. */
const KEPT_MS = 7 * 24 * 3600_000;

/** Deletes what is kept for Charts that have long been gone. `inUse` gives those that a revision or member still needs. */
export async function sweep(
  { kube, clock }: Ports,
  namespace: string,
  inUse: () => Set<string>,
): Promise<void> {
  const list = (labelSelector: string): ReturnType<typeof kube.list> =>
    kube.list(SECRETS, { namespace, labelSelector, metadataOnly: true });
  for (const { metadata } of await list(`${LABEL.component}=${COMPONENT.record}`)) {
    const { [ANNOTATION.chart]: chart = "", [ANNOTATION.unusedSince]: since } = metadata.annotations ?? {};
    const isUsed = (await kube.get(CHARTS, parseNameKey(chart))) !== undefined || inUse().has(chart);
    if (isUsed !== (since === undefined)) {
      const annotations = { [ANNOTATION.unusedSince]: isUsed ? null : timestamp(clock.now()) };
      await kube.patch(SECRETS, metadata, { metadata: { annotations } }, { manager: MANAGER.renderer });
    } else if (since !== undefined && Date.parse(since) + KEPT_MS < clock.now()) {
      for (const part of await list(archivesOf(metadata.name))) await kube.delete(SECRETS, part.metadata);
      await kube.delete(SECRETS, metadata, metadata);
    }
  }
}
