import type { AppliedBinding } from "@fleetward/shared/api/applied-binding";
import type { UnlockRequest } from "@fleetward/shared/api/unlock";
import { messageOf } from "@fleetward/shared/errors";
import type { Lifts } from "@fleetward/shared/guard/unlocked";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import { Unlock, type UnlockParts } from "./unlock.ts";

/** Edits that come together are looked at together. */
const GATHER_MS = 500;

interface UnlocksOptions extends Omit<UnlockParts, "onLift"> {
  /** Told what the guard is to let through, at the start and at each change. */
  onLifts: (lifts: Lifts) => void;
}

/** Follows the requests to unlock in the AppliedBindings. */
export class Unlocks {
  readonly #options: UnlocksOptions;
  readonly #unlocks = new Map<string, Unlock>();
  readonly #queue: WorkQueue;

  constructor(options: UnlocksOptions) {
    const { clock, log, signal } = options;
    this.#options = options;
    this.#queue = new WorkQueue({
      clock,
      signal,
      concurrency: 16,
      maxBackoffMs: 10_000,
      reconcile: async (placement) => {
        const againMs = await this.#unlocks.get(placement)?.advance();
        if (againMs !== undefined) this.#queue.addAfter(placement, Math.max(0, againMs));
      },
      onError: (placement, error) => log.warn({ placement }, `cannot follow its unlock: ${messageOf(error)}`),
    });
  }

  /** Call it as soon as the records are loaded, since it is what keeps the agent's hands off. */
  start(): void {
    const { store, records } = this.#options;
    for (const record of records.cache.values()) this.#take(record);
    this.#publish();
    records.cache.onChange(({ after }) => after && this.#take(after));
    store.on("binding", ({ placement }) => this.#lookSoon(placement));
    store.on("withdrawn", (placement) => this.#unlocks.delete(placement) && this.#publish());
  }

  /** Takes in that an object has changed on the cluster. */
  observe(key: string): void {
    for (const placement of this.#options.store.objects.get(key)?.assignments.keys() ?? [])
      this.#lookSoon(placement);
  }

  #lookSoon(placement: string): void {
    const phase = this.#unlocks.get(placement)?.phase;
    if (phase === "Unlocked") this.#queue.addAfter(placement, GATHER_MS);
  }

  #take(record: AppliedBinding): void {
    const { store, hub, log } = this.#options;
    const { placement } = record.spec;
    const [binding, known] = [store.bindings.get(placement), this.#unlocks.get(placement)];
    // A request that has been taken out of the record counts as ended.
    const last: UnlockRequest | undefined = known?.request ?? record.status?.unlocks?.[0];
    const request = record.spec.unlock ?? (last && { ...last, lockedAt: last.lockedAt ?? last.until });
    if (!binding || !request || record.spec.hub !== hub) return;
    if (known?.request.since === request.since && known.request.until === request.until) {
      const isNews = request.lockedAt !== known.request.lockedAt;
      known.request = request;
      if (isNews) this.#publish();
      if (isNews || !record.status?.unlocks) this.#queue.add(placement);
      return;
    }
    const unlock = new Unlock({ ...this.#options, onLift: () => this.#publish() }, binding, request, record);
    this.#unlocks.set(placement, unlock);
    if (unlock.lift) log.info({ placement, user: request.by }, `unlocked until ${request.until}`);
    if (known || unlock.lift) this.#publish();
    this.#queue.add(placement);
    store.emit("binding", binding);
  }

  #publish(): void {
    const lifts = [...this.#unlocks].flatMap(([placement, { lift }]) =>
      lift ? [[placement, lift] as const] : [],
    );
    this.#options.onLifts(new Map(lifts));
  }
}
