import { ANNOTATION } from "@fleetward/shared/api/names";
import type { OnRemove } from "@fleetward/shared/api/policy";
import { canonicalJson, sameJson } from "@fleetward/shared/data/json";
import type { LiveCatalog } from "@fleetward/shared/kube/live-catalog";
import { kindOfKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { intentOf, type Ledger, type Slot } from "../bindings/ledger.ts";
import { PENDING, type Outcome } from "../bindings/tally.ts";
import type { LiveObjects } from "./live-objects.ts";
import { mayTake, readMarks, withMarks, type Marks } from "./marks.ts";
import { RepairPace } from "./pacing.ts";
import { planObject, type Hold, type Intent } from "./plan.ts";
import { alreadyExists, applied, conflict, deletionBlocked } from "./problems.ts";
import { containersOf, isContainer, isDeleted } from "./removal.ts";
import { isUntouched, sight, signatureOf, type Sighting } from "./sighting.ts";
import { isStale, type ObjectWriter } from "./writer.ts";

/** How long a deletion may take before it is reported as blocked. */
const DELETION_GRACE_MS = 3000;

export interface Verdict {
  /** Each claim's outcome. `ended` means that the claim is over, and undefined that it stays as it was. */
  outcomeOf: (intent: Intent) => Outcome | "ended" | undefined;
  againInMs?: number;
}

/** What is at an object's name. With neither field, nothing is. */
interface Found {
  ours?: Sighting | undefined;
  /** The whole object, when it was just read. */
  object?: KubeObject | undefined;
}

export interface ConvergerOptions {
  hub: string;
  catalog: LiveCatalog;
  ledger: Ledger;
  live: LiveObjects;
  writer: ObjectWriter;
}

/** Whether a claim asks for the object to exist. */
export function wantsObject({ delivered, order }: Intent): boolean {
  return delivered !== undefined && order === undefined;
}

/** Brings one object to what its claims ask for. */
export class Converger {
  readonly #options: ConvergerOptions;
  /** Deleting the Namespace or the CRD of one of these would delete a spared object after all. */
  readonly #released = new Set<string>();

  constructor(options: ConvergerOptions) {
    this.#options = options;
  }

  async converge(slot: Slot, intents: readonly Intent[]): Promise<Verdict> {
    const ours = this.#options.live.get(slot.key);
    if (this.#cacheSuffices(slot, intents, ours)) {
      try {
        return await this.#act(slot, intents, { ours });
      } catch (error) {
        if (!isStale(error)) throw error;
      }
    }
    return this.#act(slot, intents, await this.#read(slot));
  }

  #cacheSuffices(slot: Slot, intents: readonly Intent[], ours: Sighting | undefined): boolean {
    if (ours) return slot.removed !== ours.metadata.uid || ours.metadata.deletionTimestamp !== undefined;
    if (slot.occupied || this.#options.live.knowledge(kindOfKey(slot.key)) !== "known") return false;
    // An object that lost its label is missing from the cache, so a claim does not end on the cache's word.
    return slot.removed !== undefined || intents.every(wantsObject);
  }

  async #read(slot: Slot): Promise<Found> {
    const { hub, live, writer } = this.#options;
    const object = await writer.read(slot.key);
    slot.occupied = false;
    if (!object) return {};
    live.observe(object);
    const { uid, annotations = {} } = object.metadata;
    const stripped = uid === slot.seen?.metadata.uid && !(ANNOTATION.released in annotations);
    const marks = readMarks(object) ?? (stripped ? slot.seen?.marks : undefined);
    slot.occupied = marks?.hub !== hub;
    return { object, ours: marks?.hub === hub ? sight(object, marks) : undefined };
  }

  async #act(slot: Slot, intents: readonly Intent[], found: Found): Promise<Verdict> {
    const { ours, object } = found;
    if (!ours?.metadata.deletionTimestamp) slot.terminatingSince = undefined;
    if (!ours) return this.#place(slot, intents.filter(wantsObject), object);
    const plan = planObject(this.#options.hub, intents, ours.marks);
    if (plan.action === "none") return { outcomeOf: () => "ended" };
    if (plan.action === "remove") return this.#remove(slot, ours, plan.policy);
    if (ours.metadata.deletionTimestamp) return this.#awaitDeletion(slot, ours);
    return this.#maintain(slot, plan, ours);
  }

  /** Creates the object, or takes the one that is there if a claim has the right to. */
  async #place(slot: Slot, wanting: readonly Intent[], existing: KubeObject | undefined): Promise<Verdict> {
    const { hub, writer } = this.#options;
    const entitled = wanting.filter(({ placement }) => !existing || mayTake(existing, hub, placement));
    if (existing && wanting.length > 0 && entitled.length === 0) throw alreadyExists(existing);
    // An object that someone deleted comes back for the placements that had it, not for one in conflict with them.
    const before = existing || slot.removed ? undefined : slot.seen?.marks;
    const holders = before?.holders.filter((holder) => wanting.some((i) => i.placement === holder.placement));
    const plan = planObject(
      hub,
      [...new Set([...entitled, ...wanting])],
      holders && before && { ...before, holders },
    );
    if (plan.action !== "hold" || !plan.manifest) return { outcomeOf: () => "ended" };
    const delay = this.#repairDelay(slot, plan.marks);
    if (delay > 0) return { outcomeOf: () => undefined, againInMs: delay };
    const marked = withMarks(plan.manifest, plan.marks);
    const answer = await (existing ? writer.take(marked, existing) : writer.create(marked));
    const { outcomeOf } = this.#held(plan, this.#accept(slot, plan.marks, answer));
    return { outcomeOf: (intent) => (wantsObject(intent) ? outcomeOf(intent) : "ended") };
  }

  async #maintain(slot: Slot, plan: Hold, ours: Sighting): Promise<Verdict> {
    const { live, writer } = this.#options;
    const sameMarks = sameJson(ours.marks, plan.marks);
    if (!plan.manifest) {
      if (!sameMarks) live.observe(await writer.remark(ours, plan.marks));
      return this.#held(plan, ours);
    }
    if (slot.applied?.signature === ours.signature && slot.applied.marks === canonicalJson(plan.marks)) {
      return this.#held(plan, ours);
    }
    const marked = withMarks(plan.manifest, plan.marks);
    if (!slot.applied && sameMarks) {
      const object = await writer.read(slot.key, marked.apiVersion);
      if (object && isUntouched(object, marked))
        return this.#held(plan, this.#accept(slot, plan.marks, object));
    }
    const delay = this.#repairDelay(slot, plan.marks);
    if (delay > 0) return { outcomeOf: () => undefined, againInMs: delay };
    return this.#held(plan, this.#accept(slot, plan.marks, await writer.update(marked, ours)));
  }

  /** The claims end when the watch shows the object gone, so that no late event can bring them back. */
  async #remove(slot: Slot, ours: Sighting, policy: OnRemove): Promise<Verdict> {
    const { writer } = this.#options;
    if (!isDeleted(slot.key, policy, ours.keep) || this.#holdsWhatStays(slot.key)) {
      this.#released.add(slot.key);
      await writer.release(ours);
    } else if (ours.metadata.deletionTimestamp) {
      slot.removed = ours.metadata.uid;
      return this.#awaitDeletion(slot, ours);
    } else {
      await writer.delete(ours);
    }
    slot.removed = ours.metadata.uid;
    slot.applied = undefined;
    return { outcomeOf: () => PENDING, againInMs: DELETION_GRACE_MS };
  }

  #holdsWhatStays(key: string): boolean {
    if (!isContainer(key)) return false;
    const { catalog, ledger } = this.#options;
    const stays = ({ key: inner, claims, seen }: Slot): boolean =>
      !isDeleted(inner, seen?.marks.onRemove ?? "DeleteAll", seen?.keep ?? false) ||
      claims.values().some((claim) => !isDeleted(inner, intentOf(claim).order, false));
    const isInside = (inner: string): boolean => containersOf(inner, catalog.current).includes(key);
    return (
      this.#released.values().some(isInside) ||
      ledger.slots.values().some((slot) => isInside(slot.key) && stays(slot))
    );
  }

  #awaitDeletion(slot: Slot, ours: Sighting): Verdict {
    slot.terminatingSince ??= Date.now();
    const left = slot.terminatingSince + DELETION_GRACE_MS - Date.now();
    return left > 0
      ? { outcomeOf: () => PENDING, againInMs: left }
      : { outcomeOf: () => deletionBlocked(ours) };
  }

  /** Writing again what was already written is a repair. New content is never delayed. */
  #repairDelay(slot: Slot, marks: Marks): number {
    if (slot.applied?.marks !== canonicalJson(marks)) return 0;
    slot.pace ??= new RepairPace();
    return slot.pace.delay(Date.now());
  }

  /** Takes an answer as the state from which drift is measured. */
  #accept(slot: Slot, marks: Marks, answer: KubeObject): Sighting {
    const { live } = this.#options;
    slot.applied = { marks: canonicalJson(marks), signature: signatureOf(answer) };
    slot.removed = undefined;
    slot.occupied = false;
    this.#released.delete(slot.key);
    live.observe(answer);
    return live.get(slot.key) ?? sight(answer, marks);
  }

  #held({ served, marks }: Hold, ours: Sighting): Verdict {
    return {
      outcomeOf: ({ placement, order, delivered }) => {
        if (served.includes(placement)) return applied(ours);
        const stays = !order && (delivered || marks.holders.some((holder) => holder.placement === placement));
        return stays ? conflict(served) : "ended";
      },
    };
  }
}
