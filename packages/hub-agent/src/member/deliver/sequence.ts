import { objectOf, type Manifest } from "@fleetward/engine/objects/manifest-set";
import { releasesOf } from "@fleetward/engine/order/releases";
import type { Target } from "@fleetward/engine/render/target";
import { isIncomplete } from "@fleetward/engine/rollout/capture";
import { contentOf } from "@fleetward/engine/rollout/value-log";
import { ANNOTATION } from "@fleetward/shared/api/names";
import { digestText } from "@fleetward/shared/data/digest";
import { hookOf, runsOnChange } from "@fleetward/shared/kinds/helm-hooks";
import type { Sequence } from "@fleetward/shared/link/protocol";
import type { Delivery } from "../../tables/deliveries.ts";
import type { Reads } from "../../tables/reads.ts";

function hasOrder({ manifests, rendering, source }: Target): boolean {
  return (
    manifests.ordered.size > 0 || rendering.awaitingShare.values().some((key) => source.ordered.has(key))
  );
}

/** What a member needs to know to apply a target in order. Undefined if there is no order to keep. */
export function sequenceOf(
  { placements, bindings, selections, records, scalableKinds }: Reads<"selections" | "records">,
  { placement, member }: Delivery,
  target: Target,
  more: boolean,
): Sequence | undefined {
  const live = target.revisionCreated === undefined ? selections.peek(placement) : undefined;
  if (live?.lacksHook) return {};
  // After a restart, the member may be holding back objects of a Chart or envelope of which the hub knows nothing.
  if (!hasOrder(target)) return live?.hasUnknown ? { ifOrdered: true } : undefined;
  if (more) return {};
  const retry = placements.get(placement)?.metadata.annotations?.[ANNOTATION.retry];
  const [pin, source] = [bindings.get(placement, member)?.spec.revision, records.peek(placement)?.source];
  const isStaged = target.revisionCreated !== undefined && pin !== undefined && source !== undefined;
  // An object that the hub cannot read may be of an earlier wave, or part of the revision that a hook is for.
  const selection = selections.current(placement);
  const isWhole = target.revisionCreated !== undefined || (selection && !isIncomplete(selection.problems()));
  return {
    releases: isWhole ? releasesOf(target, scalableKinds) : undefined,
    retry: retry ? digestText(retry) : undefined,
    reverts: (isStaged && contentOf(pin) !== contentOf(source)) || undefined,
  };
}

/** Whether a manifest is a hook for deletion or rollback alone, which an earlier agent would run on arrival. */
export function needsHookSupport(manifest: Manifest): boolean {
  const hook = manifest.order === "hook" ? hookOf(objectOf(manifest)) : undefined;
  return hook !== undefined && !runsOnChange(hook);
}
