import type { EventRecorder } from "@fleetward/shared/api/events";
import type { Reads } from "../../tables/reads.ts";
import type { RevisionTable } from "../../tables/revisions.ts";
import type { RecordTable } from "../../tables/rollout-records.ts";
import type { RolloutTable } from "../../tables/rollouts.ts";

/** The stage also writes the bindings' pins, through the API server. */
export type RolloutReads = Reads<
  "selections" | "omissions" | "targets" | "deliveries" | "confirmations" | "charts"
>;

export interface RolloutWrites {
  revisions: RevisionTable;
  records: RecordTable;
  rollouts: RolloutTable;
  events: EventRecorder;
}

export type RolloutTables = RolloutReads & RolloutWrites;
