import type { KubeObject } from "../kube/resource.ts";

/** What Fleetward knows about one kind. A kind without rules travels as it is. */
export interface KindRules {
  /** Removes from `copy` what the hub assigned. `source` is the hub's object, with its `managedFields`. */
  strip?: (copy: KubeObject, source: KubeObject) => void;
  /** Why a member's object is not healthy, or undefined when it is. */
  unhealthy?: (live: KubeObject) => string | undefined;
  /** Whether deleting it destroys data, which only `onRemove: DeleteAll` may do. */
  data?: boolean;
}
