// A real API server and hub agent, with members that speak the link protocol and apply nothing.
import type { HubIdentity } from "@fleetward/hub-agent/edge/identity/authority";
import type { Sandbox } from "@fleetward/sandbox/sandbox";
import { peakMiB } from "../real/rig.ts";
import { limitRow, UNITS, type Row } from "../rows.ts";
import { measureBroadcast } from "./broadcast.ts";
import { measureBystander } from "./bystander.ts";
import type { CrowdedHub } from "./crowded-hub.ts";
import { measureLaggards } from "./laggards.ts";
import { createDirectly, measureMaking } from "./making.ts";
import { measureRestarts } from "./restart.ts";
import { sizeFrom, withCrowd } from "./setting.ts";
import { measureStorage } from "./storage.ts";

const MEMBERS = sizeFrom("FLEETWARD_BENCH_MEMBERS", 2000, 3);
const PLACEMENTS = Array.from(
  { length: sizeFrom("FLEETWARD_BENCH_PLACEMENTS", 50, 2) },
  (_, n) => `app-${n}`,
);
const MAX_MIB = 1536;

/** Prints each step's rows as it ends, since the whole takes long. */
async function step(what: string, work: () => Promise<Row[]>): Promise<Row[]> {
  console.error(what);
  const rows = await work();
  for (const { what: row, measured, baseline } of rows)
    console.error(`  ${row}: ${measured}${baseline ? `, ${baseline}` : ""}`);
  return rows;
}

async function measure(
  hub: CrowdedHub,
  identity: HubIdentity,
  sandbox: Sandbox,
  baseline: number,
): Promise<Row[]> {
  const peaks: number[] = [];
  const stalls: number[] = [];
  const notePeak = async () => {
    peaks.push(peakMiB(hub.agent.process.pid));
    stalls.push(await hub.metric("event_loop_lag_max_seconds"));
    console.error(`  peak memory ${UNITS.MiB(peaks.at(-1)!)}`);
  };
  let times: number[] = [];
  await hub.register();
  const rows = [
    ...(await step("Making the bindings", () => measureMaking(hub, PLACEMENTS, baseline))),
    ...(await step("Timing changes", async () => {
      const broadcast = await measureBroadcast(hub, identity);
      times = broadcast.times;
      return [broadcast.row, await measureBystander(hub)];
    })),
    ...(await step("Measuring etcd", () => measureStorage(hub, sandbox.etcd.url))),
    ...(await step("Timing changes with a stalled and a slow member", () => measureLaggards(hub, times))),
    ...(await step("Restarting the hub agent", () => measureRestarts(hub, notePeak))),
  ];
  await notePeak();
  return [
    limitRow("hub agent's peak memory, the highest of its processes", Math.max(...peaks), MAX_MIB, UNITS.MiB),
    { what: "hub agent's longest stall", measured: `${Math.max(...stalls).toFixed(1)} s` },
    { what: "API server's peak memory", measured: UNITS.MiB(peakMiB(hub.agent.cluster.apiServer.pid)) },
    ...rows,
  ];
}

export async function run(): Promise<Row[]> {
  console.error(`Creating ${MEMBERS * PLACEMENTS.length} bindings directly`);
  const baseline = await createDirectly(PLACEMENTS, MEMBERS);
  const rows = await withCrowd(MEMBERS, (...setting) => measure(...setting, baseline));
  return rows.map((row) => ({ ...row, what: `${MEMBERS} simulated members: ${row.what}` }));
}
