import { percentile, ratioRow, type Row } from "../rows.ts";
import { residentMiB, withRig, type Rig } from "./rig.ts";
import { range, Workspace } from "./workspace.ts";

const RUNS = 3;
const [SMALL, LARGE] = [1000, 10_000];
const UPDATES = 200;

async function atSize(rig: Rig, objects: number) {
  const space = await Workspace.open(rig);
  await space.write(rig.hub, 0);
  await space.place();
  const burst = await space.burst(range(1, objects + 1));
  await space.settle();
  const hub = await residentMiB(rig.hub.agent);
  const member = await residentMiB(rig.members[0]!.agent);
  const updates = [];
  for (const n of range(0, UPDATES)) updates.push(...(await space.update(n)));
  // The large placement goes with its fleet, which is much quicker than withdrawing it.
  if (objects === SMALL) await space.close();
  return { burst, hub, member, update: percentile(updates, 0.5) };
}

/** Each run has a fleet of its own, so that no memory is left over from the run before. */
async function once() {
  return withRig(1, async (rig) => {
    // Cold processes would slow the small burst, and so flatter the ratio.
    await atSize(rig, SMALL);
    return { small: await atSize(rig, SMALL), large: await atSize(rig, LARGE) };
  });
}

export async function run(): Promise<Row[]> {
  const runs: Awaited<ReturnType<typeof once>>[] = [];
  while (runs.length < RUNS) runs.push(await once());
  const pairs = (figure: "burst" | "hub" | "member" | "update") =>
    runs.map(({ small, large }) => ({ measured: large[figure], baseline: small[figure] }));
  return [
    ratioRow("growth: burst of 10,000 objects against 1,000", "s", pairs("burst"), 12),
    ratioRow("growth: hub agent's memory", "MiB", pairs("hub"), 12),
    ratioRow("growth: member agent's memory", "MiB", pairs("member"), 12),
    ratioRow("growth: one update, p50", "ms", pairs("update"), 2),
  ];
}
