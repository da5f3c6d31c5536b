import { HIGH_WATER_BYTES } from "@fleetward/hub-agent/edge/gateway/link";
import { median, ratioRow, type Row } from "../rows.ts";
import { timeChange } from "./broadcast.ts";
import { until, type CrowdedHub } from "./crowded-hub.ts";

/** A second placement edits one large ConfigMap this often before each run. */
const BULK = { bytes: 512 << 10, edits: 40 };
const RUNS = 3;
const SLOW_BYTES_PER_SECOND = 32 << 10;
/** Leaves room for the noise between runs. Waiting for either member would take many seconds. */
const MAX_RATIO = 1.5;
/** A link takes one more message until it passes its mark. */
const MAX_BACKLOG = HIGH_WATER_BYTES + BULK.bytes + 4096;

const mib = (bytes: number) => `${(bytes / 2 ** 20).toFixed(2)} MiB`;

/** Stalls one member and slows another, backs both links up, and times changes against the `baselines` from before. */
export async function measureLaggards(hub: CrowdedHub, baselines: number[]): Promise<Row[]> {
  const { crowd } = hub;
  const [stalled, slow, witness] = [crowd.members[0]!, crowd.members[1]!, crowd.members[2]!];
  await hub.write("bulk-0", "first");
  await hub.place("bulk", [stalled.name, slow.name, witness.name]);
  await hub.allReady();
  const [links, read] = [crowd.total("links"), stalled.received.bytes];
  stalled.readAt(0);
  slow.readAt(SLOW_BYTES_PER_SECOND);

  const times: number[] = [];
  let [backlog, edits] = [0, 0];
  const isBehind = async () => (await hub.metric("members_behind")) === 2;
  while (times.length < RUNS) {
    for (let edit = 0; edit < BULK.edits; edit++) {
      // The witness reads at full speed, so the hub is known to have offered each version.
      const version = String(++edits);
      await crowd.timeArrival(version, [witness], () => hub.write("bulk-0", version, BULK.bytes));
      backlog = Math.max(backlog, await hub.metric("link_backlog_bytes"));
    }
    await hub.atRest();
    if (edits > BULK.edits * RUNS * 2) throw new Error("the two links do not stay backed up");
    if (await isBehind()) times.push((await timeChange(hub, crowd.members.slice(2))).ms);
  }

  for (const member of [stalled, slow]) member.readAt(Infinity);
  await until("the two members to catch up", async () => (await hub.metric("members_behind")) === 0);
  await hub.allReady();
  if (crowd.total("links") !== links) throw new Error("a link was closed while two members lagged");
  const runs = times.map((measured) => ({ measured, baseline: median(baselines) }));
  return [
    ratioRow("one change reaches the rest while one is stalled and one slow", "ms", runs, MAX_RATIO),
    {
      what: "largest backlog of those two in the agent, against their edits",
      measured: mib(backlog),
      baseline: mib(edits * BULK.bytes),
      target: `<= ${mib(MAX_BACKLOG)}`,
      met: backlog <= MAX_BACKLOG,
    },
    {
      what: "read by the stalled one to catch up, against its edits",
      measured: mib(stalled.received.bytes - read),
      baseline: mib(edits * BULK.bytes),
    },
  ];
}
