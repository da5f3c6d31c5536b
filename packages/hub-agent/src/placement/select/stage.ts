import type { HubRules } from "@fleetward/engine/objects/envelope-rules";
import type { Ports } from "@fleetward/shared/runtime/ports";
import type { OmissionTable } from "../../tables/omissions.ts";
import type { Reads } from "../../tables/reads.ts";
import type { SelectionTable } from "../../tables/selections.ts";
import { keepOmissions } from "./keep-omissions.ts";
import { keepSelections } from "./keep-selections.ts";

/**
 * Finds each placement's objects, and what its Overrides omit. Start it before the other stages: it must be the first
 * to hear of a changed Override, member or object, so that an omission is known before anything is rendered.
 */
export function startSelect(
  ports: Ports,
  reads: Reads<"withheldApprovals" | "charts"> & { rules: HubRules },
  { selections, omissions }: { selections: SelectionTable; omissions: OmissionTable },
): void {
  keepSelections(ports, reads, selections);
  keepOmissions(ports, { ...reads, selections }, omissions);
}
