import { EventEmitter, once, setMaxListeners } from "node:events";
import { messageOf } from "@fleetward/shared/errors";
import type { Clock } from "@fleetward/shared/runtime/clock";
import { backoff, pause } from "@fleetward/shared/runtime/wait";
import { GatewayRefusal } from "../inventory/gateway.ts";
import { containersOf, type Container } from "./containers.ts";
import type { LogQuery, PlacedWork, PodChange } from "./placed-work.ts";

/** Half of a user's streams, which leaves room for the watches and for kubectl. */
export const MAX_FOLLOWED = 100;
const RETRY = { firstMs: 1000, maxMs: 15_000 };
/** As a kubelet writes it: of a fixed width, so that later times sort later. */
const TIMESTAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}(?:Z|[-+]\d\d:\d\d)) /;

export interface Following {
  clock: Clock;
  isWanted: (container: Container) => boolean;
  /** How much to show of what a container wrote before the command began. */
  backlog: LogQuery;
  timestamps: boolean;
  print: (member: string, container: Container, lines: string[]) => void;
  /** Says something once, however often it is repeated. */
  notice: (message: string) => void;
  /** The logs that are open, on all members. */
  open: { count: number };
}

type Work = Pick<PlacedWork, "member" | "watchPods" | "log">;

/** Prints one container's log through its restarts and through broken streams, each line once. */
class Follower {
  readonly stop = new AbortController();
  readonly #work: Work;
  readonly #options: Following;
  readonly #changes = new EventEmitter();
  /** Undefined if all that the container writes is new. */
  readonly #backlog: LogQuery | undefined;
  #container: Container;
  /** The time of the last line that was printed. */
  #printed: string | undefined;
  #openedAt: number | undefined;
  #isGone = false;

  constructor(work: Work, container: Container, isNew: boolean, options: Following) {
    this.#work = work;
    this.#options = options;
    this.#container = container;
    this.#backlog = isNew || !container.hasRun ? undefined : options.backlog;
    void this.#run(isNew ? 0 : container.restarts);
  }

  update(container: Container): void {
    this.#container = container;
    this.#changes.emit("change");
  }

  /** The pod is deleted. A log that is open is still read to its end. */
  letGo(): void {
    this.#isGone = true;
    this.#changes.emit("change");
  }

  async #run(firstRun: number): Promise<void> {
    const { clock, notice, open } = this.#options;
    const { signal } = this.stop;
    /** The last run whose log was read to its end, and the last that was begun. */
    let [finished, begun] = [firstRun - 1, firstRun];
    let failures = 0;
    while (!signal.aborted && !this.#isGone) {
      const { pod, name, restarts, hasRun, isRunning, reason } = this.#container;
      const about = `${this.#work.member}/${pod}/${name}`;
      if (!hasRun || finished >= restarts) {
        if (!hasRun && !/^(Pending|ContainerCreating|PodInitializing)$/.test(reason ?? ""))
          notice(`${about} has no log yet: ${reason}`);
        await once(this.#changes, "change", { signal }).catch(() => undefined);
        continue;
      }
      if (open.count >= MAX_FOLLOWED) {
        notice(`only ${MAX_FOLLOWED} containers are followed at once; choose with --member or --container`);
      } else {
        open.count++;
        try {
          // The kubelet keeps the run before the present one for a while, and refuses once it has dropped it.
          if (restarts > begun && finished < restarts - 1)
            await this.#read({ previous: "true" }).catch(() => undefined);
          begun = restarts;
          await this.#read({ follow: "true" });
          // The log of a running container also ends when its kubelet restarts, so that one is read again.
          if (!isRunning) finished = restarts;
          failures = 0;
        } catch (error) {
          if (signal.aborted || this.#isGone) return;
          const status = error instanceof GatewayRefusal ? error.status : undefined;
          // The member's watch reports a broken link, and a pod that has gone.
          if (status !== undefined && status !== 404)
            notice(`${status === 400 ? about : this.#work.member}: ${messageOf(error)}`);
        } finally {
          open.count--;
        }
      }
      await pause(clock, backoff(clock, ++failures, RETRY.firstMs, RETRY.maxMs), signal);
    }
  }

  /** Where to begin. The server counts in whole seconds, so some lines come again. */
  #from(): LogQuery {
    if (this.#printed) return { sinceTime: this.#printed.replace(/\.\d+/, "") };
    if (!this.#backlog || this.#openedAt === undefined) return this.#backlog ?? {};
    return { sinceSeconds: String(Math.floor((this.#options.clock.elapsed() - this.#openedAt) / 1000) + 1) };
  }

  async #read(query: LogQuery): Promise<void> {
    const { clock, timestamps, print, notice } = this.#options;
    const { member } = this.#work;
    let repeatsUntil = this.#printed;
    let hasBegun = false;
    const asked = { ...this.#from(), ...query, timestamps: "true" };
    for await (const batch of this.#work.log(this.#container, asked, this.stop.signal)) {
      this.#openedAt ??= clock.elapsed();
      const fresh = batch.flatMap((line) => {
        const [stamp = "", time] = TIMESTAMP.exec(line) ?? [];
        hasBegun ||= time !== undefined;
        // A kubelet says in the log itself that it has none.
        if (!hasBegun) notice(`${member}/${this.#container.pod}: ${line}`);
        if (!hasBegun || (repeatsUntil && (time ?? "") <= repeatsUntil)) return [];
        repeatsUntil = undefined;
        this.#printed = time ?? this.#printed;
        return timestamps ? line : line.slice(stamp.length);
      });
      print(member, this.#container, fresh);
    }
  }
}

/**
 * Follows a placement's containers on one member, new ones too, until the signal is aborted. No failure ends it.
 * `onState` is told of each failure, and with undefined when the member can be read.
 */
export async function followMember(
  work: Work,
  options: Following,
  signal: AbortSignal,
  onState: (failure: unknown) => void,
): Promise<void> {
  const { clock, isWanted } = options;
  const began = clock.now();
  const followers = new Map<string, Follower>();
  setMaxListeners(0, signal);
  signal.addEventListener("abort", () => followers.forEach(({ stop }) => stop.abort()));

  function take({ type, pods }: PodChange): void {
    const gone = new Set(type === "LISTED" ? followers.keys() : []);
    for (const pod of pods) {
      // Its creation is recorded in whole seconds.
      const isNew = Date.parse(pod.metadata.creationTimestamp ?? "") > began - 1000;
      for (const container of containersOf(pod).filter(isWanted)) {
        const key = `${pod.metadata.uid} ${container.name}`;
        followers.get(key)?.update(container);
        if (type === "DELETED") gone.add(key);
        else if (followers.has(key)) gone.delete(key);
        else followers.set(key, new Follower(work, container, isNew, options));
      }
    }
    for (const key of gone) {
      followers.get(key)?.letGo();
      followers.delete(key);
    }
  }

  for (let failures = 0; !signal.aborted;) {
    try {
      for await (const change of work.watchPods(signal)) {
        signal.throwIfAborted();
        onState(undefined);
        failures = 0;
        take(change);
      }
    } catch (error) {
      if (!signal.aborted) onState(error);
    }
    await pause(clock, backoff(clock, ++failures, RETRY.firstMs, RETRY.maxMs), signal);
  }
}
