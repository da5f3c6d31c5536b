import type { Selection } from "@fleetward/engine/select/selection";
import type { Source } from "@fleetward/engine/select/source";
import { kindKey } from "@fleetward/shared/kube/object-key";
import type { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import type { Log } from "@fleetward/shared/runtime/log";
import { Notifier } from "@fleetward/shared/runtime/table";
import type { Placements } from "./placements.ts";

/** The hub objects that each placement takes, by placement. Written by `select`. */
export class SelectionTable extends Notifier<string> {
  readonly rows = new Map<string, Selection>();
  /** Placements that wait for their turn to be evaluated. */
  readonly due = new Set<string>();
  /** Placements that are being evaluated. */
  readonly reading = new Set<string>();
  /** The watches that the selections read from. */
  watches: ReadonlyMap<string, WatchCache<Source> & { isCatchingUp: boolean }> = new Map();
  /** Names a placement when `isFailing` may have become true. */
  readonly failures: Notifier<string>;
  /** Placements whose selection threw, and has not caught up since. */
  readonly #failing = new Set<string>();
  readonly #placements: Placements;

  constructor(log: Log, placements: Placements) {
    super(log);
    this.failures = new Notifier(log);
    this.#placements = placements;
  }

  /** A placement's selection, while it is true to the placement's current spec. */
  current(key: string): Selection | undefined {
    const selection = this.rows.get(key);
    const [evaluated, live] = [selection?.evaluated?.metadata, this.#placements.get(key)?.metadata];
    return live && evaluated?.uid === live.uid && evaluated?.generation === live.generation
      ? selection
      : undefined;
  }

  /** A placement's selection, even while it is catching up. */
  peek(key: string): Selection | undefined {
    return this.rows.get(key);
  }

  /** Whether a fault is why a placement has no current selection. */
  isFailing(key: string): boolean {
    return this.#failing.has(key) && !this.current(key);
  }

  /** The placements whose objects are not known, or may be about to change. */
  unsettled(): Set<string> {
    const behind = this.rows.values().filter(({ evaluated, awaitsCharts }) => !evaluated || awaitsCharts);
    return new Set([...behind.map(({ key }) => key), ...this.reading, ...this.due]);
  }

  /** The kinds whose watch has just gone down, so that changes to their objects may be missing. */
  catchingUp(): Set<string> {
    const behind = this.watches.values().filter(({ isCatchingUp }) => isCatchingUp);
    return new Set(behind.map(({ resource }) => kindKey(resource)));
  }

  /** A reader's fault fails the selection, so that nothing is rendered from objects whose omissions are not known. */
  changed(key: string): void {
    if (this.current(key) || !this.rows.has(key)) this.#failing.delete(key);
    this.notifyOrThrow(key);
  }

  failed(key: string): void {
    if (this.current(key)) return;
    this.#failing.add(key);
    this.failures.notify(key);
  }
}
