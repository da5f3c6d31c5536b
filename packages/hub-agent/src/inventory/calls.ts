import type { InventoryRule, InventorySettings } from "@fleetward/shared/api/inventory";
import type { ServedResource } from "@fleetward/shared/kube/discovery";
import type { StatusError } from "@fleetward/shared/kube/status-error";
import type { FleetKind } from "./api/discovery.ts";
import type { Form } from "./api/presentation.ts";
import type { Route } from "./api/route.ts";
import type { InventoryPage, InventoryQuery } from "./query.ts";

export type Quota = InventorySettings["quota"];

export interface StoreSettings extends Omit<InventorySettings, "defaultRules"> {
  /** A file that another hub wrote is replaced. */
  hubId: string;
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

/** The next few rows of an answer. It may have none, and yet not be the last. */
export interface Slice {
  /** JSON values, with commas between them. */
  items: Uint8Array<ArrayBuffer>;
  /** Whose each item is. */
  members: string[];
  continue: string | undefined;
}

/** What the main thread may ask of the worker. */
export interface Calls {
  document: { input: { route: Route; member: string | undefined }; output: Uint8Array<ArrayBuffer> };
  /** `resource` is a qualified plural. */
  kindAt: { input: { resource: string; member: string | undefined }; output: FleetKind | undefined };
  /** The rows of members that are not in `current` are stale. */
  slice: { input: { query: InventoryQuery; form: Form; current: string[] }; output: Slice };
  query: { input: InventoryQuery; output: InventoryPage };
  admit: { input: Admitted; output: void };
  remove: { input: string; output: void };
  ingest: { input: { member: string; session: number; bytes: Uint8Array }; output: Ingested };
}

/** `owner` is the reader or member whose share of the worker's time pays for it. */
export type Call = {
  [M in keyof Calls]: { id: number; owner: string; method: M; input: Calls[M]["input"] };
}[keyof Calls];

/** `ownKinds` are the kinds that the hub itself serves. That message gets no answer. */
export type Request = Call | { ownKinds: readonly ServedResource[] };

/** An error with a `code` is the reader's own. */
export type Answer =
  | { id: number; output: unknown }
  | { id: number; error: string; code?: StatusError["code"] | undefined };
