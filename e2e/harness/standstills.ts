import { timestamp } from "@fleetward/shared/runtime/time";
import { hub } from "./fleet.ts";
import { memberCluster } from "./objects.ts";

const MINUTE = 60_000;

/** Gives a member one daily window that is closed now, and waits until the hub agent knows. Gives when it opens. */
export async function closeWindow(
  { name }: { name: string },
  opensInMinutes = 600,
  minutes = 60,
): Promise<number> {
  const opens = (Math.floor(Date.now() / MINUTE) + opensInMinutes) * MINUTE;
  const [start, end] = [opens, opens + minutes * MINUTE].map((time) => timestamp(time).slice(11, 16));
  const maintenance = { timeZone: "UTC", windows: [{ start, end }] };
  const { metadata } = await hub.patch(memberCluster(name), { spec: { maintenance } });
  await hub.seesCondition(memberCluster(name), "WindowOpen", {
    status: "False",
    observedGeneration: metadata.generation,
  });
  return opens;
}

/** Ends whatever holds these members still. */
export async function letGo(...members: { name: string }[]): Promise<void> {
  const spec = { suspend: null, maintenance: null, forced: null };
  for (const { name } of members) await hub.patch(memberCluster(name), { spec });
}
