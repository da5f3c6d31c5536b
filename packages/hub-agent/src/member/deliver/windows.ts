import { forcedAt, memberStandstill, standstillRecheck } from "@fleetward/engine/standstill/standstill";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import { specChanged } from "../../tables/changes.ts";
import type { Watched } from "../../tables/reads.ts";

/** Calls `changed` when a member's maintenance window opens or closes, or an exception to it ends. */
export function followWindows(ports: Runtime, { members }: Watched, changed: (member: string) => void): void {
  const states = new Map<string, string>();
  const queue = controller(ports, {
    name: "window",
    task: "follow the maintenance windows",
    inputs: [reads(members, (change) => specChanged(change) && change.key)],
    initial: members.keys(),
    reconcile: (name) => {
      const [member, now] = [members.get(name), ports.clock.now()];
      const againAt = standstillRecheck(member, now);
      if (!member || againAt === undefined) return void states.delete(name);
      queue.addAfter(name, againAt - now);
      const state = JSON.stringify([memberStandstill(member, now), forcedAt(member, now)]);
      if (state !== states.get(name)) changed(name);
      states.set(name, state);
    },
  });
}
