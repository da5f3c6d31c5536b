import { firstProblems, MAX_MESSAGE, type Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import type { ReplicaCount } from "@fleetward/shared/api/replica-count";
import { sameJson } from "@fleetward/shared/data/json";
import { counted } from "@fleetward/shared/data/plural";
import { truncate } from "@fleetward/shared/errors";
import { stageOf } from "@fleetward/shared/kinds/index";
import type { HealthVerdict } from "@fleetward/shared/kinds/verdict";
import { describeKey, kindOfKey } from "@fleetward/shared/kube/object-key";
import type { Report } from "@fleetward/shared/link/protocol";
import { WaveCounts } from "./wave-counts.ts";

/** What was found out about an object that is not healthy, beyond what its own status says. */
export interface Diagnosis {
  /** From its pods and events. */
  cause?: string | undefined;
  /** Set once it has stood still past its deadline, to that deadline. */
  stalledMinutes?: number | undefined;
}

/** A diagnosis can show that something is not merely starting. It never makes an object healthy, or the reverse. */
export function diagnosed(health: HealthVerdict, { cause, stalledMinutes }: Diagnosis = {}): HealthVerdict {
  const reason = REASON.unhealthy;
  if (health.reason === reason) return cause ? { reason, message: `${cause}; ${health.message}` } : health;
  if (cause) return { reason, message: cause };
  return stalledMinutes
    ? { reason, message: `no progress for ${stalledMinutes} minutes: ${health.message}` }
    : health;
}

/** Something to correct about an object, which does not keep its placement from being Ready. */
export type Warning = Omit<Problem, "object">;

export type Outcome =
  /** `waitsFor` ends the sentence "it waits for …". */
  | { state: "pending"; waitsFor?: string }
  | { state: "failed"; reason: string; message: string }
  | {
      state: "applied";
      unhealthy?: HealthVerdict | undefined;
      warnings?: Warning[] | undefined;
      note?: string | undefined;
      noteReason?: string;
    };

export const PENDING: Outcome = { state: "pending" };

export function waitingFor(waitsFor: string): Outcome {
  return { state: "pending", waitsFor };
}

export type Summary = Omit<Report, "type" | "placement" | "digest">;

interface Entry {
  outcome: Outcome;
  /** An object that is being removed is no longer one of the binding's, but its removal counts. */
  removing: boolean;
  /** Absent for an object that no wave waits for. */
  wave?: number | undefined;
  /** A hook has a turn of its own, and holds up no stage. */
  isHook?: boolean;
  replicas?: ReplicaCount | undefined;
  diagnosis?: Diagnosis | undefined;
  /** Warnings that do not depend on the outcome. */
  warnings?: Warning[] | undefined;
}

const INVENTORY_SIZE = 100;

/** The outcomes of one binding's objects. A change costs the same at any size. */
export class Outcomes {
  /** The objects that are not yet applied and healthy, those that are still to be applied, and those being removed. */
  readonly waves = { unready: new WaveCounts(), due: new WaveCounts(), leaving: new WaveCounts() };
  readonly #entries = new Map<string, Entry>();
  readonly #counts = { objects: 0, pending: 0, failed: 0, applied: 0 };
  readonly #replicas = { ready: 0, wanted: 0 };
  /** How many objects of each stage are still to be applied, and to be removed. */
  readonly #toApply: number[] = [];
  readonly #toRemove: number[] = [];
  readonly #problems = new Map<string, Problem>();
  readonly #unhealthy = new Map<string, Problem>();
  readonly #warnings = new Map<string, Problem[]>();
  readonly #notes = new Map<string, Problem>();
  /** How many objects wait for each thing. */
  readonly #waits = new Map<string, number>();
  #inventory: string[] | undefined;

  outcome(key: string): Outcome | undefined {
    return this.#entries.get(key)?.outcome;
  }

  /** Whether work that comes before a stage's is pending. Removal goes through the stages in reverse. */
  hasPendingBefore(stage: number, removing: boolean): boolean {
    return removing
      ? this.#toRemove.some((count, other) => other > stage && count > 0)
      : this.#toApply.some((count, other) => other < stage && count > 0);
  }

  /** Gives false when this changes nothing. Without an entry, the object is forgotten. */
  set(key: string, entry: Entry | undefined): boolean {
    const before = this.#entries.get(key);
    if (sameJson(before, entry)) return false;
    if (before?.removing !== entry?.removing) this.#inventory = undefined;
    this.#count(key, before, -1);
    this.#count(key, entry, 1);
    if (entry) this.#entries.set(key, entry);
    else this.#entries.delete(key);

    for (const list of [this.#problems, this.#unhealthy, this.#warnings, this.#notes]) list.delete(key);
    const list = (into: Map<string, Problem>, reason: string, message: string | undefined): void => {
      if (message !== undefined) into.set(key, { object: describeKey(key), reason, message });
    };
    const outcome = entry?.outcome;
    if (outcome?.state === "failed") list(this.#problems, outcome.reason, outcome.message);
    if (outcome?.state === "applied") {
      const health = outcome.unhealthy && diagnosed(outcome.unhealthy, entry?.diagnosis);
      if (health) list(this.#unhealthy, health.reason, health.message);
      list(this.#notes, outcome.noteReason ?? REASON.fieldsAdded, outcome.note);
    }
    const warnings = [
      ...(entry?.warnings ?? []),
      ...((outcome?.state === "applied" && outcome.warnings) || []),
    ];
    if (warnings.length > 0)
      this.#warnings.set(
        key,
        warnings.map((item) => ({ object: describeKey(key), ...item })),
      );
    return true;
  }

  summary(): Summary {
    return {
      ...this.#counts,
      healthy: this.#counts.applied - this.#unhealthy.size,
      replicas: { ...this.#replicas },
      problems: firstProblems(this.#problems.values()),
      unhealthy: firstProblems(this.#unhealthy.values()),
      warnings: firstProblems([...this.#warnings.values()].flat()),
      notes: firstProblems(this.#notes.values()),
      waiting: this.#describeWaits(),
    };
  }

  /** The first objects by name. */
  inventory(): string[] {
    this.#inventory ??= [...this.#entries]
      .flatMap(([key, { removing }]) => (removing ? [] : describeKey(key)))
      .sort()
      .slice(0, INVENTORY_SIZE);
    return this.#inventory;
  }

  #describeWaits(): string | undefined {
    const waits = [...this.#waits].map(
      ([cause, count]) => `${counted(count, "object")} ${count === 1 ? "waits" : "wait"} for ${cause}`,
    );
    return waits.length > 0 ? truncate(waits.sort().join("; "), MAX_MESSAGE) : undefined;
  }

  #countInWave({ outcome, removing, wave }: Entry, step: number): void {
    if (wave === undefined) return;
    if (removing) return this.waves.leaving.add(wave, step);
    if (outcome.state !== "applied" || outcome.unhealthy) this.waves.unready.add(wave, step);
    if (outcome.state === "pending") this.waves.due.add(wave, step);
  }

  #count(key: string, entry: Entry | undefined, step: number): void {
    if (!entry) return;
    this.#counts[entry.outcome.state] += step;
    if (!entry.removing) this.#counts.objects += step;
    if (entry.replicas && !entry.removing) {
      this.#replicas.ready += step * entry.replicas.ready;
      this.#replicas.wanted += step * entry.replicas.wanted;
    }
    this.#countInWave(entry, step);
    if (entry.outcome.state !== "pending") return;
    const { waitsFor } = entry.outcome;
    if (waitsFor !== undefined) {
      const count = (this.#waits.get(waitsFor) ?? 0) + step;
      if (count === 0) this.#waits.delete(waitsFor);
      else this.#waits.set(waitsFor, count);
    }
    if (waitsFor !== undefined || entry.isHook) return;
    const stages = entry.removing ? this.#toRemove : this.#toApply;
    const stage = stageOf(kindOfKey(key));
    stages[stage] = (stages[stage] ?? 0) + step;
  }
}
