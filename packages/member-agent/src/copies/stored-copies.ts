import { counter } from "@fleetward/shared/runtime/metrics";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import type { BindingState } from "../bindings/records.ts";
import type { Binding, Assignment, CopyEntry } from "../bindings/state.ts";
import { safeMessage } from "../objects/errors.ts";
import { isPlacedBy } from "../objects/marks.ts";
import { Restorer } from "./restorer.ts";
import { CopySecrets } from "./secrets.ts";
import { planShards, type Owner } from "./shards.ts";
import { entriesOf } from "./trust.ts";

/** A binding is saved once it and the hub have been quiet for this long, or after the longer time. Applying goes first. */
const QUIET_MS = 1000;
const LONGEST_WAIT_MS = 30_000;
/** No placement has this key. */
const LOAD = "(load)";

const copyErrors = counter("copy_errors", "Failed attempts to read or write the stored copies.", []);

interface State {
  /** The digest of each object in the copy. */
  stored: ReadonlyMap<string, string>;
  /** Rises whenever the copy falls behind. */
  epoch: number;
  /** The write that invalidates the copy, if one was started since the last save began. */
  invalidation?: Promise<void> | "failed" | undefined;
  /** When the first and the last change that wait for a save came. */
  changed?: { first: number; last: number } | undefined;
}

function digestsOf(entries: readonly CopyEntry[]): Map<string, string> {
  return new Map(entries.map(({ key, delivered }) => [key, delivered.digest]));
}

/**
 * Keeps a copy of each binding's manifests in Secrets, and its digest on the AppliedBinding while it is
 * current. The digest is not in a Secret, so that the copy can be invalidated even where Secrets are refused.
 */
export class StoredCopies {
  readonly restorer: Restorer;
  readonly #options: BindingState;
  readonly #secrets: CopySecrets;
  readonly #queue: WorkQueue;
  readonly #states = new WeakMap<Binding, State>();
  #lastOrderAt = -Infinity;
  #loaded = false;
  #loadProblem: string | undefined;

  constructor(options: BindingState) {
    const { store, records, clock, signal } = options;
    this.#options = options;
    this.#secrets = new CopySecrets(options);
    this.restorer = new Restorer({ ...options, onStale: (binding) => this.#fallBehind(binding) });
    this.#queue = new WorkQueue({
      clock,
      name: "copy",
      signal,
      reconcile: (key) => (key === LOAD ? this.#load() : this.#reconcile(key)),
      onError: (key, error) => this.#failed(key, error),
    });
    store.on("instructed", (assignment) => this.#instructed(assignment));
    store.on("binding", (binding) => this.#touch(binding));
    store.on("withdrawn", (placement) => this.#queue.add(placement));
    records.cache.onChange(({ before, after }) => {
      const binding = after && !before && store.bindings.get(after.spec.placement);
      if (binding) this.#touch(binding);
    });
  }

  /** Reads the copies. After a failure the agent starts without them, and keeps trying. */
  async start(): Promise<void> {
    this.#queue.add(LOAD);
    await this.#queue.idle();
  }

  /** Resolves once an outdated copy is marked so. Until then, a restart could undo the hub's latest changes. */
  async invalidated(binding: Binding): Promise<void> {
    const state = this.#state(binding);
    if (state.invalidation === "failed") this.#fallBehind(binding);
    await state.invalidation;
  }

  async #load(): Promise<void> {
    const { store } = this.#options;
    for (const [placement, copy] of await this.#secrets.read((key) => this.#owner(key))) {
      const binding = store.bindings.get(placement);
      if (!binding) continue;
      this.#state(binding).stored = digestsOf(copy.entries);
      this.restorer.offer(binding, copy);
    }
    this.#loaded = true;
    this.restorer.resume();
    for (const binding of store.bindings.values()) this.#touch(binding);
  }

  #instructed({ binding, key, delivered, removal }: Assignment): void {
    this.#lastOrderAt = this.#options.clock.now();
    const marks = this.#options.store.objects.get(key)?.seen?.marks;
    // The live object's digest counts too: another agent of this member may have stored it after this one read the copy.
    const held = isPlacedBy(marks, binding.placement) ? marks?.digest : undefined;
    const superseded = [this.#state(binding).stored.get(key), held].some(
      (digest) => digest !== undefined && digest !== delivered?.digest,
    );
    if (superseded || removal || binding.withdrawal || !this.#loaded) this.#fallBehind(binding);
  }

  /** Starts to invalidate the copy. Writes that would outdate it wait for that in `invalidated`. */
  #fallBehind(binding: Binding): void {
    const state = this.#state(binding);
    state.epoch++;
    this.#touch(binding);
    if (state.invalidation instanceof Promise) return;
    state.invalidation = this.#options.records
      .writeCopyDigest(binding, undefined)
      .catch(async (error: unknown) => {
        if (!this.#loaded) throw error;
        await this.#secrets.clear(binding.placement);
      });
    state.invalidation.catch(() => {
      state.invalidation = "failed";
      this.#queue.add(binding.placement);
    });
  }

  #touch(binding: Binding): void {
    const state = this.#state(binding);
    const now = this.#options.clock.now();
    if (!state.changed) this.#queue.addAfter(binding.placement, QUIET_MS);
    state.changed = { first: state.changed?.first ?? now, last: now };
  }

  async #reconcile(placement: string): Promise<void> {
    const { store, records } = this.#options;
    const binding = store.bindings.get(placement);
    if (!binding) return this.#secrets.forget(placement);
    const state = this.#state(binding);
    const { first = 0, last = 0 } = state.changed ?? {};
    const wait =
      Math.min(Math.max(last, this.#lastOrderAt) + QUIET_MS, first + LONGEST_WAIT_MS) -
      this.#options.clock.now();
    if (wait > 0 && state.invalidation !== "failed") return this.#queue.addAfter(placement, wait);
    state.changed = undefined;
    if (!(await records.isInCharge(binding))) return;
    // The hub may send a change during the wait, and the save must not race with the invalidation that it starts.
    for (let epoch; epoch !== state.epoch; await this.invalidated(binding)) epoch = state.epoch;
    if (!this.#loaded) return store.setCopyProblem(binding, this.#loadProblem);
    // Only the agent that the hub talks to knows the desired state.
    if (binding.digest === undefined && !binding.withdrawal) return;
    await this.#save(binding, state);
    store.setCopyProblem(binding, undefined);
  }

  async #save(binding: Binding, state: State): Promise<void> {
    const { store, records } = this.#options;
    const owner = this.#owner(binding.placement);
    if (!owner) return;
    const { epoch } = state;
    const entries = entriesOf(store, binding, state.stored);
    // If the write fails, the Secrets still hold the objects that have been left out.
    state.stored = new Map([...state.stored, ...digestsOf(entries)]);
    state.invalidation = undefined;
    const copyDigest = await this.#secrets.write(owner, planShards(owner, entries));
    state.stored = digestsOf(entries);
    if (entries.length === 0) return;
    // The policy and the receipts decide what a restart does with the copy, so they are stored before its digest.
    if (!binding.withdrawal) await records.writeSpec(binding);
    if (state.epoch === epoch) await records.writeCopyDigest(binding, copyDigest);
  }

  #failed(key: string, error: unknown): void {
    const { store, namespace, log } = this.#options;
    const binding = store.bindings.get(key);
    const cause = safeMessage(`/Secret/${namespace}/copy`, error, "check what restricts Secrets there");
    const problem = `cannot ${key === LOAD ? "read" : "write"} the stored copy in ${namespace}, so a restart while the hub is away may leave drift unrepaired: ${cause}`;
    copyErrors.inc();
    if (problem !== (key === LOAD ? this.#loadProblem : binding?.copyProblem))
      log.warn(key === LOAD ? {} : { placement: key }, problem);
    if (key === LOAD) this.#loadProblem = problem;
    else if (binding) store.setCopyProblem(binding, problem);
  }

  #owner(placement: string): Owner | undefined {
    const record = this.#options.records.uid(placement);
    return record === undefined ? undefined : { hub: this.#options.hub, placement, record };
  }

  #state(binding: Binding): State {
    const state = this.#states.get(binding) ?? { stored: new Map(), epoch: 0 };
    this.#states.set(binding, state);
    return state;
  }
}
