import { rulesFor } from "@fleetward/shared/kinds/index";
import { kindOfKey } from "@fleetward/shared/kube/object-key";
import type { Intent } from "../bindings/plan.ts";
import type { Binding, Assignment, CopyEntry } from "../bindings/state.ts";
import type { BindingStore } from "../bindings/store.ts";
import { isPlacedBy, type Marks } from "../objects/marks.ts";

/** Whether an object's marks say that it runs this very manifest for this placement. */
export function runs(marks: Marks, placement: string, wanted: string): boolean {
  return marks.digest === wanted && isPlacedBy(marks, placement);
}

/** Whether an intent may leave the object newer than its stored manifest, so that the copy must be invalidated first. */
export function outdatesCopy({ removal, delivered, restored }: Intent, marks: Marks | undefined): boolean {
  return (
    removal !== undefined || (delivered !== undefined && !restored && delivered.digest !== marks?.digest)
  );
}

/** Whether a current copy's manifest may be restored although its object is gone. */
export function mayRestoreMissing({ policy, assignments }: Binding, { key, delivered }: CopyEntry): boolean {
  // A receipt keeps the object gone. Without one, a Job may have finished unseen.
  if (assignments.get(key)?.receipt?.digest === delivered.digest) return true;
  return policy?.apply?.drift !== "Report" && !rulesFor(kindOfKey(key)).finished;
}

/**
 * What belongs in a binding's copy: the manifests that the cluster has taken. One that lost a conflict or was
 * refused stays out, so a restart cannot hand it an object that it never had.
 */
export function entriesOf(
  store: BindingStore,
  binding: Binding,
  stored: ReadonlyMap<string, string>,
): CopyEntry[] {
  const entryOf = ({ key, since, delivered, hook, removal, brokenRule }: Assignment): CopyEntry[] => {
    // A hook runs only when the AppliedBinding says that it is due, and a delete hook when the hub no longer has it.
    if (hook && !brokenRule) return [{ key, since, delivered: hook.delivered }];
    if (!delivered || removal || brokenRule || binding.withdrawal) return [];
    const seen = store.objects.get(key)?.seen;
    const taken = seen
      ? runs(seen.marks, binding.placement, delivered.digest)
      : stored.get(key) === delivered.digest;
    return taken ? [{ key, since, delivered }] : [];
  };
  return [...binding.assignments.values()].flatMap(entryOf);
}
