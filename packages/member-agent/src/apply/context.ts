import type { LiveCatalog } from "@fleetward/shared/kube/live-catalog";
import type { Ledger } from "../bindings/ledger.ts";
import type { Records } from "../bindings/records.ts";
import type { Keeper } from "../copies/keeper.ts";
import type { Custody } from "../keeping/custody.ts";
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
  custody: Custody;
  ledger: Ledger;
  live: LiveObjects;
  namespaces: Namespaces;
  records: Records;
  writer: ObjectWriter;
}
