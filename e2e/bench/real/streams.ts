import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { objectPath, PODS } from "@fleetward/shared/kube/resource";
import { memberRoot } from "@fleetward/shared/streams/names";
import { eventually } from "../../harness/waiting.ts";
import { median, percentile, ratioRow, type Row } from "../rows.ts";
import { residentMiB, withRig, type Rig } from "./rig.ts";
import { range, Workspace } from "./workspace.ts";

const [RUNS, OBJECTS, STREAMS] = [3, 20, 8];
/** Long enough for the buffers of streams that nobody reads to fill, at a member's rate. */
const FILLING_MS = 15_000;

async function measure(rig: Rig): Promise<Row[]> {
  const member = rig.members[0]!;
  const placed = await Workspace.open(rig);
  await placed.writeAll(rig.hub, range(0, OBJECTS));
  await placed.place();
  const metadata = { namespace: placed.namespace, name: "chatty" };
  const log = `${objectPath(PODS, metadata)}/log`;
  await eventually(() =>
    member.client.create(PODS, { metadata, spec: { containers: [{ name: "main", image: "chatty" }] } }),
  );
  await eventually(async () => {
    if (!(await member.client.request({ method: "GET", path: log })))
      throw new Error("the pod has not started");
  });
  await using traffic = new Worker(new URL("./stream-traffic.ts", import.meta.url), {
    workerData: {
      kubeconfig: rig.hub.agent.cluster.kubeconfig,
      path: `${memberRoot("member-1")}${log}?follow=true`,
    },
  });
  const ask = async (message: unknown): Promise<number> => {
    traffic.postMessage(message);
    return (await once(traffic, "message"))[0];
  };
  await placed.settle();

  const rows: Row[] = [];
  for (const [state, reads] of [
    ["saturated", true],
    ["stalled", false],
  ] as const) {
    const [runs, rates, memory] = [
      [] as Record<"measured" | "baseline", number[]>[],
      [] as number[],
      [] as Record<"measured" | "baseline", number>[],
    ];
    for (let run = 0; run < RUNS; run++) {
      const [baseline, atRest] = [await placed.updateRepeatedly(OBJECTS), await residentMiB(rig.hub.agent)];
      await ask({ count: STREAMS, reads });
      if (!reads) await sleep(FILLING_MS);
      const start = performance.now();
      runs.push({ baseline, measured: await placed.updateRepeatedly(OBJECTS) });
      memory.push({ baseline: atRest, measured: await residentMiB(rig.hub.agent) });
      rates.push((await ask("stop")) / 2 ** 20 / ((performance.now() - start) / 1000));
    }
    const at = (share: number) =>
      runs.map(({ measured, baseline }) => ({
        measured: percentile(measured, share),
        baseline: percentile(baseline, share),
      }));
    rows.push(
      ratioRow(`streams: update while ${state}, p50`, "ms", at(0.5), 1.5),
      ratioRow(`streams: update while ${state}, p99`, "ms", at(0.99), 3),
      reads
        ? { what: "streams: read from one member", measured: `${median(rates).toFixed(1)} MiB/s` }
        : ratioRow("streams: the hub's memory while stalled", "MiB", memory, 1.5),
    );
  }
  return rows;
}

export function run(): Promise<Row[]> {
  return withRig(1, measure);
}
