import type { KubeObject } from "../kube/resource.ts";
import type { HealthVerdict } from "./verdict.ts";

/** The order of applying. Removal runs it backwards. */
export const STAGE = {
  definitions: 0,
  settings: 1,
  /** What refers to settings, and should exist before a pod starts. */
  wiring: 2,
  workloads: 3,
  other: 4,
  /** What intercepts requests, and would refuse them until its own workload runs. */
  interceptors: 5,
} as const;

/** What Fleetward knows about one kind. A kind without rules travels as it is. */
export interface KindRules {
  /** Removes from `copy` what the hub assigned. `source` is the hub's object, with its `managedFields`. */
  strip?: (copy: KubeObject, source: KubeObject) => void;
  /** Writes out the defaults that would block a later change if no manager owned them. */
  complete?: (copy: KubeObject) => void;
  /** Why a member's object is not healthy, or undefined when it is. */
  unhealthy?: (live: KubeObject) => HealthVerdict | undefined;
  /** Whether deleting it destroys data, which only `onRemove: DeleteAll` may do. */
  data?: boolean;
  /** The path to the pod spec. */
  podSpec?: string[];
  /** The object keys of the ConfigMaps, Secrets, ServiceAccounts and PVCs that it refers to. */
  needs?: (object: KubeObject) => string[];
  /** Whether it has run to its end, well or badly. */
  finished?: (live: KubeObject) => boolean;
  stage?: (typeof STAGE)[keyof typeof STAGE];
}
