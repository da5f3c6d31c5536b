import {
  currentPicks,
  type Leader,
  type CurrentPicks,
  type Schedule,
} from "@fleetward/engine/schedule/current-picks";
import type { Outage } from "@fleetward/engine/schedule/fleet";
import type { FleetView } from "@fleetward/engine/schedule/view";
import type { Placement } from "@fleetward/shared/api/placement";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { Index } from "@fleetward/shared/data/index";
import { nameKey } from "@fleetward/shared/kube/resource";
import type { Clock } from "@fleetward/shared/runtime/clock";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import { Notifier, WritableTable } from "@fleetward/shared/runtime/table";

/** How far each placement's scheduling has got. Written by `schedule`. It names a placement after each pass over it. */
export class WritableSchedules extends Notifier<string> {
  readonly rows = new Map<string, Schedule>();
  /** Placements with a change that no pass has begun on, and those whose pass for one is running. */
  readonly due = { waiting: new Set<string>(), running: new Set<string>() };
  /** Placements whose last pass lacked some knowledge, and so chose no member. */
  readonly unsure = new Set<string>();
  readonly failures = new Map<string, string>();
  /** The members that run a placement without a binding. */
  readonly orphans = new Index<string>();
  /**
   * By binding id: a picked binding, as it was when found to lack a current Scheduled condition. `report` stores that
   * along with the rest of its status.
   */
  readonly unmarked: WritableTable<ResourceBinding["metadata"]>;
  outage: Outage = { mostAway: false, countFrom: 0 };
  readonly #clock: Clock;
  readonly #fleet: FleetView;

  constructor({ clock, log }: Runtime, fleet: FleetView) {
    super(log);
    this.unmarked = new WritableTable(log);
    this.#clock = clock;
    this.#fleet = fleet;
  }

  /** Whether the spec or the members have changed since the last finished pass. Health and shares do not count. */
  isDue(key: string): boolean {
    return this.due.waiting.has(key) || this.due.running.has(key);
  }

  /** The placements that may lack a binding which they are about to get. */
  undecided(): Set<string> {
    return this.due.waiting.union(this.due.running).union(this.failures).union(this.unsure);
  }

  /** Why a placement's bindings could not be written. */
  failure(key: string): string | undefined {
    return this.failures.get(key);
  }

  hasHeldMove(key: string): boolean {
    return this.rows.get(key)?.findings.heldMove !== undefined;
  }

  /** The members that a placement is meant to be on as of now, and what is in the way. */
  picks(placement: Placement, unjoined?: readonly string[]): CurrentPicks {
    const key = nameKey(placement.metadata);
    return currentPicks(this.#fleet, placement, { ...this.leader(key), unjoined }, this.isDue(key));
  }

  /** What only the leader knows of a placement. */
  leader(key: string, mayFailOver = false): Leader {
    const [schedule, orphans, { countFrom }] = [this.rows.get(key), this.orphans.get(key), this.outage];
    return { now: this.#clock.now(), schedule, orphans, countFrom, mayFailOver };
  }
}
