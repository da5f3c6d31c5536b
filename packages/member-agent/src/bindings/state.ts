import type { Receipt } from "@fleetward/shared/api/applied-binding";
import type { OnRemove, Policy } from "@fleetward/shared/api/policy";
import type { ReleaseProgress } from "@fleetward/shared/api/release-progress";
import type { ReplicaCount } from "@fleetward/shared/api/replica-count";
import type { UnlockRecord } from "@fleetward/shared/api/unlock";
import type { Denial } from "@fleetward/shared/guard/denial";
import type { Hook } from "@fleetward/shared/kinds/helm-hooks";
import { asksToBeKept, isContainer } from "@fleetward/shared/kinds/removal";
import { waveOf } from "@fleetward/shared/kinds/waves";
import { DEPENDENCY, type Delivered, type Release } from "@fleetward/shared/link/protocol";
import type { Marks } from "../objects/marks.ts";
import type { Observation } from "../objects/observation.ts";
import type { Overruling, RepairSeries } from "./fight.ts";
import type { Diagnosis, Outcome, Outcomes } from "./outcomes.ts";
import type { Intent } from "./plan.ts";
import type { RepairLimiter } from "./repair-limiter.ts";

export interface KindName {
  apiVersion: string;
  kind: string;
}

/** What the hub last said of a placement's releases, and on which link. */
export interface Declaration {
  link: object | undefined;
  /** By origin. */
  releases: ReadonlyMap<string, Release>;
  retry?: string | undefined;
  reverts?: boolean | undefined;
}

export interface Obstacle {
  key: string;
  outcome: Outcome;
}

/** What decides when a binding's objects have their turn, besides their waves. */
export interface Turns {
  /** Whether the hub has said that the placement has waves or hooks. */
  isOrdered: boolean;
  /** Set while some of such a placement's change is still to come. */
  isArriving: boolean;
  declared?: Declaration;
  /** By origin, as the AppliedBinding has it. */
  progress: ReadonlyMap<string, ReleaseProgress>;
  /** By origin: the object that keeps the member from telling whether the release is new to it. */
  obstacles: ReadonlyMap<string, Obstacle>;
  /** The origins that have lost an object to another origin since they were last declared. */
  readonly handedOn: Set<string>;
  /** How many orders to remove have come, and how many of them have been checked for delete hooks. */
  removalsOrdered: number;
  removalsChecked: number;
  readonly hooks: Set<Assignment>;
  /** Rises with each change to the rest. */
  version: number;
}

/** What a binding that has ever been unlocked knows of that. */
export interface UnlockState {
  /** Newest first. */
  records: UnlockRecord[];
  /** The objects that the agent writes again, although the latest unlock has not ended for all. */
  readonly takenBack: Set<string>;
}

/** One placement on this member. */
export interface Binding {
  readonly placement: string;
  /** Absent until the hub or the AppliedBinding gives it. Nothing is deleted without it. */
  policy?: Policy;
  readonly kinds: Map<string, KindName>;
  readonly assignments: Map<string, Assignment>;
  readonly outcomes: Outcomes;
  readonly turns: Turns;
  /** The objects whose manifests came from the stored copy, until the hub confirms them. */
  readonly restored: Set<string>;
  /** For a Placement that ran before namespaces had to allow Placements: its namespace's UID, or empty until known. */
  incumbentIn?: string | undefined;
  /** Whether the hub has been told what this binding holds. */
  told?: true;
  /** Why the copy cannot be stored. */
  copyProblem?: string | undefined;
  /** The last digest that the hub declared: empty during a delivery, and absent before the first. */
  digest?: string;
  /** Why the hub does not know this binding. */
  orphaned?: string | undefined;
  unlock?: UnlockState;
  withdrawal?: { onRemove: OnRemove; spare: ReadonlySet<string> } | undefined;
}

/** One object of one binding. Several bindings may be assigned the same object. */
export interface Assignment {
  readonly binding: Binding;
  readonly key: string;
  readonly since: number;
  origin?: string | undefined;
  delivered?: Delivered | undefined;
  /** Set for a Helm hook. Its manifest stays when `delivered` is dropped, since no hub resends one for a removal. */
  hook?: (Hook & { delivered: Delivered }) | undefined;
  /** The object's `revision` when the hub sent the manifest, which orders it among other placements' manifests. */
  arrived?: number | undefined;
  removal?: OnRemove | undefined;
  brokenRule?: string | undefined;
  receipt?: Receipt | undefined;
}

/** One object in a stored copy. */
export interface CopyEntry {
  key: string;
  since: number;
  delivered: Delivered;
}

/** What the last apply left. */
interface LastApply {
  marks: Marks;
  signature: string;
  /** The signature of that same state in the watch, which may show another API version. */
  watched?: string;
  /** The paths at which the member stored something else than was sent. */
  rewritten: string[] | undefined;
  /** When to ask again whether it still would. Set only with such paths. */
  recheckAt: number | undefined;
}

/** The drift that the last dry run showed. */
export interface Comparison {
  /** The object's version and the marks that were compared. */
  basis: string;
  marks: Marks;
  paths: string[];
  rewritten: string[] | undefined;
  /** The rewritten paths that are no drift: those of the last apply, or else of the first look at these marks. */
  tolerated: string[] | undefined;
  /** Whether a controller has taken an atomic value over by adding to it. */
  reclaims: boolean;
}

/** One object's name on the cluster, with its assignments and what the agent last did there. */
export interface TrackedObject {
  readonly key: string;
  readonly assignments: Map<string, Assignment>;
  /** Rises with each change to the assignments. */
  revision: number;
  /** The last observation. It is kept after the object has gone. */
  seen?: Observation;
  /** Set while the object is there. */
  replicas?: ReplicaCount | undefined;
  diagnosis?: Diagnosis | undefined;
  denials?: Denial[] | undefined;
  /** The last state of the object that is known to be no newer than the hub's orders to this agent. */
  overrulable?: string;
  /** The latest `arrived` among the manifests that the object has been seen to have. */
  hasHad?: number;
  applied?: LastApply | undefined;
  /** The manifest that the object still has, while a newer one waits to be applied. */
  replaced?: Delivered | undefined;
  /** The digest of the manifest whose dropped zero values have been put back once. */
  zerosRestoredIn?: string;
  compared?: Comparison;
  /** The UID of the object that the agent deleted or released. */
  removed?: string | undefined;
  /** Whether an object that is not placed was there at the last look. */
  occupied?: boolean;
  /** The version of the last restored object that was seen at this name. */
  restoredVersion?: string | undefined;
  /** Until when the tool that restored this object is left to finish. */
  restoring?: { uid: string | undefined; until: number };
  terminatingSince?: number | undefined;
  limiter?: RepairLimiter;
  series?: RepairSeries | undefined;
  overruled?: Overruling | undefined;
}

export type Order = Assignment | NonNullable<Binding["withdrawal"]>;

/** What holds the hub's last word on an assignment. */
export function orderOf(assignment: Assignment): Order {
  return assignment.binding.withdrawal ?? assignment;
}

export function isPending({ binding, key }: Assignment): boolean {
  return binding.outcomes.outcome(key)?.state === "pending";
}

export function isRemoving({ removal, binding }: Assignment): boolean {
  return Boolean(removal ?? binding.withdrawal);
}

/** The origin that names an assignment's release. */
export function releaseOf({ origin }: Assignment): string {
  return origin ?? "";
}

/**
 * Whether an object waits for no wave, since any may need it: a Namespace, a CRD, or a
 * dependency that is in wave 0.
 */
export function servesEveryWave({ key, origin }: Assignment, wave: number): boolean {
  return isContainer(key) || (origin === DEPENDENCY && wave === 0);
}

/** An object's wave, from its manifest or else from the cluster. One that cannot be read counts as 0. */
export function waveIn({ delivered }: Assignment, tracked: TrackedObject | undefined): number {
  return (delivered ? waveOf(delivered.manifest) : tracked?.seen?.wave) ?? 0;
}

export function intentOf(assignment: Assignment): Intent {
  const { binding, key, since, origin, delivered, receipt } = assignment;
  const { placement, policy, withdrawal } = binding;
  const asked = assignment.removal ?? withdrawal?.onRemove;
  const spared = asked && (withdrawal?.spare.has(key) || (delivered && asksToBeKept(delivered.manifest)));
  const [restored, removal] = [binding.restored.has(key), spared ? "Keep" : asked] as const;
  return { placement, since, origin, delivered, restored, policy, receipt, removal };
}
