// What fleet-wide changes cost the hub's API server and its etcd.
import { randomUUID } from "node:crypto";
import { limitRow, median, type Row } from "../rows.ts";
import { sumOf, type CrowdedHub } from "./crowded-hub.ts";

const RUNS = 3;
/** Every five minutes, an API server has etcd drop what was outdated five minutes before. */
const HISTORY_MS = 600_000;

const mib = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

async function call(etcd: string, path: string, body: object): Promise<{ header: { revision: string } }> {
  const response = await fetch(`${etcd}/v3/${path}`, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`etcd refused ${path}: ${await response.text()}`);
  return (await response.json()) as { header: { revision: string } };
}

async function sizes(etcd: string) {
  const metrics = await (await fetch(`${etcd}/metrics`)).text();
  return {
    used: sumOf(metrics, "etcd_mvcc_db_total_size_in_use_in_bytes"),
    file: sumOf(metrics, "etcd_mvcc_db_total_size_in_bytes"),
    quota: sumOf(metrics, "etcd_server_quota_backend_bytes"),
  };
}

/** Does now what the API server would within ten minutes. etcd counts the pages as free after its next writes. */
async function compact(hub: CrowdedHub, etcd: string): Promise<void> {
  const { revision } = (await call(etcd, "maintenance/status", {})).header;
  await call(etcd, "kv/compaction", { revision, physical: true });
  await hub.write("unplaced", randomUUID());
  await hub.atRest();
}

export async function measureStorage(hub: CrowdedHub, etcd: string): Promise<Row[]> {
  await compact(hub, etcd);
  const [before, written] = [await sizes(etcd), hub.bindingWrites().length];
  const [growths, times]: [number[], number[]] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    const [{ used }, writes] = [await sizes(etcd), hub.bindingWrites().length];
    await hub.write("app-1-0", randomUUID());
    await hub.atRest();
    const reports = hub.bindingWrites().slice(writes);
    times.push(Date.parse(reports.at(-1)!.time) - Date.parse(reports[0]!.time));
    growths.push((await sizes(etcd)).used - used);
  }
  const each = (hub.bindingWrites().length - written) / RUNS / hub.crowd.members.length;
  await compact(hub, etcd);
  const after = await sizes(etcd);
  const [growth, ms] = [median(growths), median(times)];
  return [
    limitRow("writes to a binding for each change that is healthy at once", each, 1),
    { what: "reporting a fleet-wide change", measured: `${(ms / 1000).toFixed(1)} s` },
    { what: "etcd's growth for each such change", measured: mib(growth) },
    {
      what: `etcd in use after ${RUNS} changes and a compaction, against before`,
      measured: mib(after.used),
      baseline: mib(before.used),
      ratio: after.used / before.used,
    },
    { what: "etcd's file", measured: mib(after.file) },
    limitRow(
      "etcd with ten minutes of such changes back to back, worked out, against its quota",
      after.used + (growth * HISTORY_MS) / ms,
      after.quota,
      mib,
    ),
  ];
}
