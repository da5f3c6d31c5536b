import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { percentile, ratioRow, type Row } from "../rows.ts";
import { withRig, type Rig } from "./rig.ts";
import { range, Workspace } from "./workspace.ts";

const [RUNS, OBJECTS] = [3, 20];

async function measure(rig: Rig): Promise<Row[]> {
  const placed = await Workspace.open(rig);
  await placed.writeAll(rig.hub, range(0, OBJECTS));
  await placed.place();
  await using traffic = new Worker(new URL("./inventory-traffic.ts", import.meta.url), {
    workerData: rig.hub.agent.cluster.kubeconfig,
  });
  await once(traffic, "message");
  await placed.settle();
  const runs: { measured: number[]; baseline: number[] }[] = [];
  for (let run = 0; run < RUNS; run++) {
    const baseline = await placed.updateRepeatedly(OBJECTS);
    traffic.postMessage("start");
    const [[{ batches, bytes }], measured] = await Promise.all([
      once(traffic, "message"),
      placed.updateRepeatedly(OBJECTS).finally(() => traffic.postMessage("stop")),
    ]);
    console.error(
      `The member sent ${batches} batches, and the reader got ${(bytes / 2 ** 20).toFixed(0)} MiB`,
    );
    runs.push({ measured, baseline });
  }
  const at = (share: number) =>
    runs.map(({ measured, baseline }) => ({
      measured: percentile(measured, share),
      baseline: percentile(baseline, share),
    }));
  return [
    ratioRow("inventory-load: update, p50", "ms", at(0.5), 2),
    ratioRow("inventory-load: update, p99", "ms", at(0.99), 3),
  ];
}

export function run(): Promise<Row[]> {
  return withRig(1, measure);
}
