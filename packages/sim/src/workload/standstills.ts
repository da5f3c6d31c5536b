import { MANAGER } from "@fleetward/shared/api/names";
import type { JsonRecord } from "@fleetward/shared/data/json";
import { unless } from "@fleetward/shared/kube/api-error";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { timestamp } from "@fleetward/shared/runtime/time";
import { MEMBERS, PLACEMENT_NAMES } from "../reference/wishes.ts";
import { resourceOf } from "../rig/manifests.ts";
import type { Rig } from "../rig/rig.ts";
import type { StepKind } from "../rig/steps.ts";
import { recordOf } from "./membership.ts";

const SUBJECTS = [...PLACEMENT_NAMES, ...MEMBERS];
const MINUTE = 60_000;
/** The zone has no daylight saving time, so the user needs no calendar. */
const ZONE = { name: "Asia/Kolkata", offsetMs: 330 * MINUTE };
const OPEN_MS = 600 * MINUTE;

function stored(rig: Rig, name: string): KubeObject | undefined {
  const placement = PLACEMENT_NAMES.find((one) => one === name);
  return placement ? rig.user.stored(placement) : recordOf(rig, name);
}

/** Writes as the commands do, so the user's own applies have to leave it alone. */
async function write(rig: Rig, name: string, spec: JsonRecord): Promise<KubeObject | undefined> {
  const object = stored(rig, name);
  const options = { manager: MANAGER.cli };
  return object && unless([404], rig.user.hub.patch(resourceOf(object), object.metadata, { spec }, options));
}

async function suspend(rig: Rig, name: string): Promise<void> {
  const written = await write(rig, name, { suspend: { by: "user", at: timestamp(rig.world.clock.now()) } });
  if (written) rig.confirmations.asked(`suspend ${name}`, written);
}

async function resume(rig: Rig, name: string): Promise<void> {
  rig.confirmations.lift(`suspend ${name}`);
  await write(rig, name, { suspend: null });
}

async function closeWindow(rig: Rig, member: string, minutes: number): Promise<void> {
  const opens = (Math.floor(rig.world.clock.now() / MINUTE) + minutes) * MINUTE;
  const [start, end] = [opens, opens + OPEN_MS].map((time) => timestamp(time + ZONE.offsetMs).slice(11, 16));
  rig.confirmations.lift(`window ${member}`);
  const maintenance = { timeZone: ZONE.name, windows: [{ start, end }] };
  const written = await write(rig, member, { maintenance, forced: null });
  if (written) rig.confirmations.asked(`window ${member}`, written, opens);
}

async function dropWindows(rig: Rig, member: string): Promise<void> {
  rig.confirmations.lift(`window ${member}`);
  await write(rig, member, { maintenance: null });
}

/** Ends every standstill, but for windows that are about to open by themselves. */
export async function letAllGo(rig: Rig): Promise<void> {
  for (const name of SUBJECTS)
    if ((stored(rig, name)?.spec as JsonRecord | undefined)?.suspend) await resume(rig, name);
  for (const member of MEMBERS) {
    const { spec, status } = recordOf(rig, member) ?? {};
    const opensInMs = Date.parse(status?.maintenance?.opensAt ?? "") - rig.world.clock.now();
    const isSoon =
      !rig.round.isRestored &&
      status?.observedGeneration === recordOf(rig, member)?.metadata.generation &&
      opensInMs <= MINUTE;
    if (spec?.maintenance && !isSoon) await dropWindows(rig, member);
  }
}

export const STANDSTILL_ACTIONS: Record<string, StepKind> = {
  suspend: { weight: 3, targets: SUBJECTS, run: suspend },
  resume: { weight: 4, targets: SUBJECTS, run: resume },
  "close-window": { weight: 2, targets: MEMBERS, amounts: [1, 1, 300], run: closeWindow },
  "drop-windows": { weight: 1, targets: MEMBERS, run: dropWindows },
  force: {
    weight: 1,
    targets: MEMBERS,
    amounts: [2000, 20_000],
    async run(rig, member, ms) {
      rig.confirmations.lift(`window ${member}`);
      await write(rig, member, { forced: [{ until: timestamp(rig.world.clock.now() + ms) }] });
    },
  },
};
