import { numberAt, recordAt, recordsAt, valueAt } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { Context } from "../apply/context.ts";
import type { Goal } from "../apply/goal.ts";
import type { Intent } from "../apply/plan.ts";
import { mostCautious } from "../apply/removal.ts";
import { leaveAlone } from "../fields/ignored.ts";
import { ownEntry } from "../fields/ownership.ts";
import { isStatefulSet, retentionOf } from "./claims.ts";

/** A StatefulSet as an apply will leave it, as far as its pods' ordinals and its `whenScaled` go. */
export function afterApply(live: KubeObject, manifest: KubeObject): KubeObject {
  // A field that the manifest lacks stays, unless the agent owns it: then it returns to its default.
  const settled = (...path: string[]): number | undefined => {
    const owned = valueAt(ownEntry(live), "fieldsV1", ...path.map((field) => `f:${field}`)) !== undefined;
    return numberAt(manifest, ...path) ?? (owned ? undefined : numberAt(live, ...path));
  };
  const whenScaled = retentionOf(manifest, "whenScaled") ?? retentionOf(live, "whenScaled");
  const spec = {
    ...recordAt(live, "spec"),
    replicas: settled("spec", "replicas"),
    ordinals: { start: settled("spec", "ordinals", "start") },
    persistentVolumeClaimRetentionPolicy: { whenScaled },
  };
  return { ...live, spec };
}

/** Keeps the claims that a StatefulSet would delete once the goal is applied to it. */
export async function keepScaledClaims(
  { custody, writer }: Context,
  { marked, marks, ignored }: Goal,
  seen: KubeObject,
  intents: readonly Intent[],
): Promise<void> {
  if (!isStatefulSet(marked) || recordsAt(marked, "spec", "volumeClaimTemplates").length === 0) return;
  const live = await writer.reread(seen, marked.apiVersion);
  const next = afterApply(live, leaveAlone(marked, live, ignored).manifest);
  if (retentionOf(next, "whenScaled") !== "Delete") return;
  const policies = marks.holders.map(
    ({ placement }) => intents.find((intent) => intent.placement === placement)?.policy?.onRemove ?? "Keep",
  );
  await custody.beforeScaling(next, mostCautious([marks.onRemove, ...policies]), marks);
}
