// As many simulated members as one hub is meant to hold, with one placement.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { cpuMs, peakMiB } from "../real/rig.ts";
import { limitRow, UNITS, type Row } from "../rows.ts";
import type { CrowdedHub } from "./crowded-hub.ts";
import { measureMaking } from "./making.ts";
import { sizeFrom, withCrowd } from "./setting.ts";

const MEMBERS = sizeFrom("FLEETWARD_BENCH_LINKS", 10_000, 1);
/** Two heartbeats of every link. */
const REST_MS = 20_000;

async function measure(hub: CrowdedHub): Promise<Row[]> {
  const { crowd, agent } = hub;
  await hub.register();
  const making = await measureMaking(hub, ["app-0"]);
  const version = randomUUID();
  const { ms } = await crowd.timeArrival(version, crowd.members, () => hub.write("app-0-0", version));
  await hub.allReady();
  const before = cpuMs(agent.process.pid);
  await sleep(REST_MS);
  const load = (cpuMs(agent.process.pid) - before) / REST_MS;
  const connected = await hub.metric("members_connected");
  return [
    {
      what: "connected at the end",
      measured: String(connected),
      target: String(MEMBERS),
      met: connected === MEMBERS,
    },
    limitRow("links that were lost meanwhile", crowd.total("links") - MEMBERS, 0),
    ...making,
    { what: "one change reaches all, one run", measured: `${ms.toFixed(0)} ms` },
    { what: "hub agent's peak memory", measured: UNITS.MiB(peakMiB(agent.process.pid)) },
    { what: "hub agent's CPU at rest", measured: `${load.toFixed(2)} cores` },
  ];
}

export async function run(): Promise<Row[]> {
  const rows = await withCrowd(MEMBERS, measure);
  return rows.map((row) => ({ ...row, what: `${MEMBERS} simulated members: ${row.what}` }));
}
