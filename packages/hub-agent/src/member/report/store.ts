import { MANAGER } from "@fleetward/shared/api/names";
import {
  RESOURCE_BINDINGS,
  type BindingStatus,
  type ResourceBinding,
} from "@fleetward/shared/api/resource-binding";
import { showsStatus } from "@fleetward/shared/api/status-writer";
import type { Kube } from "@fleetward/shared/runtime/ports";
import type { Bindings } from "../../tables/bindings.ts";

/**
 * Applies a binding's whole status, and fails with a conflict unless the binding is still this version. The status
 * repeats stored fields, and must not carry `sentThrough` over a restore, or over what the next leader has written.
 */
export async function storeStatus(
  kube: Kube,
  bindings: Bindings,
  { metadata }: ResourceBinding,
  status: BindingStatus,
): Promise<void> {
  const apply = async (
    part: BindingStatus,
    manager: string,
    version?: string,
  ): Promise<ResourceBinding | undefined> => {
    const stored = await kube.applyStatus(RESOURCE_BINDINGS, metadata, part, manager, version);
    bindings.cache.observe(stored);
    return stored;
  };
  const stored = await apply(status, MANAGER.member, metadata.resourceVersion);
  // In a status that an earlier version stored, the hub's fields have a manager of their own, which keeps a dropped one.
  if (stored && !showsStatus(stored, status))
    await apply({}, MANAGER.renderer, stored.metadata.resourceVersion);
}
