import type { DeliveryState } from "@fleetward/engine/removal/delivery-state";
import type { HoldCause } from "@fleetward/engine/removal/removal";
import type { Problem } from "@fleetward/shared/api/conditions";
import type { Peak } from "@fleetward/shared/api/losses";
import type { OnRemove, Policy } from "@fleetward/shared/api/policy";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { Log } from "@fleetward/shared/runtime/log";
import { Notifier } from "@fleetward/shared/runtime/table";
import type { Link } from "./links.ts";
import { bindingId } from "./bindings.ts";

export interface Delivery extends DeliveryState {
  readonly id: string;
  readonly placement: string;
  readonly link: Link | undefined;
  /** When its binding was created. */
  readonly boundAt: number;
  /** When its binding, its placement or its member last changed. */
  readonly lastSync: number;
  /** Whether `held` is known to be complete: every unwanted object has been judged. */
  readonly isReviewed: boolean;
  /** Whether the hub is still working out what to send. Meanwhile it sends, removes and reports nothing. */
  readonly isPreparing: boolean;
  /** Whether the member keeps what it has: it is sent nothing, and loses nothing. */
  readonly isFrozen: boolean;
  /** Has `deliver` read the record of what was sent from the API server, since the cached one may be from before a restore. */
  rereadRecord(binding: ResourceBinding): Promise<void>;
}

/** A row for every binding. Written by `deliver`. It tells when a row's link, report or held removals change. */
export class DeliveryTable extends Notifier<Delivery> {
  /** Gives the id of a row that may have something to remove. */
  readonly reviewsDue: Notifier<string>;
  readonly #rows = new Map<string, Delivery>();

  constructor(log: Log) {
    super(log);
    this.reviewsDue = new Notifier(log);
  }

  get(placement: string, member: string): Delivery | undefined {
    return this.#rows.get(bindingId(placement, member));
  }

  set(id: string, row: Delivery | undefined): void {
    if (row) this.#rows.set(id, row);
    else this.#rows.delete(id);
  }
}

/** What `remove` has just decided and sent for a delivery. `deliver` takes it into the row at once. */
export interface Review {
  id: string;
  removed?: readonly string[];
  /** The policy that was sent ahead of the removal, if one was. */
  policy?: Policy;
  state?: {
    held?: Map<string, HoldCause>;
    peaks?: Peak[];
    inheritsHold?: boolean;
    withdrawing?: OnRemove;
    waitsFor?: Problem | undefined;
  };
}
