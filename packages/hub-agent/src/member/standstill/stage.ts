import { standstillRecheck } from "@fleetward/engine/standstill/standstill";
import { memberStandstillPart, suspensionFindings } from "@fleetward/engine/status/standstill-status";
import { MANAGER } from "@fleetward/shared/api/names";
import { writeStatus } from "@fleetward/shared/api/status-writer";
import { reads } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { statusController } from "@fleetward/shared/runtime/status-controller";
import type { Watched } from "../../tables/reads.ts";

/**
 * Writes the conditions Suspended and WindowOpen. They rest on the same caches as every delivery, so once one shows,
 * this leader sends nothing new.
 */
export function startStandstill(ports: Ports, { placements, members: { cache: members } }: Watched): void {
  const { clock } = ports;
  const ofPlacements = statusController(ports, {
    name: "placement_suspension",
    inputs: [reads(placements, ({ key, after }) => after && suspensionFindings(after).length > 0 && key)],
    write: async (key) => {
      const placement = placements.get(key);
      if (!placement) return false;
      const part = { manager: MANAGER.standstill, fields: {}, findings: suspensionFindings(placement) };
      return writeStatus(ports, placements.cacheOf(key), placement, part);
    },
  });
  const ofMembers = statusController(ports, {
    name: "member_standstill",
    inputs: [reads(members, ({ key }) => key)],
    write: async (name) => {
      const [member, now] = [members.get(name), clock.now()];
      if (!member) return false;
      const againAt = standstillRecheck(member, now);
      if (againAt !== undefined) ofMembers.addAfter(name, againAt - now);
      return writeStatus(ports, members, member, memberStandstillPart(member, now));
    },
  });
  for (const key of placements.keys()) ofPlacements.add(key);
  for (const name of members.keys()) ofMembers.add(name);
}
