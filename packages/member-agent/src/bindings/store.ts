import { EventEmitter } from "node:events";
import type { Receipt, ReceiptEntry } from "@fleetward/shared/api/applied-binding";
import type { OnRemove, Policy } from "@fleetward/shared/api/policy";
import type { ReplicaCount } from "@fleetward/shared/api/replica-count";
import { brokenRule } from "@fleetward/shared/api/tenancy";
import { Index } from "@fleetward/shared/data/index";
import { sameJson } from "@fleetward/shared/data/json";
import { hookOf } from "@fleetward/shared/kinds/helm-hooks";
import { completed } from "@fleetward/shared/kinds/index";
import { replicaCountOf } from "@fleetward/shared/kinds/replica-count";
import { CLAIM_KIND } from "@fleetward/shared/kinds/storage";
import { kindKey, kindOfKey, objectKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import { ProtocolError, type RoundTrip } from "@fleetward/shared/link/channel";
import {
  DEPENDENCY,
  LIMITS,
  type Delivered,
  type HubNamespace,
  type Sequence,
  type ToMember,
} from "@fleetward/shared/link/protocol";
import { policyFromLink } from "@fleetward/shared/link/share";
import { isPlacedBy } from "../objects/marks.ts";
import type { Observation } from "../objects/observation.ts";
import { warningsOf } from "./denial-warnings.ts";
import { PENDING, Outcomes, type Outcome } from "./outcomes.ts";
import { receiptFor } from "./receipts.ts";
import {
  isRemoving,
  releaseOf,
  servesEveryWave,
  waveIn,
  type Binding,
  type Assignment,
  type CopyEntry,
  type KindName,
  type Order,
  type TrackedObject,
  type Turns,
} from "./state.ts";

interface StoreEvents {
  /** An object's assignments changed. */
  object: [key: string];
  /** Something that a binding's report or record shows changed. */
  binding: [binding: Binding];
  /** A hook's object or the AppliedBinding changed, which may let a release move on. */
  releases: [binding: Binding];
  kind: [kind: string];
  /** The hub sent the labels of one of its namespaces. */
  namespace: [name: string];
  /** An assignment was learned from an object's marks. */
  found: [assignment: Assignment];
  /** The hub sent an object, or asked to remove it. */
  instructed: [assignment: Assignment];
  /** How a binding's objects are applied changed. */
  settings: [binding: Binding];
  /** A manifest or a removal may be out of date, and was dropped. */
  distrusted: [binding: Binding];
  /** The list of a kind ended, well or badly. */
  listed: [];
  /** A withdrawal is complete, and its binding has left the store. */
  withdrawn: [placement: string];
}

/** A workload that could not be created, or that another placement holds, has none of its replicas. */
function replicasOf(
  { binding, delivered }: Assignment,
  tracked: TrackedObject | undefined,
): ReplicaCount | undefined {
  if (isPlacedBy(tracked?.seen?.marks, binding.placement) && tracked?.replicas) return tracked.replicas;
  const asked = delivered && replicaCountOf(delivered.manifest);
  return asked && { ...asked, ready: 0 };
}

/** No wave waits for a hook, or for the removal of something that it may need. */
function countedWave(assignment: Assignment, tracked: TrackedObject | undefined): number | undefined {
  const wave = waveIn(assignment, tracked);
  return assignment.hook || (isRemoving(assignment) && servesEveryWave(assignment, wave)) ? undefined : wave;
}

/** The bindings on this member and their objects, from the hub's messages and the cluster's watches. It does no I/O. */
export class BindingStore extends EventEmitter<StoreEvents> {
  readonly bindings = new Map<string, Binding>();
  readonly objects = new Map<string, TrackedObject>();
  /** The objects' keys, by namespace. */
  readonly keysIn = new Index<string>();
  /** What the hub has told this process of its namespaces. */
  readonly hubNamespaces = new Map<string, HubNamespace>();
  /** The open link, with the orders that came over it: assignments that were sent or removed, and withdrawals. */
  link: { heard: WeakSet<Order>; roundTrip: RoundTrip } | undefined;
  /** The keys of the objects that only the hub can decide on, while there is no link. */
  readonly awaitingLink = new Set<string>();
  readonly #agentNamespace: string;

  constructor(agentNamespace: string) {
    super();
    this.#agentNamespace = agentNamespace;
  }

  binding(placement: string): Binding {
    const known = this.bindings.get(placement);
    if (known) return known;
    const binding: Binding = {
      placement,
      kinds: new Map(),
      assignments: new Map(),
      outcomes: new Outcomes(),
      turns: {
        isOrdered: false,
        isArriving: false,
        progress: new Map(),
        obstacles: new Map(),
        handedOn: new Set(),
        removalsOrdered: 0,
        removalsChecked: 0,
        hooks: new Set(),
        version: 0,
      },
      restored: new Set(),
    };
    this.bindings.set(placement, binding);
    return binding;
  }

  assignmentsIn(namespace: string): Assignment[] {
    return [...this.keysIn.get(namespace)].flatMap((key) => [
      ...(this.objects.get(key)?.assignments.values() ?? []),
    ]);
  }

  addKind(binding: Binding, { apiVersion, kind }: KindName): void {
    const key = kindKey({ apiVersion, kind });
    if (binding.kinds.has(key)) return;
    binding.kinds.set(key, { apiVersion, kind });
    this.emit("kind", key);
  }

  /** Says whether the hub knows a binding. Either way, an unfinished withdrawal is called off. */
  setOrphaned(binding: Binding, why: string | undefined): void {
    binding.orphaned = why;
    if (binding.withdrawal) {
      binding.withdrawal = undefined;
      for (const assignment of binding.assignments.values()) this.#changed(assignment);
    }
    this.emit("binding", binding);
  }

  endWithdrawal({ placement }: Binding): void {
    this.bindings.delete(placement);
    this.emit("withdrawn", placement);
  }

  setCopyProblem(binding: Binding, problem: string | undefined): void {
    if (binding.copyProblem === problem) return;
    binding.copyProblem = problem;
    this.emit("binding", binding);
  }

  setIncumbent(binding: Binding, namespaceUid: string | undefined): void {
    if (binding.incumbentIn === namespaceUid) return;
    binding.incumbentIn = namespaceUid;
    this.emit("settings", binding);
  }

  setHubNamespace(told: HubNamespace): void {
    if (sameJson(this.hubNamespaces.get(told.name), told)) return;
    this.hubNamespaces.set(told.name, told);
    const assignments = this.assignmentsIn(told.name);
    for (const binding of new Set(assignments.map((assignment) => assignment.binding)))
      this.emit("settings", binding);
    this.emit("namespace", told.name);
  }

  put(binding: Binding, message: Extract<ToMember, { type: "put" }>): void {
    const { stamp: since, objects, digest } = message;
    const policy = policyFromLink(message);
    if (policy) this.#setPolicy(binding, policy);
    for (const delivered of objects) this.#deliver(binding, delivered, since);
    if (digest !== undefined || objects.length > 0) binding.digest = digest ?? "";
    if (digest !== undefined) this.#confirm(binding);
    if (message.sequence ?? digest !== undefined) this.#declare(binding, message.sequence);
    this.emit("binding", binding);
  }

  remove(binding: Binding, keys: readonly string[]): void {
    this.#noteRemoval(binding);
    for (const assignment of keys.flatMap((key) => binding.assignments.get(key) ?? [])) {
      const policy = binding.policy?.onRemove ?? "Keep";
      if (assignment.removal === policy) continue;
      assignment.removal = policy;
      this.emit("instructed", assignment);
      this.#changed(assignment);
    }
  }

  withdraw(binding: Binding, onRemove: OnRemove, spare: readonly string[]): void {
    const repeated = binding.withdrawal?.onRemove === onRemove;
    binding.withdrawal = { onRemove, spare: new Set(spare) };
    binding.policy = { ...binding.policy, onRemove };
    binding.orphaned = undefined;
    this.#noteRemoval(binding);
    for (const assignment of binding.assignments.values()) {
      assignment.removal = undefined;
      this.emit("instructed", assignment);
      this.#changed(assignment, repeated);
    }
    this.emit("binding", binding);
  }

  /** Records a placed object that is on the cluster, and assigns it to each placement that its marks name. */
  observe(key: string, observation: Observation): void {
    for (const { placement, since, origin } of observation.marks.placedBy) {
      const binding = this.binding(placement);
      if (binding.assignments.has(key)) continue;
      const assignment = this.#assign(binding, key, since);
      assignment.origin = origin;
      this.addKind(binding, observation);
      this.#changed(assignment);
      this.emit("found", assignment);
    }
    const tracked = this.objects.get(key);
    if (!tracked) return;
    tracked.seen = observation;
    for (const { placement } of observation.marks.placedBy) {
      const assignment = tracked.assignments.get(placement);
      // Keep a Finished receipt while the object is being deleted, or it would run again.
      const stands = observation.metadata.deletionTimestamp && assignment?.receipt?.state === "Finished";
      if (assignment && !stands) this.remember(assignment, receiptFor(assignment.binding, observation));
    }
  }

  /** Takes in a deletion that was seen to happen. A Job that had not finished by then is to run again. */
  sawDeleted(key: string): void {
    const { seen, assignments } = this.objects.get(key) ?? {};
    if (seen?.run !== "expiring") return;
    for (const assignment of assignments?.values() ?? []) {
      if (assignment.receipt?.digest === seen.marks.digest)
        this.remember(assignment, receiptFor(assignment.binding, { ...seen, run: undefined }));
    }
  }

  /** Loads a stored receipt as an assignment, so that the hub is told of the object and can ask to remove it. */
  recall(binding: Binding, { object, since, origin, ...receipt }: ReceiptEntry): void {
    const assignment = binding.assignments.get(object) ?? this.#assign(binding, object, since);
    assignment.origin = origin;
    assignment.receipt = receipt;
    this.#changed(assignment);
  }

  /** Takes in a manifest from the stored copy, unless the hub has sent or removed its object or it breaks a rule. */
  restore(binding: Binding, { key, since, delivered }: CopyEntry): void {
    const known = binding.assignments.get(key);
    if (known?.delivered || known?.removal || brokenRule(binding.placement, key, this.#agentNamespace))
      return;
    const assignment = known ?? this.#assign(binding, key, since);
    assignment.delivered = delivered;
    assignment.origin = delivered.origin || undefined;
    this.#noteHook(assignment, delivered);
    binding.restored.add(key);
    this.#changed(assignment, known !== undefined);
  }

  distrust(assignment: Assignment): void {
    assignment.delivered = assignment.removal = undefined;
    assignment.binding.restored.delete(assignment.key);
    // Without its manifest the object would pass for up to date, and let later ones go ahead.
    if (assignment.binding.turns.isOrdered) this.setTurns(assignment.binding, { isArriving: true });
    // The hub may have ordered another placement's removal because this one had the manifest, so it must be asked again.
    delete this.objects.get(assignment.key)?.overrulable;
    this.#changed(assignment, true);
    this.emit("binding", assignment.binding);
    this.emit("distrusted", assignment.binding);
  }

  /** Changes what decides a binding's turns. Its hooks are looked at again. */
  setTurns(binding: Binding, change: Partial<Turns>): void {
    Object.assign(binding.turns, change);
    binding.turns.version++;
    for (const hook of binding.turns.hooks) this.#changed(hook, true);
    this.emit("binding", binding);
  }

  /** Has an object that waited for its turn looked at again. A result that is under way is dropped. */
  resume(assignment: Assignment, outcome: Outcome): void {
    this.settle(assignment, outcome);
    this.#changed(assignment, true);
  }

  remember(assignment: Assignment, receipt: Receipt | undefined): void {
    if (sameJson(assignment.receipt, receipt)) return;
    assignment.receipt = receipt;
    this.emit("binding", assignment.binding);
  }

  /** Takes in what is known of an object besides how its apply went. The object is not queued for that. */
  setFacts(key: string, facts: Pick<TrackedObject, "replicas" | "diagnosis" | "denials">): void {
    const tracked = this.objects.get(key);
    if (!tracked) return;
    Object.assign(tracked, facts);
    for (const assignment of tracked.assignments.values()) {
      if (assignment.hook) this.emit("releases", assignment.binding);
      const outcome = assignment.binding.outcomes.outcome(key);
      if (outcome) this.settle(assignment, outcome);
    }
  }

  /** Records an outcome. Gives false when it is the same as before. */
  settle(assignment: Assignment, outcome: Outcome): boolean {
    const { binding, key } = assignment;
    const tracked = this.objects.get(key);
    const changed = binding.outcomes.set(key, {
      outcome,
      removing: isRemoving(assignment),
      wave: countedWave(assignment, tracked),
      isHook: assignment.hook !== undefined,
      replicas: replicasOf(assignment, tracked),
      diagnosis: tracked?.diagnosis,
      warnings: tracked && warningsOf(assignment, tracked),
    });
    if (changed) this.emit("binding", binding);
    return changed;
  }

  end(assignment: Assignment): void {
    const { binding, key } = assignment;
    binding.turns.hooks.delete(assignment);
    binding.assignments.delete(key);
    binding.restored.delete(key);
    binding.outcomes.set(key, undefined);
    const tracked = this.objects.get(key);
    tracked?.assignments.delete(binding.placement);
    if (tracked?.assignments.size === 0) {
      this.objects.delete(key);
      this.keysIn.set(parseObjectKey(key).namespace, key, false);
    }
    this.emit("binding", binding);
  }

  /** The hub has sent all that differs, so the other restored manifests are current. Those that failed are retried. */
  #confirm({ restored, outcomes }: Binding): void {
    for (const key of restored) if (outcomes.outcome(key)?.state === "failed") this.emit("object", key);
    restored.clear();
  }

  #declare(binding: Binding, sequence: Sequence | undefined): void {
    const { turns } = binding;
    const hasOrder = turns.isOrdered || turns.progress.size > 0 || (sequence && !sequence.ifOrdered);
    if (!hasOrder) return turns.handedOn.clear();
    if (sequence && !sequence.releases) return this.setTurns(binding, { isOrdered: true, isArriving: true });
    const releases = new Map(sequence?.releases?.map((release) => [release.origin, release]));
    for (const origin of releases.keys()) turns.handedOn.delete(origin);
    // A report that is sent before the hooks have been looked at must not give their results under the last revision.
    for (const hook of turns.hooks) {
      const origin = releaseOf(hook);
      const revision = releases.get(origin)?.revision;
      if (revision && revision !== turns.progress.get(origin)?.revision) this.settle(hook, PENDING);
    }
    const declared = { ...sequence, link: this.link, releases };
    this.setTurns(binding, { isOrdered: sequence !== undefined, isArriving: false, declared });
  }

  #noteRemoval(binding: Binding): void {
    binding.turns.removalsOrdered++;
    binding.turns.version++;
    this.emit("releases", binding);
  }

  /** A dependency is part of no release, so it is an ordinary object whatever its annotations. */
  #noteHook(assignment: Assignment, delivered: Delivered): void {
    const hook = delivered.origin === DEPENDENCY ? undefined : hookOf(delivered.manifest);
    assignment.hook = hook && { ...hook, delivered };
    if (hook) assignment.binding.turns.hooks.add(assignment);
    else assignment.binding.turns.hooks.delete(assignment);
  }

  /** New settings and health rules hold for the objects that are placed already. */
  #setPolicy(binding: Binding, policy: Policy): void {
    const before = binding.policy;
    binding.policy = policy;
    if (sameJson([before?.apply, before?.health], [policy.apply, policy.health])) return;
    if (before) this.emit("settings", binding);
    const reports = policy.apply?.drift === "Report";
    for (const assignment of binding.assignments.values()) {
      const seen = this.objects.get(assignment.key)?.seen;
      const holds = isPlacedBy(seen?.marks, binding.placement);
      const mayHaveData = kindOfKey(assignment.key) === CLAIM_KIND;
      if (!reports && !mayHaveData && assignment.receipt?.state === "Placed") assignment.receipt = undefined;
      if (reports && seen && holds) assignment.receipt ??= { digest: seen.marks.digest, state: "Placed" };
      this.#changed(assignment);
    }
  }

  #deliver(binding: Binding, delivered: Delivered, since: number): void {
    const key = objectKey(delivered.manifest);
    const known = binding.assignments.get(key);
    if (!known && binding.assignments.size >= LIMITS.objectsPerBinding) {
      throw new ProtocolError(`a placement may hold at most ${LIMITS.objectsPerBinding} objects`);
    }
    const assignment = known ?? this.#assign(binding, key, since);
    const tracked = this.objects.get(key);
    const before = assignment.delivered?.digest ?? tracked?.seen?.marks.digest;
    const resent = known !== undefined && !assignment.removal && before === delivered.digest;
    if (tracked && assignment.delivered && !resent && before === tracked.seen?.marks.digest)
      tracked.replaced = assignment.delivered;
    assignment.delivered = { ...delivered, manifest: completed(delivered.manifest) };
    assignment.arrived = tracked?.revision;
    if (known && releaseOf(known) !== (delivered.origin ?? "")) binding.turns.handedOn.add(releaseOf(known));
    this.#noteHook(assignment, assignment.delivered);
    assignment.origin = delivered.origin || undefined;
    assignment.removal = undefined;
    assignment.brokenRule = brokenRule(binding.placement, key, this.#agentNamespace);
    if (!assignment.brokenRule) this.addKind(binding, delivered.manifest);
    binding.restored.delete(key);
    this.emit("instructed", assignment);
    this.#changed(assignment, resent);
  }

  #assign(binding: Binding, key: string, since: number): Assignment {
    const assignment = { binding, key, since };
    const tracked = this.objects.get(key) ?? { key, assignments: new Map(), revision: 0 };
    this.objects.set(key, tracked);
    this.keysIn.set(parseObjectKey(key).namespace, key, true);
    tracked.assignments.set(binding.placement, assignment);
    binding.assignments.set(key, assignment);
    return assignment;
  }

  #changed(assignment: Assignment, keepOutcome = false): void {
    const tracked = this.objects.get(assignment.key);
    if (tracked) tracked.revision++;
    if (!keepOutcome) this.settle(assignment, PENDING);
    this.emit("object", assignment.key);
  }
}

/**
 * The lane in which an object is applied or removed: its placement's. What several placements share has a lane of
 * its own, so that none of them waits behind another's objects.
 */
export function laneOf({ objects }: BindingStore, key: string): string {
  return [...(objects.get(key)?.assignments.keys() ?? [])].sort().join();
}
