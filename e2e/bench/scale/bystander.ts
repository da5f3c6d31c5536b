// A placement on one member, which is edited while the whole fleet reports on another.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { conditionHolds } from "@fleetward/shared/api/conditions";
import { CONDITION } from "@fleetward/shared/api/names";
import { PLACEMENTS, type Placement } from "@fleetward/shared/api/placement";
import { Arrivals } from "../real/arrivals.ts";
import { median, ratioRow, type Row } from "../rows.ts";
import { until, type CrowdedHub } from "./crowded-hub.ts";

const [RUNS, EDITS, MAX_RATIO] = [3, 3, 2];
/** Longer than the rest that the hub takes after writing a status. */
const GAP_MS = 1200;

export async function measureBystander(hub: CrowdedHub): Promise<Row> {
  const stop = new AbortController();
  const watch = await Arrivals.open(hub.client, PLACEMENTS, "default", stop.signal);
  let shown: string | undefined;

  /** From before the edit until the placement's status has taken it in, and is Ready. */
  async function timeEdit(): Promise<number> {
    const ready = watch.next((object) => {
      const { metadata, status } = object as Placement;
      const inputs = status?.inputs?.ConfigMap;
      if (metadata.name !== "small" || inputs === shown || !conditionHolds({ status }, CONDITION.ready))
        return false;
      shown = inputs;
      return true;
    });
    const start = performance.now();
    await hub.write("small-0", randomUUID());
    return (await ready) - start;
  }

  async function timeEdits(counts: () => Promise<boolean>): Promise<number[]> {
    const samples = [];
    for (; samples.length < EDITS && (await counts()); await sleep(GAP_MS)) samples.push(await timeEdit());
    return samples;
  }

  try {
    await hub.place("small", [hub.crowd.members[0]!.name]);
    await timeEdit();
    await hub.atRest();
    const atRest = await timeEdits(async () => true);
    const busy = [];
    for (let run = 0; run < RUNS; run++) {
      const version = randomUUID();
      await hub.crowd.timeArrival(version, hub.crowd.members, () => hub.write("app-0-0", version));
      await until("the reports to begin", () => hub.isReporting());
      busy.push(...(await timeEdits(() => hub.isReporting())));
      await hub.atRest();
    }
    const runs = busy.map((measured) => ({ measured, baseline: median(atRest) }));
    const what = `a small placement's edit until Ready, while a change is reported, against at rest (${busy.length} edits)`;
    return ratioRow(what, "ms", runs, MAX_RATIO);
  } finally {
    stop.abort();
  }
}
