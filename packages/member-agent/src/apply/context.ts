import type { LiveCatalog } from "@fleetward/shared/kube/live-catalog";
import type { Ledger } from "../bindings/ledger.ts";
import type { Records } from "../bindings/records.ts";
import type { Keeper } from "../copies/keeper.ts";
import type { Namespaces } from "../namespaces/namespaces.ts";
import type { Autoscalers } from "./autoscalers.ts";
import type { LiveObjects } from "./live-objects.ts";
import type { ObjectWriter } from "./writer.ts";

/** What each step of converging an object works with. */
export interface Context {
  hub: string;
  autoscalers: Autoscalers;
  catalog: LiveCatalog;
  copies: Keeper;
  ledger: Ledger;
  live: LiveObjects;
  namespaces: Namespaces;
  records: Records;
  writer: ObjectWriter;
  /** Deleting the Namespace or the CRD of one of these would delete a spared object after all. */
  released: Set<string>;
}
