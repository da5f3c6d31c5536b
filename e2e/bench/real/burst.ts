import { median, memoryRow, ratioRow, timed, type Row } from "../rows.ts";
import { residentMiB, withRig, type Rig } from "./rig.ts";
import { range, Workspace } from "./workspace.ts";

const RUNS = 5;
const OBJECTS = range(1, 1001);
const MAX_WRITES_PER_OBJECT = 0.1;

/** No placement exists meanwhile, so no agent watches these writes. */
async function writeDirectly(rig: Rig): Promise<number> {
  const space = await Workspace.open(rig);
  const sites = [rig.hub, ...rig.members];
  const time = await timed(() => Promise.all(sites.map((site) => space.writeAll(site, OBJECTS))));
  await space.close();
  return time;
}

async function writeThroughHub(rig: Rig) {
  const { agent } = rig.hub;
  const space = await Workspace.open(rig);
  await space.write(rig.hub, 0);
  await space.place();
  const before = agent.cluster.agentWrites().length;
  const measured = await space.burst(OBJECTS);
  await space.settle();
  const writes = agent.cluster.agentWrites().length - before;
  const hubMiB = await residentMiB(agent);
  const memberMiB = Math.max(...(await Promise.all(rig.members.map((member) => residentMiB(member.agent)))));
  await space.close();
  return { measured, writes, hubMiB, memberMiB };
}

async function measure(rig: Rig): Promise<Row[]> {
  const runs = [];
  while (runs.length < RUNS)
    runs.push({ baseline: await writeDirectly(rig), ...(await writeThroughHub(rig)) });
  const perObject = median(runs.map(({ writes }) => writes)) / OBJECTS.length;
  return [
    ratioRow("burst: 1,000 new objects on both members", "s", runs, 1.5),
    {
      what: "burst: hub agent's writes per object",
      measured: perObject.toFixed(3),
      target: `<= ${MAX_WRITES_PER_OBJECT}`,
      met: perObject <= MAX_WRITES_PER_OBJECT,
    },
    memoryRow(
      "burst: hub agent's memory",
      runs.map(({ hubMiB }) => hubMiB),
      150,
    ),
    memoryRow(
      "burst: member agent's memory",
      runs.map(({ memberMiB }) => memberMiB),
      120,
    ),
  ];
}

export function run(): Promise<Row[]> {
  return withRig(2, measure);
}
