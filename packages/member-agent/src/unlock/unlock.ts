import {
  APPLIED_BINDINGS,
  appliedBindingName,
  type AppliedBinding,
} from "@fleetward/shared/api/applied-binding";
import { MAX_PROBLEMS } from "@fleetward/shared/api/conditions";
import { MANAGER, REASON } from "@fleetward/shared/api/names";
import type { UnlockRecord, UnlockRequest } from "@fleetward/shared/api/unlock";
import { sameJson } from "@fleetward/shared/data/json";
import { firstBy } from "@fleetward/shared/data/order";
import { awaitLift } from "@fleetward/shared/guard/probe";
import { serverTime } from "@fleetward/shared/kube/cluster-facts";
import { describeKey } from "@fleetward/shared/kube/object-key";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import { timestamp } from "@fleetward/shared/runtime/time";
import { withoutEnv } from "@fleetward/shared/redaction/env";
import { PENDING } from "../bindings/outcomes.ts";
import type { BindingState } from "../bindings/records.ts";
import type { Assignment, Binding, TrackedObject, UnlockState } from "../bindings/state.ts";
import { AWAITS_LOCK, isHandsOff } from "../bindings/unlock.ts";
import { isStale, safeMessage } from "../objects/errors.ts";
import { Ledger, type ObjectAccess } from "./ledger.ts";
import { isRecordOf, liftOf, timeLeft, withRequest } from "./period.ts";
import { takeBack } from "./take-back.ts";

const READS_AT_ONCE = 8;
/** How often the server's clock is read, and missing objects are looked for. */
const CHECK_MS = 10_000;
/** How often the time that is left is stored. */
const SAVE_MS = 60_000;
const RETRY_MS = 1000;

export interface UnlockParts extends BindingState, ObjectAccess {
  /** Told when the guard is to let something else through. */
  onLift: () => void;
}

/** One request to unlock one placement, from when the agent learns of it until its objects are being repaired again. */
export class Unlock {
  request: UnlockRequest;
  readonly #parts: UnlockParts;
  readonly #binding: Binding;
  readonly #state: UnlockState;
  readonly #ledger: Ledger;
  /** When it runs out, and when the server's clock was last read, as elapsed time. */
  #endsAt: number | undefined;
  #checkedAt = -Infinity;
  #ended: string | undefined;
  #saved: { records: UnlockRecord[]; at: number; isOpen: boolean } | undefined;

  constructor(parts: UnlockParts, binding: Binding, request: UnlockRequest, { status }: AppliedBinding) {
    const records = withRequest(binding.unlock?.records ?? status?.unlocks ?? [], request);
    const isResumed = isRecordOf(status?.unlocks?.[0], request);
    const left = isResumed ? status?.unlockSecondsLeft : undefined;
    this.request = request;
    this.#parts = parts;
    this.#binding = binding;
    this.#state = binding.unlock = { records, takenBack: new Set() };
    this.#ledger = new Ledger(parts, records[0]?.changes);
    this.#endsAt = left === undefined ? undefined : parts.clock.elapsed() + left * 1000;
    if (sameJson(records, status?.unlocks))
      this.#saved = { records, at: parts.clock.elapsed(), isOpen: Boolean(left) };
  }

  get phase(): UnlockRecord["phase"] | undefined {
    return this.#state.records[0]?.phase;
  }

  /** Until when the guard is to let edits through, if it is. */
  get lift(): string | undefined {
    return this.#ended ? undefined : liftOf(this.request, this.#state.records);
  }

  /** Does what is due. Gives how soon there is more to do, unless all is done. */
  async advance(): Promise<number | undefined> {
    const { clock, live } = this.#parts;
    if (this.phase === "Unlocked") await this.#checkTime();
    await this.#save();
    if (this.phase === "Ended") return undefined;
    if (live.hasKind(this.#binding, "listing")) return RETRY_MS;
    if (this.phase === "Unlocked" && !this.#ended) {
      await this.#inspect(false);
      return Math.min(CHECK_MS, (this.#endsAt ?? 0) - clock.elapsed());
    }
    if (this.phase === "Unlocked") await this.#close();
    return this.#restore();
  }

  async #checkTime(): Promise<void> {
    const { kube, clock, log, onLift } = this.#parts;
    const due = Math.min(this.#endsAt ?? 0, this.#checkedAt + CHECK_MS);
    if (this.#ended || (clock.elapsed() < due && !this.request.lockedAt)) return;
    const now = await serverTime(kube, clock);
    this.#checkedAt = clock.elapsed();
    const left = timeLeft(this.request, now, this.#endsAt && this.#endsAt - this.#checkedAt);
    this.#endsAt = this.#checkedAt + left;
    if (left > 0) return;
    const { since, until, lockedAt } = this.request;
    this.#ended = lockedAt ?? (now > Date.parse(since) && now < Date.parse(until) ? timestamp(now) : until);
    log.info({ placement: this.#binding.placement }, "the unlock is over");
    onLift();
  }

  /** The objects that the agent leaves alone for this unlock. */
  #objects(): [Assignment, TrackedObject][] {
    return [...this.#binding.assignments.values()].flatMap((assignment) => {
      const tracked = this.#parts.store.objects.get(assignment.key);
      return tracked && isHandsOff(tracked) ? [[assignment, tracked]] : [];
    });
  }

  /** An object that cannot be read keeps what was last known of it, and holds up nothing. */
  async #inspect(afresh: boolean): Promise<void> {
    const { placement, outcomes } = this.#binding;
    const objects = this.#objects();
    await inParallel(objects, READS_AT_ONCE, async ([assignment, tracked]) => {
      if (assignment.hook || assignment.brokenRule) return;
      await this.#ledger.inspect(assignment, tracked, this.request, afresh).catch((error: unknown) => {
        this.#parts.log.debug(
          { placement },
          `cannot compare ${describeKey(tracked.key)}: ${safeMessage(tracked.key, error)}`,
        );
      });
    });
    const waits = objects.flatMap(([{ key }]) =>
      sameJson(outcomes.outcome(key), AWAITS_LOCK) ? describeKey(key) : [],
    );
    const waiting = waits.length > 0 ? firstBy(waits, MAX_PROBLEMS, (object) => object) : undefined;
    this.#amend({ ...this.#ledger.summary(), waiting });
    await this.#save();
  }

  /** Takes the last look once no edit can follow it, and stores that before anything is undone. */
  async #close(): Promise<void> {
    const { signal } = this.#parts;
    // A guard that cannot be asked must not keep the objects from returning.
    await awaitLift(this.#parts, this.#binding.placement, undefined, signal).catch(() => false);
    await this.#inspect(true);
    this.#amend({ phase: "Restoring", ended: this.#ended, waiting: undefined });
    await this.#save();
  }

  async #restore(): Promise<number | undefined> {
    const { store } = this.#parts;
    const done: TrackedObject[] = [];
    let againMs: number | undefined;
    await inParallel(this.#objects(), READS_AT_ONCE, async ([assignment, tracked]) => {
      try {
        if (!assignment.hook && !assignment.brokenRule)
          await takeBack(this.#parts, assignment, tracked, this.request);
        done.push(tracked);
      } catch (error) {
        againMs = Math.min(againMs ?? CHECK_MS, isStale(error) ? RETRY_MS : CHECK_MS);
        if (
          isStale(error) ||
          store.objects.get(tracked.key)?.assignments.get(this.#binding.placement) !== assignment
        )
          return;
        const cause = withoutEnv(safeMessage(tracked.key, error), assignment.delivered?.manifest);
        const message = `it cannot be restored after the unlock: ${cause}`;
        store.settle(assignment, { state: "failed", reason: REASON.applyFailed, message });
      }
    });
    if (this.#binding.unlock !== this.#state) return undefined;
    const left = againMs === undefined ? this.#objects().map(([, tracked]) => tracked) : done;
    if (againMs === undefined) this.#amend({ phase: "Ended" });
    // All become pending before any is applied, so they go in the order of their kinds and waves.
    for (const { key, assignments } of left) {
      this.#state.takenBack.add(key);
      for (const assignment of assignments.values()) store.resume(assignment, PENDING);
    }
    await this.#save();
    return againMs;
  }

  #amend(change: Partial<UnlockRecord>): void {
    const [latest, ...older] = this.#state.records;
    if (!latest || sameJson(latest, { ...latest, ...change })) return;
    this.#state.records = [{ ...latest, ...change }, ...older];
    this.#parts.store.emit("binding", this.#binding);
  }

  /** It goes by what this agent last wrote, so that two agents with different views do not take turns to write. */
  async #save(): Promise<void> {
    const { kube, clock, records: stored } = this.#parts;
    const [{ records }, at, name] = [
      this.#state,
      clock.elapsed(),
      appliedBindingName(this.#binding.placement),
    ];
    const isOpen = this.lift !== undefined;
    const isSaved =
      this.#saved?.records === records &&
      this.#saved.isOpen === isOpen &&
      stored.cache.get(name)?.status?.unlocks !== undefined;
    if (
      this.#binding.unlock !== this.#state ||
      (isSaved && (!isOpen || at < (this.#saved?.at ?? 0) + SAVE_MS))
    )
      return;
    const left = isOpen ? Math.max(0, Math.round(((this.#endsAt ?? at) - at) / 1000)) : 0;
    const status = { unlocks: records, unlockSecondsLeft: this.phase === "Unlocked" ? left : undefined };
    stored.cache.observe(await kube.applyStatus(APPLIED_BINDINGS, { name }, status, MANAGER.unlock));
    this.#saved = { records, at, isOpen };
  }
}
