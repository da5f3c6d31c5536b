import { hookOf } from "@fleetward/shared/kinds/helm-hooks";
import { kindOfKey } from "@fleetward/shared/kube/object-key";
import { DEPENDENCY } from "@fleetward/shared/link/protocol";
import type { Intent } from "../bindings/plan.ts";
import type { BindingState } from "../bindings/records.ts";
import type { Binding, CopyEntry, TrackedObject } from "../bindings/state.ts";
import type { Observation } from "../objects/observation.ts";
import type { Copy } from "./secrets.ts";
import { mayRestoreMissing, runs } from "./trust.ts";

interface RestorerParts extends BindingState {
  /** Told when the cluster turns out to be ahead of a binding's copy. */
  onStale: (binding: Binding) => void;
}

/** Loads a restarted agent's manifests from the stored copy, except those that the cluster shows to be stale. */
export class Restorer {
  readonly #parts: RestorerParts;
  /** By kind, the entries that wait for that kind's list. */
  readonly #waiting = new Map<Binding, Map<string, CopyEntry[]>>();
  /** The digest of each copy as it was read. */
  readonly #copyDigests = new WeakMap<Binding, string>();

  constructor(parts: RestorerParts) {
    this.#parts = parts;
  }

  offer(binding: Binding, { entries, copyDigest }: Copy): void {
    if (binding.orphaned) return;
    this.#copyDigests.set(binding, copyDigest);
    this.#waiting.set(
      binding,
      Map.groupBy(entries, ({ key }) => kindOfKey(key)),
    );
  }

  /** Takes up the entries of each kind that has been listed. */
  resume(): void {
    for (const [binding, kinds] of this.#waiting) {
      for (const [kind, entries] of kinds) {
        // Once the hub has been told what is held, it sends the rest itself.
        const wanted = !binding.told && !binding.withdrawal && binding.kinds.has(kind);
        if (wanted && this.#parts.live.syncState(kind) !== "synced") continue;
        kinds.delete(kind);
        if (wanted) this.#restore(binding, entries);
      }
      if (kinds.size === 0) this.#waiting.delete(binding);
    }
  }

  /**
   * Drops the restored manifests that the live object or the AppliedBinding shows to be stale. It runs before
   * every write until the hub has confirmed them, since another agent of this member may have the link.
   */
  async vet(
    tracked: TrackedObject,
    intents: readonly Intent[],
    ours: Observation | undefined,
  ): Promise<Intent[]> {
    const { store, records } = this.#parts;
    const vetOne = async (intent: Intent): Promise<Intent> => {
      const { placement, delivered, restored, removal } = intent;
      const assignment = tracked.assignments.get(placement);
      if (!restored || !delivered || !assignment || removal) return intent;
      const marks = (ours ?? tracked.seen)?.marks;
      const fits = !marks || runs(marks, placement, delivered.digest);
      if (fits && (ours || this.#fits(assignment.binding, await records.readCopyDigest(assignment.binding))))
        return intent;
      // The hub may have confirmed or replaced it during that read.
      if (!assignment.binding.restored.has(tracked.key) && assignment.delivered === delivered) return intent;
      if (assignment.delivered === delivered) store.distrust(assignment);
      return { ...intent, delivered: undefined };
    };
    return Promise.all(intents.map(vetOne));
  }

  #fits(binding: Binding, copyDigest: string | undefined): boolean {
    return copyDigest !== undefined && copyDigest === this.#copyDigests.get(binding);
  }

  #restore(binding: Binding, entries: readonly CopyEntry[]): void {
    const { store, live, records, onStale } = this.#parts;
    const isCurrent = this.#fits(binding, records.copyDigest(binding));
    for (const entry of entries) {
      const ours = live.get(entry.key);
      // A hook's manifest repairs nothing, so it need not fit the cluster.
      if (entry.delivered.origin !== DEPENDENCY && hookOf(entry.delivered.manifest)) {
        store.restore(binding, entry);
        continue;
      }
      if (ours && !runs(ours.marks, binding.placement, entry.delivered.digest)) {
        if (isCurrent) onStale(binding);
        continue;
      }
      // An object that is being deleted may have been removed by the hub, so it counts as gone.
      const present = ours && !ours.metadata.deletionTimestamp;
      if (present || (isCurrent && mayRestoreMissing(binding, entry))) store.restore(binding, entry);
    }
  }
}
