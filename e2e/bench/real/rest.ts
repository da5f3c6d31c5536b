import { setTimeout as sleep } from "node:timers/promises";
import type { Row } from "../rows.ts";
import { withRig } from "./rig.ts";
import { range, Workspace } from "./workspace.ts";

/** One long window and not the median of short ones, which would hide a write that comes once a minute. */
const WINDOW_MS = 60_000;

export function run(): Promise<Row[]> {
  return withRig(2, async (rig) => {
    const { cluster } = rig.hub.agent;
    const space = await Workspace.open(rig);
    await space.writeAll(rig.hub, range(0, 1000));
    await space.place();
    await space.settle();
    const before = cluster.agentWrites().length;
    await sleep(WINDOW_MS);
    const writes = cluster.agentWrites().slice(before);
    const others = writes.filter(({ uri }) => !uri.includes("/leases/fleetward-hub?")).length;
    return [
      { what: "rest: Lease renewals in a minute", measured: String(writes.length - others) },
      {
        what: "rest: other hub writes in a minute",
        measured: String(others),
        target: "0",
        met: others === 0,
      },
    ];
  });
}
