import type { RolloutStatus } from "@fleetward/shared/api/rollout";
import { table } from "../terminal/text.ts";

export function rolloutLine({ revision, phase, stage, message }: RolloutStatus): string {
  const where = stage !== undefined && phase !== "Complete" ? ` at stage ${stage}` : "";
  return `${revision > 0 ? `revision ${revision}, ` : ""}${phase}${where}${message ? ` (${message})` : ""}`;
}

export function stageLines({ stages }: RolloutStatus): string[] {
  const rows = stages.map(({ name, state, members, updated, healthy }) => [
    name,
    state,
    members,
    updated,
    healthy,
  ]);
  return rows.length > 0 ? table([["STAGE", "STATE", "MEMBERS", "UPDATED", "HEALTHY"], ...rows]) : [];
}
