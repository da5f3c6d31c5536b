import { setTimeout as sleep } from "node:timers/promises";
import { CONFIG_MAPS } from "@fleetward/shared/kube/resource";
import { percentile, ratioRow, timed, type Row } from "../rows.ts";
import { withRig, type Rig } from "./rig.ts";
import { range, Workspace } from "./workspace.ts";

const RUNS = 3;
const OBJECTS = 200;
const [UPDATES, REPAIRS] = [OBJECTS, 50];
/** Lets the tail of one sample's work end before the next sample begins. */
const GAP_MS = 5;

interface Scene extends Rig {
  placed: Workspace;
  direct: Workspace;
  relayed: Workspace;
}

type Samples = Record<"measured" | "baseline", number[]>;

async function afterGap<T>(sample: () => Promise<T>): Promise<T> {
  await sleep(GAP_MS);
  return sample();
}

async function updates({ hub, members, direct }: Scene, through: Workspace): Promise<Samples> {
  const samples: Samples = { measured: [], baseline: [] };
  for (const n of range(0, UPDATES)) {
    const onHub = await afterGap(() => timed(() => direct.write(hub, n)));
    const onMember = await afterGap(() => timed(() => direct.write(members[n % members.length]!, n)));
    samples.baseline.push(onHub + onMember);
    samples.measured.push(...(await afterGap(() => through.update(n))));
  }
  return samples;
}

/** From the watch's word of the deletion to its word of the new copy. The baseline creates a deleted object too. */
async function repairs({ members, placed, direct }: Scene): Promise<Samples> {
  const samples: Samples = { measured: [], baseline: [] };
  for (const n of range(0, REPAIRS)) {
    const [member, arrivals] = [members[n % members.length]!, placed.arrivals[n % members.length]!];
    await member.exempt.delete(CONFIG_MAPS, direct.name(n));
    samples.baseline.push(await afterGap(() => timed(() => direct.write(member, n))));
    await sleep(GAP_MS);
    const { name } = placed.name(n);
    const [gone, back] = await Promise.all([
      arrivals.next(({ metadata }, deleted) => deleted && metadata.name === name),
      arrivals.next(({ metadata }, deleted) => !deleted && metadata.name === name),
      member.exempt.delete(CONFIG_MAPS, placed.name(n)),
    ]);
    samples.measured.push(back - gone);
  }
  return samples;
}

function at(runs: Samples[], measuredShare: number, baselineShare: number) {
  return runs.map(({ measured, baseline }) => ({
    measured: percentile(measured, measuredShare),
    baseline: percentile(baseline, baselineShare),
  }));
}

async function measure(rig: Rig): Promise<Row[]> {
  const open = () => Workspace.open(rig);
  const scene = { ...rig, placed: await open(), direct: await open(), relayed: await open() };
  await scene.placed.writeAll(rig.hub, range(0, OBJECTS));
  await scene.placed.place();
  for (const site of [rig.hub, ...rig.members])
    for (const space of [scene.direct, scene.relayed]) await space.writeAll(site, range(0, UPDATES));
  await scene.relayed.relay();
  await scene.placed.settle();
  const [updated, relayed, repaired]: [Samples[], Samples[], Samples[]] = [[], [], []];
  for (let run = 0; run < RUNS; run++) {
    updated.push(await updates(scene, scene.placed));
    relayed.push(await updates(scene, scene.relayed));
    repaired.push(await repairs(scene));
  }
  return [
    ratioRow("latency: update, p50", "ms", at(updated, 0.5, 0.5), 1.2),
    ratioRow("latency: the same through a bare relay", "ms", at(relayed, 0.5, 0.5)),
    ratioRow("latency: update, p99 against the baseline's p50", "ms", at(updated, 0.99, 0.5), 3),
    ratioRow("latency: update, p99 against the baseline's p99", "ms", at(updated, 0.99, 0.99), 3),
    ratioRow("latency: repair of a deleted copy, p50", "ms", at(repaired, 0.5, 0.5), 1.5),
  ];
}

export function run(): Promise<Row[]> {
  return withRig(2, measure);
}
