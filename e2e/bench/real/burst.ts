import { limitRow, median, memoryRow, ratioRow, timed, UNITS, type Row } from "../rows.ts";
import { cpuMs, peakMiB, residentMiB, withRig, type Rig } from "./rig.ts";
import { range, Workspace } from "./workspace.ts";

const RUNS = 5;
const OBJECTS = range(1, 1001);
const MAX_WRITES_PER_OBJECT = 0.1;

/** No placement exists meanwhile, so no agent watches these writes. */
async function writeDirectly(rig: Rig) {
  const space = await Workspace.open(rig);
  const sites = [rig.hub, ...rig.members];
  const before = cpuMs(process.pid);
  const baseline = await timed(() => Promise.all(sites.map((site) => space.writeAll(site, OBJECTS))));
  const clientMs = (cpuMs(process.pid) - before) / sites.length;
  await space.close();
  return { baseline, clientMs };
}

async function writeThroughHub(rig: Rig) {
  const { agent } = rig.hub;
  const space = await Workspace.open(rig);
  await space.write(rig.hub, 0);
  await space.place();
  const before = agent.cluster.agentWrites().length;
  const agentsMs = () => [rig.hub, ...rig.members].map((site) => cpuMs(site.agent.process.pid));
  const earlier = agentsMs();
  const measured = await space.burst(OBJECTS);
  await space.settle();
  const [hubMs = 0, ...membersMs] = agentsMs().map((ms, n) => ms - earlier[n]!);
  const writes = agent.cluster.agentWrites().length - before;
  const hubMiB = await residentMiB(agent);
  const memberMiB = Math.max(...(await Promise.all(rig.members.map((member) => residentMiB(member.agent)))));
  await space.close();
  return { measured, writes, hubMiB, memberMiB, hubMs, memberMs: Math.max(...membersMs) };
}

async function measure(rig: Rig): Promise<Row[]> {
  const runs: Record<string, number>[] & Parameters<typeof ratioRow>[2] = [];
  while (runs.length < RUNS) runs.push({ ...(await writeDirectly(rig)), ...(await writeThroughHub(rig)) });
  const all = (figure: string) => runs.map((run: Record<string, number>) => run[figure]!);
  const each = (figure: string) => median(all(figure)) / OBJECTS.length;
  const ms = (value: number) => `${value.toFixed(2)} ms`;
  const cpuRow = (who: string, figure: string, most: number): Row => ({
    ...limitRow(`burst: ${who}'s CPU per object, against the baseline client's`, each(figure), most, ms),
    baseline: ms(each("clientMs")),
    ratio: each(figure) / each("clientMs"),
  });
  return [
    ratioRow("burst: 1,000 new objects on both members", "s", runs, 1.3),
    cpuRow("member agent", "memberMs", 1.5),
    cpuRow("hub agent", "hubMs", 1),
    limitRow("burst: hub agent's writes per object", each("writes"), MAX_WRITES_PER_OBJECT),
    memoryRow("burst: hub agent's memory", all("hubMiB"), 150),
    memoryRow("burst: member agent's memory", all("memberMiB"), 90),
    {
      what: "burst: member agent's peak memory",
      measured: UNITS.MiB(Math.max(...rig.members.map(({ agent }) => peakMiB(agent.process.pid)))),
    },
  ];
}

export function run(): Promise<Row[]> {
  return withRig(2, measure);
}
