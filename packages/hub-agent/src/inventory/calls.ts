import type { InventoryRule } from "@fleetward/shared/api/inventory";
import type { InventoryPage, InventoryQuery, StoredKind } from "./query.ts";

export interface Quota {
  objects: number;
  bytes: number;
}

export interface StoreSettings {
  /** Without one, the database lasts only as long as its worker. */
  folder?: string | undefined;
  /** A file that another hub wrote is replaced. */
  hubId: string;
  /** For each member. */
  quota: Quota;
  /** The size at which the database takes no more. */
  maxBytes: number;
}

export interface Admitted {
  name: string;
  clusterId: string;
  rules: InventoryRule[];
}

export interface WorkerSettings extends StoreSettings {
  /** Whether to discard the file unread. */
  fresh: boolean;
  members: Admitted[];
}

export interface Stored {
  want?: number[];
  refused?: "OverQuota" | "Unavailable";
  /** The cause of a refusal, for the log. */
  cause?: string;
  /** Whether the member has listed, in this session, each kind that it had rows of. */
  current: boolean;
}

export type Ingested = Stored | { malformed: string };

/** What the main thread may ask of the worker. */
export interface Calls {
  kinds: { input: string | undefined; output: StoredKind[] };
  query: { input: InventoryQuery; output: InventoryPage };
  admit: { input: Admitted; output: void };
  remove: { input: string; output: void };
  ingest: { input: { member: string; session: number; bytes: Uint8Array }; output: Ingested };
}

export type Request = {
  [M in keyof Calls]: { id: number; method: M; input: Calls[M]["input"] };
}[keyof Calls];
export type Answer = { id: number; output: unknown } | { id: number; error: string; byUser: boolean };
