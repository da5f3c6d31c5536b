// One Chart on 100 simulated members, against running `helm template` for each.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ensureIdentity } from "@fleetward/hub-agent/edge/identity/authority";
import { startFleet } from "@fleetward/sandbox/fleet";
import { run as runProgram } from "@fleetward/sandbox/processes/run";
import { publishChart } from "@fleetward/sandbox/publish";
import { apisIn } from "@fleetward/shared/api/served-apis";
import { stringAt } from "@fleetward/shared/data/json";
import { discover } from "@fleetward/shared/kube/discovery";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { FACTS } from "../../harness/pretence.ts";
import { median, percentile, ratioRow, timed, type Row } from "../rows.ts";
import { Crowd } from "../scale/crowd.ts";
import { CrowdedHub } from "../scale/crowded-hub.ts";
import { countHelm, type CountedHelm } from "./counted-helm.ts";
import { hostOf, PlacedChart } from "./placed-chart.ts";

const [MEMBERS, RUNS] = [100, 3];
const CHART = join(import.meta.dirname, "../../charts/web");
const [REST_MS, GAP_MS] = [5000, 50];

interface Bench {
  hub: CrowdedHub;
  chart: PlacedChart;
  helm: CountedHelm;
  template: (values: object) => Promise<unknown>;
}

/** Times edits of another placement, which is on one member, for as long as `work` lasts. */
async function editsDuring(hub: CrowdedHub, work: Promise<unknown>): Promise<number[]> {
  const ended = new AbortController();
  const end = () => ended.abort();
  void work.then(end, end);
  const samples: number[] = [];
  while (!ended.signal.aborted) {
    const version = randomUUID();
    const ms = await hub.crowd.timeUntil(
      hub.crowd.members.slice(0, 1),
      (_, { objects }) => stringAt(objects[0]?.manifest, "data", "version") === version,
      () => hub.write("other-0", version),
    );
    samples.push(ms);
    await sleep(GAP_MS);
  }
  return samples;
}

async function withEqualValues({ hub, chart, helm }: Bench): Promise<Row[]> {
  const [counts, times] = [[] as number[], [] as number[]];
  for (let run = 0; run < RUNS; run++) {
    const before = helm.runs();
    times.push(await chart.change());
    await hub.allReady();
    counts.push(helm.runs() - before);
  }
  return [
    { what: "equal values: a change reaches all", measured: `${(median(times) / 1000).toFixed(2)} s` },
    { what: "equal values: Helm runs for it, at most", measured: String(Math.max(...counts)) },
  ];
}

async function oneDistinctRun({ hub, chart, helm, template }: Bench) {
  const version = randomUUID();
  const baseline = await timed(async () => {
    for (const { name } of hub.crowd.members) await template({ version, host: hostOf(name) });
  });
  const atRest = await editsDuring(hub, sleep(REST_MS));
  const before = helm.runs();
  const change = chart.change(version);
  const [measured, meanwhile] = await Promise.all([change, editsDuring(hub, change)]);
  await hub.allReady();
  return { measured, baseline, atRest, meanwhile, count: helm.runs() - before };
}

async function withDistinctValues(bench: Bench): Promise<Row[]> {
  await bench.chart.makeDistinct();
  // The first change also waits out the renderings that the Override caused.
  await bench.chart.change();
  await bench.hub.allReady();
  const runs: Awaited<ReturnType<typeof oneDistinctRun>>[] = [];
  for (let run = 0; run < RUNS; run++) runs.push(await oneDistinctRun(bench));
  const edits = (share: number) =>
    runs.map(({ meanwhile, atRest }) => ({
      measured: percentile(meanwhile, share),
      baseline: percentile(atRest, share),
    }));
  const most = Math.max(...runs.map(({ count }) => count));
  return [
    ratioRow("distinct values: a change reaches all, against helm template for each", "s", runs),
    { what: "distinct values: Helm runs for it, at most", measured: String(most) },
    ratioRow("another placement's edit meanwhile, against at rest, p50", "ms", edits(0.5)),
    ratioRow("another placement's edit meanwhile, against at rest, p95", "ms", edits(0.95)),
  ];
}

export async function run(): Promise<Row[]> {
  const sandbox = await startFleet({ members: [] });
  try {
    const [agent, helm] = [sandbox.agent("hub"), countHelm(sandbox.layout)];
    await agent.stop();
    const { url, archive } = await publishChart(sandbox, CHART);
    await agent.start({ env: { PATH: helm.PATH } });
    const program = sandbox.layout.read().tools.helm;
    const args = ["template", "web", archive, `--kube-version=${FACTS.kubernetesVersion}`, "--values=-"];
    const template = (values: object) => runProgram(program, args, { input: JSON.stringify(values) });
    const rows = await agent.cluster.withClient(async (client) => {
      const identity = await ensureIdentity({ kube: client, clock: systemClock }, agent.namespace);
      using crowd = new Crowd(MEMBERS, identity, {
        ...FACTS,
        apis: apisIn(await discover(client), () => []),
      });
      const [hub, chart] = [new CrowdedHub(agent, client, crowd), new PlacedChart(client, crowd, url)];
      await hub.register();
      await hub.write("other-0", "first");
      await hub.place("other", [crowd.members[0]!.name]);
      await chart.place();
      await hub.allReady();
      const bench = { hub, chart, helm, template };
      return [...(await withEqualValues(bench)), ...(await withDistinctValues(bench))];
    });
    return rows.map((row) => ({ ...row, what: `a chart on ${MEMBERS} members: ${row.what}` }));
  } finally {
    await sandbox.down();
  }
}
